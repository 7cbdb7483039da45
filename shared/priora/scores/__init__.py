"""Metrics for predicted probabilities. They need only NumPy, so that the gateway starts quickly.

`labels` holds each row's true class as an index, and `probabilities` is rows by classes. For one
class against the rest, `outcomes` is true where a row has the class and `risks` is its column of
probabilities. An undefined metric is NaN.
"""

from priora.scores.confusion import confusion_matrix, criteria_by_class, overall_criteria
from priora.scores.curves import calibration_curve, calibration_fits, net_benefit, operating_points
from priora.scores.summary import accuracy, auc, binary_auc, brier, f1, grade, log_loss

__all__ = [
    "accuracy",
    "auc",
    "binary_auc",
    "brier",
    "calibration_curve",
    "calibration_fits",
    "confusion_matrix",
    "criteria_by_class",
    "f1",
    "grade",
    "log_loss",
    "net_benefit",
    "operating_points",
    "overall_criteria",
]

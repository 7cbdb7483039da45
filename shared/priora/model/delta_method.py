"""90% intervals by the delta method on the log odds."""

from statistics import NormalDist

import numpy as np

from priora.numerics.arrays import Floats
from priora.numerics.kernels import kernel

Z_SCORE = NormalDist().inv_cdf(0.95)


@kernel
def log_odds_variances(served: Floats, covariance: Floats) -> Floats:
    """c' V c for each class, where V is the covariance of the classes' log scores. The gradient c
    is 1 for that class, and -p_k / (1 - p) for each other class k."""
    variances = np.zeros(len(served))
    for label in range(len(served)):
        contrast = -served
        contrast[label] = 0
        rest = -contrast.sum()
        if rest > 0:
            contrast /= rest
            contrast[label] = 1
            for row in range(len(served)):
                for column in range(len(served)):
                    variances[label] += contrast[row] * covariance[row, column] * contrast[column]
    return np.maximum(variances, 0)


@kernel
def interval_ends(served: Floats, variances: Floats) -> Floats:
    """Classes by low and high. A probability of 0 or 1 is certain."""
    ends = np.empty((len(served), 2))
    for label, own in enumerate(served):
        rest = served[:label].sum() + served[label + 1 :].sum()  # 1 - own would lose digits
        factor = np.exp(min(Z_SCORE * np.sqrt(variances[label]), 500.0))  # exp overflows at 709
        ends[label, 0] = min(own / (own + rest * factor), own)
        ends[label, 1] = max(own * factor / (own * factor + rest), own)
    return ends

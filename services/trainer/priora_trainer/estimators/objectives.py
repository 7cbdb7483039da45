"""The objectives that a wrapper or tuning maximises. Losses are negated."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from priora import scores
from priora.numerics.arrays import Floats, Indices


def _balanced_accuracy(labels: Indices, probabilities: Floats, _: int | None) -> float:
    matrix = scores.confusion_matrix(labels, probabilities)
    return float(np.nanmean(scores.criteria_by_class(matrix)["sensitivity"]))


def _auc_accuracy_f1(labels: Indices, probabilities: Floats, positive: int | None) -> float:
    """The objective of Luu et al. (2024)."""
    parts = ("auc", "accuracy", "f1")
    return sum(objective_score(part, labels, probabilities, positive) for part in parts) / 3


_OBJECTIVES: Mapping[str, Callable[[Indices, Floats, int | None], float]] = {
    "auc": lambda labels, probabilities, _: scores.auc(labels, probabilities),
    "accuracy": lambda labels, probabilities, _: scores.accuracy(labels, probabilities),
    "balanced_accuracy": _balanced_accuracy,
    "f1": scores.f1,
    "log_loss": lambda labels, probabilities, _: -scores.log_loss(labels, probabilities),
    "brier": lambda labels, probabilities, _: -scores.brier(labels, probabilities),
    "auc_accuracy_f1": _auc_accuracy_f1,
}


def objective_score(
    objective: str, labels: Indices, probabilities: Floats, positive: int | None
) -> float:
    """An undefined score, such as the AUC of one class, counts as 0."""
    value = _OBJECTIVES[objective](labels, probabilities, positive)
    return 0.0 if math.isnan(value) else value

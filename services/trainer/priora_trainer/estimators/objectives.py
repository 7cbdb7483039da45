"""The scores that a wrapper or tuning can improve, each turned so that higher is better."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from priora import scores
from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Labels


def _balanced_accuracy(labels: Labels, probabilities: Matrix, _: int | None) -> float:
    matrix = scores.confusion_matrix(labels, probabilities)
    return float(np.nanmean(scores.criteria_by_class(matrix)["sensitivity"]))


def _auc_accuracy_f1(labels: Labels, probabilities: Matrix, positive: int | None) -> float:
    """The objective of Luu et al. (2024)."""
    parts = ("auc", "accuracy", "f1")
    return sum(merit(part, labels, probabilities, positive) for part in parts) / len(parts)


_MERITS: Mapping[str, Callable[[Labels, Matrix, int | None], float]] = {
    "auc": lambda labels, probabilities, _: scores.auc(labels, probabilities),
    "accuracy": lambda labels, probabilities, _: scores.accuracy(labels, probabilities),
    "balanced_accuracy": _balanced_accuracy,
    "f1": scores.f1,
    "log_loss": lambda labels, probabilities, _: -scores.log_loss(labels, probabilities),
    "brier": lambda labels, probabilities, _: -scores.brier(labels, probabilities),
    "auc_accuracy_f1": _auc_accuracy_f1,
}


def merit(objective: str, labels: Labels, probabilities: Matrix, positive: int | None) -> float:
    """A score that the rows leave undefined counts as 0."""
    value = _MERITS[objective](labels, probabilities, positive)
    return 0.0 if math.isnan(value) else value

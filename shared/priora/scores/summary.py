"""Metrics that summarise a classifier in one number."""

import math

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats
from priora.scores.confusion import (
    Labels,
    confusion_matrix,
    criteria_by_class,
    overall_criteria,
    ratio,
)

type Outcomes = NDArray[np.bool_]

MIN_PROBABILITY = 1e-6
"""Probabilities are raised to this before a logarithm, so one confident miss stays finite."""

_GRADES = ((0.9, "A"), (0.8, "B"), (0.7, "C"), (0.6, "D"), (0.0, "F"))


def accuracy(labels: Labels, probabilities: Floats) -> float:
    return float(ratio(np.count_nonzero(probabilities.argmax(axis=1) == labels), len(labels)))


def f1(labels: Labels, probabilities: Floats, positive: int | None = None) -> float:
    """The F1 score of the class `positive`, or else the classes' mean, weighted by their sizes."""
    matrix = confusion_matrix(labels, probabilities)
    if positive is None:
        return float(overall_criteria(matrix)["f1"])
    return float(criteria_by_class(matrix)["f1"][positive])


def log_loss(labels: Labels, probabilities: Floats) -> float:
    return float(ratio(log_losses(labels, probabilities).sum(), len(labels)))


def brier(labels: Labels, probabilities: Floats) -> float:
    """Half the squared error summed over classes: from 0 to 1, and the usual score for two."""
    return float(ratio(squared_errors(labels, probabilities).sum() / 2, len(labels)))


def auc(labels: Labels, probabilities: Floats) -> float:
    """The plain mean, over the classes present, of the AUC of each against the rest."""
    present = np.unique(labels)
    if len(present) < 2:
        return math.nan
    scored = present[1:] if probabilities.shape[1] == 2 else present
    return float(np.mean([binary_auc(labels == k, probabilities[:, k]) for k in scored]))


def binary_auc(outcomes: Outcomes, risks: Floats) -> float:
    """The chance that a case has a higher risk than a non-case. A tie counts as half."""
    cases, others = np.sort(risks[outcomes]), np.sort(risks[~outcomes])
    return float(ratio(_share_below(others, cases).sum(), len(cases)))


def grade(area: float) -> str | None:
    """An AUC's traditional letter: A from 0.9, B from 0.8, C from 0.7, D from 0.6, else F."""
    return next((letter for least, letter in _GRADES if area >= least), None)


def log_losses(labels: Labels, probabilities: Floats) -> Floats:
    """Each row's log loss."""
    given = probabilities[np.arange(len(labels)), labels]
    return -np.log(np.maximum(given, MIN_PROBABILITY))


def squared_errors(labels: Labels, probabilities: Floats) -> Floats:
    """Rows by classes. A column's mean is that class's Brier score against the rest."""
    return np.square(probabilities - np.eye(probabilities.shape[1])[labels])


def placements(outcomes: Outcomes, risks: Floats) -> Floats:
    """Placement values (DeLong et al., 1988): the share of the other class that a row is ranked
    correctly against. Their mean over the cases, or over the non-cases, is the AUC."""
    order = np.argsort(risks)
    cases, others = order[outcomes[order]], order[~outcomes[order]]
    shares = np.empty(len(risks))
    shares[cases] = _share_below(risks[others], risks[cases])
    shares[others] = 1 - _share_below(risks[cases], risks[others])
    return shares


def _share_below(ascending: Floats, risks: Floats) -> Floats:
    """For each risk, the share of `ascending` that is lower, with ties counted as half."""
    ranks = np.searchsorted(ascending, risks, "left") + np.searchsorted(ascending, risks, "right")
    return ratio(ranks, 2 * len(ascending))

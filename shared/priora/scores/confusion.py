"""Metrics of a confusion matrix, as Karaboga et al. (2021) define them.

True classes are in the rows. Leading axes, such as one of resamples, are broadcast.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from priora.numerics.arrays import Floats
from priora.scores.crosstab import crosstab

type Labels = NDArray[np.integer[Any]]


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """`part / whole`, or NaN where `whole` is 0."""
    return np.asarray(np.divide(part, np.where(np.equal(whole, 0), np.nan, whole)))


def confusion_matrix(labels: Labels, probabilities: Floats) -> NDArray[np.intp]:
    """Counts of true class by most probable class."""
    classes = probabilities.shape[1]
    return crosstab(labels, probabilities.argmax(axis=1), (classes, classes))


def criteria_by_class(matrix: ArrayLike) -> dict[str, Floats]:
    """Each criterion for each class against the rest."""
    counts = np.asarray(matrix, dtype=float)
    tp = np.diagonal(counts, axis1=-2, axis2=-1)
    fn, fp = counts.sum(axis=-1) - tp, counts.sum(axis=-2) - tp
    total = (tp + fn).sum(axis=-1, keepdims=True)
    tn = total - tp - fn - fp
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    agreement = tp * tn - fp * fn
    return {
        "accuracy": ratio(tp + tn, total),
        "g_mean": np.sqrt(sensitivity * specificity),
        "error": ratio(fp + fn, total),
        "precision": ratio(tp, tp + fp),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(agreement, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "youden": sensitivity + specificity - 1,
        "kappa": ratio(2 * agreement, (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "fpr": 1 - specificity,
        "npv": ratio(tn, tn + fn),
    }


def overall_criteria(matrix: ArrayLike) -> dict[str, Floats]:
    """Accuracy, error and Cohen's kappa of the whole matrix, and means of the other criteria.

    The means are weighted by the classes' sizes. A class that is never predicted has no precision
    and no MCC, and counts as 0 in them, so that ignoring a class cannot raise a score.
    """
    counts = np.asarray(matrix, dtype=float)
    total = counts.sum(axis=(-2, -1))
    truth = ratio(counts.sum(axis=-1), total[..., None])
    accuracy = ratio(np.trace(counts, axis1=-2, axis2=-1), total)
    chance = ratio((truth * counts.sum(axis=-2)).sum(axis=-1), total)
    means = {
        name: np.where(np.isnan(values).all(axis=-1), np.nan, np.nansum(values * truth, axis=-1))
        for name, values in criteria_by_class(counts).items()
    }
    kappa = ratio(accuracy - chance, 1 - chance)
    return means | {"accuracy": accuracy, "error": 1 - accuracy, "kappa": kappa}

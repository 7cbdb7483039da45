"""One class against the rest, over all thresholds: discrimination, calibration and benefit."""

import math

import numpy as np

from priora.numerics.arrays import Floats
from priora.scores.confusion import ratio
from priora.scores.summary import LEAST_PROBABILITY, Outcomes

Fit = tuple[float, Floats]
"""An estimate, and how much each row would move it by counting once more."""


def operating_points(outcomes: Outcomes, risks: Floats) -> dict[str, Floats]:
    """The ROC and precision-recall curves: what follows from acting at each distinct risk."""
    thresholds = np.unique(risks)[::-1]
    tp, fp = _at_least(risks[outcomes], thresholds), _at_least(risks[~outcomes], thresholds)
    return {
        "threshold": thresholds,
        "sensitivity": ratio(tp, np.count_nonzero(outcomes)),
        "fpr": ratio(fp, np.count_nonzero(~outcomes)),
        "precision": ratio(tp, tp + fp),
    }


def average_precision(points: dict[str, Floats]) -> float:
    """The area under the precision-recall curve of `operating_points`, taken in steps."""
    return float(np.diff(points["sensitivity"], prepend=0) @ points["precision"])


def net_benefit(outcomes: Outcomes, risks: Floats, thresholds: Floats) -> Floats:
    """The decision curve: true positives per row, less false ones at each threshold's odds."""
    tp, fp = _at_least(risks[outcomes], thresholds), _at_least(risks[~outcomes], thresholds)
    return ratio(tp - fp * thresholds / (1 - thresholds), len(risks))


def calibration_curve(outcomes: Outcomes, risks: Floats, bins: int = 10) -> dict[str, Floats]:
    """Mean `predicted` risk and `observed` share in up to `bins` bins, with their `rows`.

    A bin's size counts both its rows and its expected cases, so the high risks of a rare class
    are not lost in one bin.
    """
    ascending = np.sort(risks)
    mass = np.cumsum(ascending + ascending.sum() / max(len(risks), 1))
    edges = ascending[np.searchsorted(mass, np.outer(mass[-1:], np.arange(1, bins) / bins).ravel())]
    which = np.searchsorted(edges, risks, side="right")
    rows = np.bincount(which).astype(float)
    filled = rows > 0
    return {
        "predicted": np.bincount(which, risks)[filled] / rows[filled],
        "observed": np.bincount(which, outcomes)[filled] / rows[filled],
        "rows": rows[filled],
    }


def calibration_fits(outcomes: Outcomes, risks: Floats) -> tuple[Fit, Fit]:
    """The calibration slope and intercept, which are 1 and 0 for calibrated risks.

    The slope is that of a logistic regression of the outcomes on the risks' log odds; below 1,
    the risks are too extreme. The intercept is fitted with the slope held at 1; below 0, they are
    too high. There is no slope if the risks are constant or separate the outcomes.
    """
    undefined = math.nan, np.zeros(len(risks))
    if outcomes.all() or not outcomes.any():
        return undefined, undefined
    bounded = np.clip(risks, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    odds, ones = np.log(bounded / (1 - bounded)), np.ones(len(risks))
    intercept = _logistic_fit(outcomes, ones[None], offset=odds)
    cases, others = odds[outcomes], odds[~outcomes]
    if cases.min() >= others.max() or others.min() >= cases.max():
        return undefined, intercept
    return _logistic_fit(outcomes, np.stack([odds - odds.mean(), ones]), offset=0.0), intercept


def _logistic_fit(outcomes: Outcomes, terms: Floats, offset: Floats | float) -> Fit:
    """The first term's weight, by Newton's method in steps short enough not to overshoot."""
    weights = np.zeros(len(terms))
    for _ in range(200):
        fitted = 0.5 + np.tanh((weights @ terms + offset) / 2) / 2
        inverse = np.linalg.pinv((terms * (fitted * (1 - fitted))) @ terms.T)
        step = inverse @ (terms @ (outcomes - fitted))
        change = np.abs(step @ terms).mean()
        weights += step / max(1, change)
        if change < 1e-5:
            return float(weights[0]), inverse[0] @ terms * (outcomes - fitted)
    return math.nan, np.zeros(len(outcomes))


def _at_least(risks: Floats, thresholds: Floats) -> Floats:
    return (len(risks) - np.searchsorted(np.sort(risks), thresholds)).astype(float)

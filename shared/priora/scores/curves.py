"""ROC, precision-recall, calibration and decision curves, for one class against the rest."""

import math

import numpy as np

from priora.numerics.arrays import Floats
from priora.numerics.newton import minimise
from priora.scores.confusion import ratio
from priora.scores.summary import MIN_PROBABILITY, Outcomes

type Estimate = tuple[float, Floats]
"""A coefficient, and each row's influence: its first-order change if that row counted twice."""


def operating_points(outcomes: Outcomes, risks: Floats) -> dict[str, Floats]:
    """The ROC and precision-recall curves, with each distinct risk as the threshold."""
    thresholds = np.unique(risks)[::-1]
    tp, fp = _at_least(risks[outcomes], thresholds), _at_least(risks[~outcomes], thresholds)
    return {
        "threshold": thresholds,
        "sensitivity": ratio(tp, np.count_nonzero(outcomes)),
        "fpr": ratio(fp, np.count_nonzero(~outcomes)),
        "precision": ratio(tp, tp + fp),
    }


def net_benefit(outcomes: Outcomes, risks: Floats, thresholds: Floats) -> Floats:
    """(TP - FP * t / (1 - t)) / n at each threshold t (Vickers and Elkin, 2006)."""
    tp, fp = _at_least(risks[outcomes], thresholds), _at_least(risks[~outcomes], thresholds)
    return ratio(tp - fp * thresholds / (1 - thresholds), len(risks))


def calibration_curve(outcomes: Outcomes, risks: Floats, bins: int = 10) -> dict[str, Floats]:
    """Mean `predicted` risk and `observed` frequency in up to `bins` bins, with their `rows`.

    Bins balance rows plus expected cases, so that the high risks of a rare class get several.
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


def calibration_fits(outcomes: Outcomes, risks: Floats) -> tuple[Estimate, Estimate]:
    """The calibration slope and intercept, which are 1 and 0 for calibrated risks.

    The slope is that of a logistic regression of the outcomes on the risks' log odds; below 1,
    the risks are too extreme. The intercept is fitted with the slope held at 1; below 0, they are
    too high. There is no slope if the risks are constant or separate the outcomes.
    """
    undefined = math.nan, np.zeros(len(risks))
    if outcomes.all() or not outcomes.any():
        return undefined, undefined
    bounded = np.clip(risks, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    odds, ones = np.log(bounded / (1 - bounded)), np.ones(len(risks))
    intercept = _logistic_fit(outcomes, ones[None], offset=odds)
    cases, others = odds[outcomes], odds[~outcomes]
    if cases.min() >= others.max() or others.min() >= cases.max():
        return undefined, intercept
    return _logistic_fit(outcomes, np.stack([odds - odds.mean(), ones]), offset=0.0), intercept


def _logistic_fit(outcomes: Outcomes, terms: Floats, offset: Floats | float) -> Estimate:
    """The maximum likelihood coefficient of the first of `terms`, which is terms by rows."""

    def differentiate(_: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        return terms @ (fitted - outcomes), terms * (fitted * (1 - fitted)) @ terms.T

    fit = minimise(
        # This is expit, without the time that SciPy takes to import.
        lambda coefficients: 0.5 + np.tanh((coefficients @ terms + offset) / 2) / 2,
        differentiate,
        np.zeros(len(terms)),
        tolerance=1e-11 * len(outcomes),  # a last step of about 1e-5 in log odds
        max_steps=200,
        norm=lambda step: np.abs(step @ terms).mean(),
    )
    if not fit.converged:
        return math.nan, np.zeros(len(outcomes))
    return float(fit.point[0]), fit.inverse_hessian[0] @ terms * (outcomes - fit.fitted)


def _at_least(risks: Floats, thresholds: Floats) -> Floats:
    return (len(risks) - np.searchsorted(np.sort(risks), thresholds)).astype(float)

"""Monotonicity constraints on the risk score, by isotonic regression."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.logistic import LaplaceFit, LogisticProblem
from priora_trainer.learning.default.training_set import TrainingSet

_MIN_WEIGHT = 0.1
"""The part of its marginal effect that a monotone finding keeps. With a flat effect,
`monotone_subtypes` would have to make it independent of the subtype."""

_FROZEN = 1e8  # a prior precision that holds a coefficient fixed


class MonotoneScale(NamedTuple):
    """A monotone finding, its states except any blank, and the class whose risk is constrained."""

    column: int
    states: Indices
    direction: int
    positive: int

    def log_odds(self, scores: Floats) -> Floats:
        """States by classes: the positive class's log odds against each, signed to be rising."""
        own = scores[self.states]
        return self.direction * (own[:, [self.positive]] - own)


def monotone_scales(
    data: TrainingSet, states: StateIndex, columns: list[int]
) -> list[MonotoneScale]:
    """The constraints on the findings in `columns`, of which `states` is the index."""
    scales = []
    for at, column in enumerate(columns):
        if (direction := data.codebook.findings[column].monotone) and data.positive is not None:
            on_scale = np.flatnonzero(data.segments[data.states.of(column)] >= 0)
            scales.append(MonotoneScale(at, states.first[at] + on_scale, direction, data.positive))
    return scales


def isotonic(data: TrainingSet, scores: Floats) -> Floats:
    """The scores, states by classes, with each constrained log odds made isotonic."""
    result = scores.copy()
    for scale in monotone_scales(data, data.states, list(range(len(data.active)))):
        rising = partial(_rising, shares=data.shares[scale.states])
        floor = _MIN_WEIGHT * rising(scale.log_odds(data.ratios[0]))
        own = -scale.direction * (floor + rising(scale.log_odds(scores) - floor))
        result[scale.states] = own + scores[scale.states, scale.positive, None]
    return result


def _rising(columns: Floats, shares: Floats) -> Floats:
    return np.transpose([isotonic_regression(each, weights=shares).x for each in columns.T])


def refit_monotone(
    data: TrainingSet, problem: LogisticProblem, fit: Regression, solution: LaplaceFit
) -> Regression:
    """The fit with its other terms refitted, while the isotonic ones stay fixed.

    Otherwise a finding would keep a slope that only offset a correlated finding's forbidden one.
    """
    scores = fit.by_state(data.states)[1]
    if not (change := isotonic(data, scores) - scores).any():
        return fit
    fixed = np.array([bool(finding.monotone) for finding in data.codebook.findings])
    own = np.append(fixed[fit.owners], False)[fit.factors[:, 0]]
    shared = np.append(False, fixed[fit.weighted])
    held = np.diag(np.concatenate([shared, np.tile(own, len(data.base_rate) - 1)]) + 0.0)
    held[: len(shared), 0] = shared  # a finding's weight is its own plus the one that all share
    penalty = _FROZEN * held.T @ held
    precision = solution.precision + penalty
    centre = np.linalg.solve(
        precision, solution.precision @ solution.mean + penalty @ fit.coefficients
    )
    offsets = problem.offsets + data.states.sums(change, data.spans).sum(axis=1).T
    again = replace(problem, offsets=offsets).newton(centre, precision, fit.coefficients)
    return replace(fit, coefficients=again.coefficients)

"""Makes the risk score monotone along the findings for which a study asks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.regression import Problem, Solution
from priora_trainer.learning.default.sample import TrainingSet

_LEAST_WEIGHT = 0.1
"""The part of its effect alone that a monotone finding keeps beside all the others. With none, it
could not be allowed to tell anything about them."""

_FROZEN = 1e8


class Scale(NamedTuple):
    """A monotone finding, its states but any blank, and the class whose risk they move."""

    column: int
    states: Indices
    direction: int
    positive: int

    def leads(self, scores: Floats) -> Floats:
        """States by classes: how far the positive class is ahead of each, with risk rising."""
        own = scores[self.states]
        return self.direction * (own[:, [self.positive]] - own)


def monotone_scales(sample: TrainingSet, states: StateIndex, columns: list[int]) -> list[Scale]:
    """Among some of the sample's findings, of which `states` is the index."""
    scales = []
    for at, column in enumerate(columns):
        if (direction := sample.codebook.findings[column].monotone) and sample.positive is not None:
            on_scale = np.flatnonzero(sample.segments[sample.states.of(column)] >= 0)
            scales.append(Scale(at, states.first[at] + on_scale, direction, sample.positive))
    return scales


def projected(sample: TrainingSet, scores: Floats) -> Floats:
    """The nearest scores, states by classes, along which no class ever overtakes the wrong way."""
    result = scores.copy()
    for scale in monotone_scales(sample, sample.states, list(range(len(sample.active)))):
        shares = sample.shares[scale.states]

        def rising(leads: Floats, shares: Floats = shares) -> Floats:
            return np.transpose([isotonic_regression(each, weights=shares).x for each in leads.T])

        least = _LEAST_WEIGHT * rising(scale.leads(sample.ratios[0]))
        own = -scale.direction * (least + rising(scale.leads(scores) - least))
        result[scale.states] = own + scores[scale.states, scale.positive, None]
    return result


def refitted(
    sample: TrainingSet, problem: Problem, fit: Regression, solution: Solution
) -> Regression:
    """The fit with its other terms learned again around the `projected` ones, which stay fixed.

    Otherwise a finding would keep a slope that had only made up for a partner's forbidden one.
    """
    scores = fit.by_state(sample.states)[1]
    if not (change := projected(sample, scores) - scores).any():
        return fit
    fixed = np.array([bool(finding.monotone) for finding in sample.codebook.findings])
    own = np.append(fixed[fit.owners], False)[fit.factors[:, 0]]
    shared = np.append(False, fixed[fit.weighted])
    held = np.diag(np.concatenate([shared, np.tile(own, len(sample.base_rate) - 1)]) + 0.0)
    held[: len(shared), 0] = shared  # a finding's weight is its own plus the one that all share
    penalty = _FROZEN * held.T @ held
    precision = solution.precision + penalty
    centre = np.linalg.solve(
        precision, solution.precision @ solution.mean + penalty @ fit.coefficients
    )
    offsets = problem.offsets + sample.states.sums(change, sample.spans).sum(axis=1).T
    again = replace(problem, offsets=offsets).newton(centre, precision, fit.coefficients)
    return replace(fit, coefficients=again.coefficients)

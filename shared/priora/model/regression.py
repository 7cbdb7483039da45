"""The logistic regression behind the default model's risk, as intervals and updates need it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices


class Design(NamedTuple):
    """Features, for each class but the first, against which they are all scored.

    `shared` is classes by rows by features, whose coefficients hold for all classes. `own` is rows
    by features, for which each class has its own. Coefficients are laid out in that order.
    """

    shared: Floats
    own: Floats

    def scores(self, coefficients: Floats) -> Floats:
        weights, own = np.split(coefficients, [self.shared.shape[2]])
        scores: Floats = (
            self.shared @ weights + own.reshape(len(self.shared), self.own.shape[1]) @ self.own.T
        )
        return scores

    def take(self, rows: Indices) -> Design:
        return Design(self.shared[:, rows], self.own[rows])


@dataclass(frozen=True)
class Terms:
    """How findings become features.

    The shared features are log likelihood ratios: their sum over all findings, and then those of
    the findings that are `weighted` on their own. Row m of `basis` is a function of the states of
    finding `owners[m]`. An own feature is the product of the two functions in a row of `factors`,
    where -1 stands for the constant 1.
    """

    weighted: Indices
    basis: Floats
    owners: Indices
    factors: Indices

    def places(self, states: StateIndex) -> Indices:
        """Where each entry of `basis` is among all states. The padding's places are arbitrary."""
        places = states.first[self.owners, None] + np.arange(self.basis.shape[1])
        return np.minimum(places, len(states) - 1)

    def design(self, ratios: Floats, functions: Floats) -> Design:
        """From `ratios`, rows by findings by classes, and the value of each function by row."""
        shared = np.concatenate([ratios.sum(axis=1)[:, None], ratios[:, self.weighted]], axis=1)
        contrasts = (shared[:, :, 1:] - shared[:, :, :1]).transpose(2, 0, 1)
        padded = np.column_stack([functions, np.ones(len(functions))])
        own = padded.take(self.factors[:, 0], axis=1) * padded.take(self.factors[:, 1], axis=1)
        return Design(np.ascontiguousarray(contrasts), own)


@dataclass(frozen=True)
class Regression(Terms):
    """The terms as fitted, by Laplace's approximation, and the patients behind them.

    `counts` and `ratios` are states by classes: the patients, and log P(state | class) / P(state)
    after smoothing. No smoothing crosses from one of a finding's `segments` to another, and
    `retained_variance` is the part of its sampling variance that is left. `class_rows` counts rows,
    of which `rows_per_patient` are worth one patient.
    """

    coefficients: Floats
    covariance: Floats
    counts: Floats
    ratios: Floats
    segments: Indices
    retained_variance: Floats
    class_rows: Floats
    rows_per_patient: float

    @property
    def weights(self) -> Floats:
        """Of each finding's log likelihood ratio."""
        weights = np.full(len(self.retained_variance), self.coefficients[0])
        weights[self.weighted] += self.coefficients[1 : 1 + len(self.weighted)]
        return weights

    def by_state(self, states: StateIndex) -> tuple[Floats, Floats, dict[tuple[int, int], Floats]]:
        """The score's terms, with classes last: the intercepts, one for each state, and for each
        pair of findings that interact one for each two states."""
        own = self.coefficients[1 + len(self.weighted) :].reshape(-1, len(self.factors))
        slopes = np.vstack([np.zeros(len(self.factors)), own]).T
        main = self.weights[states.columns, None] * self.ratios
        pairs: dict[tuple[int, int], Floats] = {}
        functions = [
            (column, values[: states.sizes[column]])
            for column, values in zip(self.owners.tolist(), self.basis, strict=True)
        ]
        for (first, second), slope in zip(self.factors[1:].tolist(), slopes[1:], strict=True):
            (column, values), (partner, across) = functions[first], functions[second]
            if second < 0:
                main[states.of(column)] += values[:, None] * slope
            else:
                term = np.outer(values, across)[:, :, None] * slope
                pairs[column, partner] = pairs.get((column, partner), 0) + term
        return slopes[0], main, pairs

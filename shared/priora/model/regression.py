"""The logistic regression behind the default model's risk, as intervals and updates need it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices


class DesignMatrix(NamedTuple):
    """Features of a multinomial logistic regression whose first class is the reference.

    `shared` is the other classes by rows by features, with one coefficient each. `own` is rows by
    features, with a coefficient for each other class. Coefficients are laid out in that order.
    """

    shared: Floats
    own: Floats

    def scores(self, coefficients: Floats) -> Floats:
        weights, own = np.split(coefficients, [self.shared.shape[2]])
        by_class = own.reshape(len(self.shared), self.own.shape[1])
        return np.asarray(self.shared @ weights + by_class @ self.own.T)

    def take(self, rows: Indices) -> DesignMatrix:
        return DesignMatrix(self.shared[:, rows], self.own[rows])


@dataclass(frozen=True)
class FeatureMap:
    """The map from findings to features.

    The shared features are log likelihood ratios: their sum over all findings, and then that of
    each `weighted` finding. Row m of `basis` is a basis function over the states of finding
    `owners[m]`. An own feature is the product of the two basis functions in a row of `factors`,
    where -1 means 1.
    """

    weighted: Indices
    basis: Floats
    owners: Indices
    factors: Indices

    def places(self, states: StateIndex) -> Indices:
        """The index among all states of each entry of `basis`. That of padding is arbitrary."""
        places = states.first[self.owners, None] + np.arange(self.basis.shape[1])
        return np.minimum(places, len(states) - 1)

    def design(self, ratios: Floats, functions: Floats) -> DesignMatrix:
        """From `ratios`, rows by findings by classes, and the value of each function by row."""
        shared = np.concatenate([ratios.sum(axis=1)[:, None], ratios[:, self.weighted]], axis=1)
        contrasts = (shared[:, :, 1:] - shared[:, :, :1]).transpose(2, 0, 1)
        padded = np.column_stack([functions, np.ones(len(functions))])
        own = padded.take(self.factors[:, 0], axis=1) * padded.take(self.factors[:, 1], axis=1)
        return DesignMatrix(np.ascontiguousarray(contrasts), own)


@dataclass(frozen=True)
class Regression(FeatureMap):
    """The coefficients' posterior, by Laplace's approximation, and the counts behind it.

    `counts` (effective patients) and `ratios` (smoothed log P(state | class) / P(state)) are states
    by classes. Smoothing stays within a finding's `segments`, and leaves `retained_variance` of its
    sampling variance. The fields' names are keys of the stored arrays.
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
        """The coefficient of each finding's log likelihood ratio."""
        weights = np.full(len(self.retained_variance), self.coefficients[0])
        weights[self.weighted] += self.coefficients[1 : 1 + len(self.weighted)]
        return weights

    def by_state(self, states: StateIndex) -> tuple[Floats, Floats, dict[tuple[int, int], Floats]]:
        """The intercepts, the main effects by state, and each interaction by its two findings'
        states. Classes are the last axis."""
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

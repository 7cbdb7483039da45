"""K*, after Cleary and Trigg, "K*: an instance-based learner using an entropic distance measure".

A class's score is the total probability of transforming the record into any of its rows. Each
feature transforms independently, with probability proportional to exp(-rate * distance). The
distance is the difference of two measurements, or 1 between two states of a category.

An unknown in a training row has the mean probability of the known values. An unknown in the
record is skipped.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from priora.baselines.predictors import LabelledFeatures
from priora.baselines.predictors.state_counts import checked_states
from priora.numerics.arrays import Floats, Indices, normalised
from priora.numerics.kernels import kernel

_MAX_ITERATIONS = 200
"""Only a guard against a rate that has no root, as with a blend of 0 or 1."""

_TOLERANCE = 1e-9
"""Relative: well above rounding error, and too small to show in a probability."""


@dataclass(frozen=True)
class KStarInstances:
    """The training rows, as `columns` of features by rows.

    Feature f has the sorted values `distinct[starts[f]:starts[f + 1]]`, with their `counts`.
    """

    kind = "kstar"

    columns: Floats
    labels: Indices
    distinct: Floats
    counts: Indices
    starts: Indices
    blend: float
    states: Sequence[int] | None

    @classmethod
    def fit(cls, training: LabelledFeatures, blend: float) -> Self:
        columns = np.ascontiguousarray(training.features.T)
        tallies = [np.unique(each[~np.isnan(each)], return_counts=True) for each in columns]
        distinct, counts = map(np.concatenate, zip(*tallies, strict=True))
        starts = np.cumsum([0, *(len(values) for values, _ in tallies)])
        return cls(columns, training.labels, distinct, counts, starts, blend, training.states)

    def probabilities(self, features: Floats) -> Floats:
        nominal = checked_states(self.states, features) > 0
        queries = np.ascontiguousarray(features.T)
        decays = np.zeros((*features.shape, 3))
        tallies = self.distinct, self.counts, self.starts
        _solve_decays(*tallies, nominal, queries, queries.argsort(), float(self.blend), decays)
        scores = np.zeros((len(features), self.labels.max() + 1))
        _add_scores(self.columns, self.labels, nominal, decays, scores)
        return normalised(scores)


@kernel
def _solve_decays(
    distinct: Floats,
    counts: Indices,
    starts: Indices,
    nominal: NDArray[np.bool_],
    queries: Floats,
    order: Indices,
    blend: float,
    decays: Floats,
) -> None:
    """Fills `decays`, records by features by (value, rate, -log probability of an unknown).

    Records are visited in the `order` of their values, so that a repeated value is solved once
    and a new one starts from its neighbour's rate. A rate of 0 marks an uninformative feature.
    """
    for feature in range(len(queries)):
        values = distinct[starts[feature] : starts[feature + 1]]
        rows = counts[starts[feature] : starts[feature + 1]]
        gaps = np.zeros(len(values))
        solved, rate, unknown = math.nan, 0.0, 0.0
        for record in order[feature]:
            value = queries[feature, record]
            if math.isnan(value) or len(values) < 2:
                continue
            if not nominal[feature]:  # going outside the range adds the same distance to all
                value = min(max(value, values[0]), values[-1])
            if value != solved:
                nearest = math.inf
                for at in range(len(values)):
                    gaps[at] = values[at] != value if nominal[feature] else abs(values[at] - value)
                    nearest = min(nearest, gaps[at])
                for at in range(len(values)):  # rounding must not break a tie for nearest
                    gaps[at] = gaps[at] - nearest if gaps[at] > nearest * (1 + _TOLERANCE) else 0
                rate, mean = _solve_rate(gaps, rows, blend, rate)
                solved, unknown = value, rate * nearest - math.log(mean)
            decay = decays[record, feature]
            decay[0], decay[1], decay[2] = value, rate, unknown


@kernel(refcount=False)
def _solve_rate(gaps: Floats, rows: Indices, blend: float, guess: float) -> tuple[float, float]:
    """The rate that gives the blend's effective number of rows, and the mean P at that rate.

    With P = exp(-rate * gap), the effective number is (sum of P)^2 / (sum of P^2). The solver is
    Newton's method on the log rate, with bisection as a safeguard. It runs for each value of each
    feature, too often to call SciPy.
    """
    total = nearest = mean_gap = 0.0
    for at in range(len(gaps)):
        total += rows[at]
        nearest += rows[at] * (gaps[at] == 0)
        mean_gap += rows[at] * gaps[at]
    if nearest == total:
        return 0.0, 1.0
    wanted = nearest + blend * (total - nearest)
    rate = guess if guess > 0 else total / mean_gap
    low, high, first = 0.0, math.inf, total
    for _ in range(_MAX_ITERATIONS):
        first = second = first_gap = second_gap = 0.0
        for at in range(len(gaps)):
            chance = math.exp(-rate * gaps[at])
            first += rows[at] * chance
            second += rows[at] * chance * chance
            first_gap += rows[at] * chance * gaps[at]
            second_gap += rows[at] * chance * chance * gaps[at]
        excess = math.log(first * first / second / wanted)
        if abs(excess) < _TOLERANCE:
            break
        low, high = (rate, high) if excess > 0 else (low, rate)
        # The floor limits a step to a factor of e^2 where the decay is flat.
        slope = max(2 * rate * (first_gap / first - second_gap / second), abs(excess) / 2)
        rate *= math.exp(excess / slope)
        if not low < rate < high:
            rate = (low + high) / 2
    return rate, first / total


@kernel
def _add_scores(
    columns: Floats, labels: Indices, nominal: NDArray[np.bool_], decays: Floats, scores: Floats
) -> None:
    """Adds each row's probability to its class, relative to the likeliest row's."""
    for record in range(len(decays)):
        costs = np.zeros(len(labels))
        for feature in range(len(columns)):
            decay, column = decays[record, feature], columns[feature]
            value, rate, unknown = decay[0], decay[1], decay[2]
            farthest = 1.0 if nominal[feature] else math.inf
            if rate > 0:
                for row in range(len(labels)):
                    gap = abs(column[row] - value)
                    costs[row] += unknown if math.isnan(gap) else rate * min(gap, farthest)
        least = math.inf
        for cost in costs:
            least = min(least, cost)
        for row in range(len(labels)):
            scores[record, labels[row]] += math.exp(least - costs[row])

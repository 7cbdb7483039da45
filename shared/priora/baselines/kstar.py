"""K*, after Cleary and Trigg, "K*: an instance-based learner using an entropic distance measure".

A class's score is the total probability of transforming the record into any of its rows. Each
finding transforms on its own, with a probability that falls exponentially with distance: the
difference of two measurements, or 1 between two states of a category.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Labels, NativeEstimator
from priora.numerics.kernels import kernel, lean_kernel


class KStar(NativeEstimator):
    """`blend` sets how many rows a finding lets matter: 0 is only the nearest, and 1 is all.

    A row's unknown counts as a value drawn from the other rows. A record's unknown is skipped.
    """

    def __init__(self, blend: float = 0.2, states: Sequence[int] | None = None) -> None:
        self.blend = blend
        self.states = states

    def _fit(self, features: Matrix, labels: Labels) -> None:
        self.columns_ = np.ascontiguousarray(features.T)
        self.labels_ = labels
        tallies = [np.unique(each[~np.isnan(each)], return_counts=True) for each in self.columns_]
        self.distinct_, self.counts_ = map(np.concatenate, zip(*tallies, strict=True))
        self.starts_ = np.cumsum([0, *(len(counts) for _, counts in tallies)])

    def _probabilities(self, features: Matrix) -> Matrix:
        nominal = self._states(features) > 0
        asked = np.ascontiguousarray(features.T)
        curves = np.zeros((*features.shape, 3))
        tallies = self.distinct_, self.counts_, self.starts_
        _fit_curves(*tallies, nominal, asked, asked.argsort(), float(self.blend), curves)
        scores = np.zeros((len(features), len(self.classes_)))
        _transform(self.columns_, self.labels_, nominal, curves, scores)
        shares: Matrix = scores / scores.sum(axis=1, keepdims=True)
        return shares


@kernel
def _fit_curves(
    distinct: Matrix,
    counts: Labels,
    starts: Labels,
    nominal: NDArray[np.bool_],
    asked: Matrix,
    order: Labels,
    blend: float,
    curves: Matrix,
) -> None:
    """Fills `curves`, records by findings by (value, rate of decay, cost of reaching an unknown).

    Finding f has the sorted values `distinct[starts[f]:starts[f + 1]]`. Records are visited in
    the `order` of their values, so that a repeated value is solved once and a new one starts
    from its neighbour's rate. A rate of 0 means that the finding tells nothing.
    """
    for finding in range(len(asked)):
        values = distinct[starts[finding] : starts[finding + 1]]
        rows = counts[starts[finding] : starts[finding + 1]]
        gaps = np.zeros(len(values))
        solved, rate, unknown = math.nan, 0.0, 0.0
        for record in order[finding]:
            value = asked[finding, record]
            if math.isnan(value) or len(values) < 2:
                continue
            if not nominal[finding]:  # beyond either end, every row is equally much further
                value = min(max(value, values[0]), values[-1])
            if value != solved:
                nearest = math.inf
                for at in range(len(values)):
                    gaps[at] = values[at] != value if nominal[finding] else abs(values[at] - value)
                    nearest = min(nearest, gaps[at])
                for at in range(len(values)):  # rounding must not part two equally near values
                    gaps[at] = gaps[at] - nearest if gaps[at] > nearest * (1 + 1e-9) else 0
                rate, mean = _decay(gaps, rows, blend, rate)
                solved, unknown = value, rate * nearest - math.log(mean)
            curve = curves[record, finding]
            curve[0], curve[1], curve[2] = value, rate, unknown


@lean_kernel
def _decay(gaps: Matrix, rows: Labels, blend: float, guess: float) -> tuple[float, float]:
    """The rate at which (sum of P)^2 / (sum of P^2) is the blend's number of rows, and the mean P.

    P is exp(-rate * gap). Newton's method runs on the rate's logarithm, inside a bracket.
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
    for _ in range(200):
        first = second = first_gap = second_gap = 0.0
        for at in range(len(gaps)):
            chance = math.exp(-rate * gaps[at])
            first += rows[at] * chance
            second += rows[at] * chance * chance
            first_gap += rows[at] * chance * gaps[at]
            second_gap += rows[at] * chance * chance * gaps[at]
        excess = math.log(first * first / second / wanted)
        if abs(excess) < 1e-9:
            break
        low, high = (rate, high) if excess > 0 else (low, rate)
        fall = max(2 * rate * (first_gap / first - second_gap / second), abs(excess) / 2)
        rate *= math.exp(excess / fall)
        if not low < rate < high:
            rate = (low + high) / 2
    return rate, first / total


@kernel
def _transform(
    columns: Matrix, labels: Labels, nominal: NDArray[np.bool_], curves: Matrix, scores: Matrix
) -> None:
    """Adds each row's probability to its class, relative to the likeliest row's."""
    for record in range(len(curves)):
        costs = np.zeros(len(labels))
        for finding in range(len(columns)):
            curve, column = curves[record, finding], columns[finding]
            value, rate, unknown = curve[0], curve[1], curve[2]
            farthest = 1.0 if nominal[finding] else math.inf
            if rate > 0:
                for row in range(len(labels)):
                    gap = abs(column[row] - value)
                    costs[row] += unknown if math.isnan(gap) else rate * min(gap, farthest)
        least = math.inf
        for cost in costs:
            least = min(least, cost)
        for row in range(len(labels)):
            scores[record, labels[row]] += math.exp(least - costs[row])

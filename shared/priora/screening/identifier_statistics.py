"""Statistics that tell an identifier from a measurement.

The thresholds are heuristics. Each trades a missed identifier against a finding wrongly left out.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from priora.numerics.arrays import Floats, Indices

MIN_DISTINCT = 20
"""Fewer values could be a category's states, so only its name makes such a column an identifier."""

MAX_SHARE = 1 / 5
"""A value in a larger share of the rows is too common to be one person's."""

_MIN_PAIRS, _MAX_PAIRS = 10, 500  # enough for a standard error; a bound on the cost
_MIN_Z = 4  # strict, since every column is tested


class IntegerStatistics:
    """Of a column of integers, in the order of the file. `ties` counts the values that repeat."""

    def __init__(self, numbers: Floats) -> None:
        self.rows, self.steps = len(numbers), np.diff(numbers)
        self.distinct, self.sizes = np.unique(numbers, return_counts=True)
        self.ties = np.count_nonzero(self.sizes > 1)
        self.consecutive = np.count_nonzero(np.diff(self.distinct) == 1)
        # Under a smooth density, two values tie half as often as they differ by one.
        self.expected_ties = float(self.consecutive / 2)
        self.is_balanced = bool(self.sizes.min() == self.sizes.max())

    @classmethod
    def of(cls, numbers: Floats) -> Self | None:
        """None unless nearly every row, and ten at least, has a non-negative integer."""
        known = numbers[np.isfinite(numbers)]
        if len(known) < max(10, 0.9 * len(numbers)) or known.min() < 0:
            return None
        return cls(known) if (known == np.rint(known)).all() else None

    @property
    def is_coarse(self) -> bool:
        return bool(len(self.distinct) < MIN_DISTINCT or self.sizes.max() / self.rows > MAX_SHARE)

    @property
    def digits(self) -> int:
        """The digits of the 10th percentile, or 0 if the values are rounded, as no code is."""
        rounded = np.mean(self.distinct % 5 == 0) > 0.6  # three times chance
        return 0 if rounded else len(str(int(self.distinct[len(self.distinct) // 10])))

    @property
    def is_sorted(self) -> bool:
        """In either direction, allowing one row in twenty out of place."""
        return bool(max(np.mean(self.steps >= 0), np.mean(self.steps <= 0)) > 0.95)

    @property
    def is_uniform(self) -> bool:
        """By Kolmogorov-Smirnov distance. A normal sample of 100 is about 0.2 from uniform."""
        uniform = (self.distinct - self.distinct[0]) / np.ptp(self.distinct)
        empirical = (self.sizes.cumsum() - self.sizes / 2) / self.rows
        return bool(np.abs(empirical - uniform).max() < 0.13)

    @property
    def is_serial(self) -> bool:
        """Consecutive numbers that each recur equally often, or that start as 1 or 101 does."""
        starts_at_one = self.distinct[0] % 100 <= 1
        few_gaps = self.consecutive > 0.8 * len(self.distinct)  # allows for dropouts
        return bool(few_gaps and (self.is_balanced or (self.is_uniform and starts_at_one)))

    @property
    def adjacent_ties(self) -> float:
        """The share of repeats that directly follow the same value."""
        return float(np.count_nonzero(self.steps == 0) / (self.rows - len(self.distinct)))


@dataclass(frozen=True)
class RowDistance:
    """The mean absolute difference between two rows' percentile ranks, over some `columns`."""

    values: Floats
    columns: list[int]
    labels: Indices

    def without(self, column: int | None) -> Self:
        return replace(self, columns=[other for other in self.columns if other != column])

    def of_labels(self) -> RowDistance:
        """The distance on the label alone."""
        return RowDistance(self.labels[:, None].astype(float), [0], np.zeros_like(self.labels))

    def tie_ratio(self, numbers: Floats) -> float:
        """The mean distance between rows that tie on `numbers`, over that between near misses.

        Rows are paired within a class, so predicting the class does not count. A measurement
        gives about 1, and a difference that is not significant gives exactly 1.
        """
        rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(numbers)))
        rows = rows[np.lexsort((numbers[rows], self.labels[rows]))]
        pairs = np.stack([rows[:-1], rows[1:]])[:, np.diff(self.labels[rows]) == 0]
        tied = numbers[pairs[0]] == numbers[pairs[1]]
        samples = [s[:, :: s.shape[1] // _MAX_PAIRS + 1] for s in (pairs[:, tied], pairs[:, ~tied])]
        if not self.columns or min(each.shape[1] for each in samples) < _MIN_PAIRS:
            return 1.0
        compared = self.values[np.hstack(samples).reshape(-1, 1), self.columns]
        ranks = pd.DataFrame(compared).rank(pct=True).fillna(0.5).to_numpy()
        distances = np.abs(np.subtract(*np.split(ranks, 2))).mean(axis=1)
        ties, misses = np.split(distances, [samples[0].shape[1]])
        error = np.sqrt(ties.var() / len(ties) + misses.var() / len(misses))
        is_significant = misses.mean() - ties.mean() > _MIN_Z * error
        return float(ties.mean() / misses.mean()) if is_significant else 1

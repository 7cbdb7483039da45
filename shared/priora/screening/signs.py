"""The statistical signs by which a code differs from a measurement."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from priora.numerics.arrays import Floats, Indices

LEAST_DISTINCT = 20
"""A column with fewer values is an identifier only if its name says so."""


class Numbering:
    """The form of a column of whole numbers, given in the order of the file."""

    def __init__(self, numbers: Floats) -> None:
        self.rows, self.steps = len(numbers), np.diff(numbers)
        self.distinct, self.sizes = np.unique(numbers, return_counts=True)
        self.ties = np.count_nonzero(self.sizes > 1)
        self.neighbours = np.count_nonzero(np.diff(self.distinct) == 1)

    @classmethod
    def of(cls, numbers: Floats) -> Self | None:
        """None unless nearly every row has a number, and each could be a code."""
        known = numbers[np.isfinite(numbers)]
        if len(known) < max(10, 0.9 * len(numbers)) or known.min() < 0:
            return None
        return cls(known) if (known == np.rint(known)).all() else None

    @property
    def is_coarse(self) -> bool:
        return bool(len(self.distinct) < LEAST_DISTINCT or self.sizes.max() > self.rows / 5)

    @property
    def ties_by_chance(self) -> float:
        """A measurement's values tie about half as often as they differ by one."""
        return float(self.neighbours / 2)

    @property
    def digits(self) -> int:
        """The digits that nine values in ten reach; 0 if they are rounded, as no code is."""
        rounded = np.mean(self.distinct % 5 == 0) > 0.6
        return 0 if rounded else len(str(int(self.distinct[len(self.distinct) // 10])))

    @property
    def is_sorted(self) -> bool:
        return bool(max(np.mean(self.steps >= 0), np.mean(self.steps <= 0)) > 0.95)

    @property
    def is_flat(self) -> bool:
        """Serial numbers cover their range evenly. Measurements have a hump or a tail."""
        evenly = (self.distinct - self.distinct[0]) / np.ptp(self.distinct)
        return bool(
            np.abs((self.sizes.cumsum() - self.sizes / 2) / self.rows - evenly).max() < 0.13
        )

    @property
    def is_even(self) -> bool:
        return bool(self.sizes.min() == self.sizes.max())

    @property
    def is_serial(self) -> bool:
        """Consecutive numbers that each recur equally often, or that start as 1 or 101 does."""
        consecutive = self.neighbours > 0.8 * len(self.distinct)
        return bool(
            consecutive and (self.is_even or (self.is_flat and self.distinct[0] % 100 <= 1))
        )

    @property
    def ties_side_by_side(self) -> float:
        """The share of repeats that directly follow their twin."""
        return float(np.count_nonzero(self.steps == 0) / (self.rows - len(self.distinct)))


@dataclass(frozen=True)
class Likeness:
    """Compares rows on some `columns` of their `values`."""

    values: Floats
    columns: list[int]
    labels: Indices

    def without(self, column: int | None) -> Self:
        return replace(self, columns=[other for other in self.columns if other != column])

    def of_labels(self) -> Likeness:
        """Compares rows on their label alone."""
        return Likeness(self.labels[:, None].astype(float), [0], np.zeros_like(self.labels))

    def among_ties(self, numbers: Floats) -> float:
        """How far apart rows that tie on `numbers` are, over how far apart near misses are.

        Rows are compared within a class, so predicting the class does not count. A measurement
        gives about 1, and so does any difference that chance could explain.
        """
        rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(numbers)))
        rows = rows[np.lexsort((numbers[rows], self.labels[rows]))]
        pairs = np.stack([rows[:-1], rows[1:]])[:, np.diff(self.labels[rows]) == 0]
        tied = numbers[pairs[0]] == numbers[pairs[1]]
        samples = [
            each[:, :: each.shape[1] // 500 + 1] for each in (pairs[:, tied], pairs[:, ~tied])
        ]
        if not self.columns or min(each.shape[1] for each in samples) < 10:
            return 1.0
        compared = self.values[np.hstack(samples).reshape(-1, 1), self.columns]
        ranks = pd.DataFrame(compared).rank(pct=True).fillna(0.5).to_numpy()
        distances = np.abs(np.subtract(*np.split(ranks, 2))).mean(axis=1)
        ties, misses = np.split(distances, [samples[0].shape[1]])
        error = np.sqrt(ties.var() / len(ties) + misses.var() / len(misses))
        return float(ties.mean() / misses.mean()) if misses.mean() - ties.mean() > 4 * error else 1

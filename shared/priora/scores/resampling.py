"""Confidence intervals from a cluster bootstrap, which resamples whole groups.

Every metric here is a function of sums over rows, so all resamples cost one matrix product with the
groups' sums. Methods return *draws*: the metric on the original rows, followed by its bootstrap
replicates. Draws from one `Bootstrap` are paired.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats
from priora.scores.confusion import Labels, ratio
from priora.scores.crosstab import crosstab
from priora.scores.curves import Estimate
from priora.scores.summary import Outcomes, placements

RESAMPLES = 1000  # leaves 25 replicates beyond each end of a 95% interval

_MAX_BLOCKS = 1000
"""More groups are pooled at random into this many, which saves time and keeps a sum's variance."""


def interval(draw: Floats) -> dict[str, float]:
    """A score with its 95% percentile interval, over the resamples in which it is defined."""
    defined = np.sort(draw[1:][~np.isnan(draw[1:])])
    tail = len(defined) // 40  # 2.5%
    low, high = defined[[tail, -1 - tail]] if len(defined) else (math.nan, math.nan)
    value = float(draw[0])
    return {"value": value, "low": min(float(low), value), "high": max(float(high), value)}


@dataclass(frozen=True)
class Bootstrap:
    """`blocks` gives each row's block, and `weights` how often each resample holds each block."""

    blocks: NDArray[np.intp]
    weights: Floats

    @classmethod
    def of(cls, groups: Labels, seed: int) -> Self:
        random = np.random.default_rng(seed)
        distinct, numbers = np.unique(groups, return_inverse=True)
        count = min(len(distinct), _MAX_BLOCKS)
        picks = random.integers(count, size=(RESAMPLES, count))
        picks += np.arange(RESAMPLES)[:, None] * count
        drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        blocks = random.permutation(len(distinct))[numbers] % count
        return cls(blocks, np.vstack([np.ones(count), drawn]))

    def within(self, rows: Outcomes) -> Self:
        return replace(self, blocks=self.blocks[rows])

    def total(self, values: Floats | Outcomes) -> Floats:
        return self.weights @ np.bincount(self.blocks, values, self.weights.shape[1])

    def mean(self, values: Floats | Outcomes, among: Outcomes | None = None) -> Floats:
        among = np.ones(len(values), dtype=bool) if among is None else among
        return ratio(self.total(values * among), self.total(among))

    def share(self, hits: Outcomes, among: Outcomes) -> Floats:
        """A proportion. At 0 or 1 all resamples agree, so it gets the Clopper-Pearson interval."""
        draw = self.mean(hits, among)
        if draw[0] in (0, 1):
            trials = np.count_nonzero(np.bincount(self.blocks[among]))
            misses = 1 - np.linspace(0, 1, RESAMPLES) ** (1 / trials)
            draw[1:] = np.abs(draw[0] - misses)
        return draw

    def confusion(self, labels: Labels, predicted: Labels, classes: int) -> Floats:
        """Draws of the confusion matrix."""
        shape = self.weights.shape[1], classes**2
        counts = crosstab(self.blocks, labels.astype(np.intp) * classes + predicted, shape)
        return (self.weights @ counts).reshape(-1, classes, classes)

    def auc(self, outcomes: Outcomes, risks: Floats) -> Floats:
        """The AUC, linearised in DeLong's placement values so that the rows are sorted once."""
        shares = placements(outcomes, risks)
        cases, others = self.mean(shares, outcomes), self.mean(shares, ~outcomes)
        return np.asarray(cases + (others - others[0])).clip(0, 1)

    def fit(self, fit: Estimate) -> Floats:
        """A regression coefficient, linearised in the rows' influences (the one-step bootstrap)."""
        estimate, influences = fit
        shifts = self.total(influences)
        return np.asarray(estimate + shifts - shifts[0])

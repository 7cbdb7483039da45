"""Discretisation by quantiles or by MDL. Cuts are rounded to as few digits as the data allow."""

import heapq
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from priora.codebook import Codebook, Measurement, Variable
from priora.numerics.arrays import Floats, Indices
from priora.scores.crosstab import crosstab
from priora_trainer.cohort import Cohort

BINS = 5  # resolution against rows per table entry
_SLACK = 0.05  # the share of a bin's rows that rounding a quantile may move
_MAX_LOSS = 0.5  # the log likelihood that rounding an MDL cut may lose: one standard error


def fit_cuts(cohort: Cohort, bins: int, method: str = "quantile") -> Codebook:
    """The cohort's codebook, with every measurement's `cuts` and `seen` filled in.

    Cuts that the study gives are kept. `method` is `quantile` or `mdl`; neither exceeds `bins`.
    """

    def fitted(finding: Variable, values: Floats) -> Variable:
        if not isinstance(finding, Measurement) or finding.cuts is not None:
            return finding
        if not (known := np.isfinite(values)).any():
            return replace(finding, cuts=())
        if method == "mdl":
            return replace(finding, cuts=mdl_cuts(values[known], cohort.labels[known], bins))
        return replace(finding, cuts=quantile_cuts(values[known], bins))

    findings = map(fitted, cohort.codebook.findings, cohort.values.T, strict=True)
    return with_ranges(replace(cohort.codebook, findings=tuple(findings)), cohort.values)


def with_ranges(codebook: Codebook, values: Floats) -> Codebook:
    """The codebook, with each measurement's `seen` widened to hold these values."""
    known = np.isfinite(values)
    lows = values.min(axis=0, where=known, initial=np.inf).tolist()
    highs = values.max(axis=0, where=known, initial=-np.inf).tolist()

    def widened(finding: Variable, low: float, high: float) -> Variable:
        if not isinstance(finding, Measurement) or low > high:
            return finding
        least, most = finding.seen or (low, high)
        return replace(finding, seen=(min(low, least), max(high, most)))

    findings = map(widened, codebook.findings, lows, highs, strict=True)
    return replace(codebook, findings=tuple(findings))


def quantile_cuts(values: Floats, bins: int) -> tuple[float, ...]:
    """Cuts into bins of about equal counts. A value that many rows share gets a bin to itself."""
    values = np.sort(values)
    steps = np.flatnonzero(values[1:] > values[:-1]) + 1
    starts = [0]
    for left in range(bins, 1, -1):
        steps = steps[steps.searchsorted(starts[-1], side="right") :]
        if len(steps) < left:
            starts += steps.tolist()
            break
        ideal = starts[-1] + (len(values) - starts[-1]) // left
        after = int(steps.searchsorted(ideal))
        starts.append(min(steps[max(after - 1, 0) : after + 1], key=lambda at: abs(at - ideal)))
    widths = pairwise(high - low for low, high in pairwise([*starts, len(values)]))
    slacks = (int(_SLACK * min(pair)) for pair in widths)
    return tuple(
        shortest_decimal(values[start - 1 - slack], values[start + slack])
        for start, slack in zip(starts[1:], slacks, strict=True)
    )


def mdl_cuts(values: Floats, labels: Indices, bins: int) -> tuple[float, ...]:
    """Recursive entropy splits, best first, with Fayyad and Irani's (1993) MDL stopping rule."""
    distinct, ranks = np.unique(values, return_inverse=True)
    counts = crosstab(ranks, labels, (len(distinct), int(labels.max()) + 1))
    splits: list[tuple[float, float, int, int]] = []

    def consider(start: int, stop: int) -> None:
        if split := _best_split(distinct[start:stop], counts[start:stop]):
            gain, cut = split
            heapq.heappush(splits, (-gain, cut, start, stop))

    cuts: list[float] = []
    consider(0, len(distinct))
    while splits and len(cuts) < bins - 1:
        _, cut, start, stop = heapq.heappop(splits)
        cuts.append(cut)
        middle = int(distinct.searchsorted(cut))
        consider(start, middle)
        consider(middle, stop)
    return tuple(sorted(cuts))


def _best_split(distinct: Floats, counts: Indices) -> tuple[float, float] | None:
    """The best cut's log likelihood gain and value, or None if the MDL rule rejects it."""
    if len(distinct) < 2:
        return None
    whole, below = counts.sum(axis=0), counts[:-1].cumsum(axis=0)
    gains = _total_entropy(whole) - _total_entropy(below) - _total_entropy(whole - below)
    best = int(gains.argmax())
    parts = np.array([whole, below[best], whole - below[best]])
    present = np.count_nonzero(parts, axis=1)
    tables = present * _total_entropy(parts) / parts.sum(axis=1)
    cost = math.log((int(whole.sum()) - 1) * (3 ** int(present[0]) - 2)) + tables @ [-1, 1, 1]
    if gains[best] <= cost:
        return None
    worse = np.flatnonzero(np.r_[True, gains < gains[best] - _MAX_LOSS, True])
    first, last = worse[worse <= best][-1], worse[worse > best][0] - 1
    return float(gains[best]), shortest_decimal(distinct[first], distinct[last])


def _total_entropy(counts: Indices) -> Floats:
    """Rows times the entropy of their classes, in nats. Classes are the last axis."""
    rows = counts.sum(axis=-1)
    return np.asarray(xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1))


def shortest_decimal(low: float, high: float) -> float:
    """The number of fewest digits that is above `low` and no more than `high`."""
    low, high = float(low), float(high)
    coarsest = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    if coarsest < -300:  # rounding could overflow
        return high
    for digits in range(coarsest, coarsest + 17):  # a float has 17 significant digits
        for rounded in (round(low / 2 + high / 2, digits), round(high, digits)):
            if low < rounded <= high:
                return rounded + 0.0
    return high

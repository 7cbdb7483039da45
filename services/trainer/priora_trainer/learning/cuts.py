"""Where a measurement's bins meet. A cut is as short a decimal as the rows allow."""

import heapq
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from priora.codebook import Codebook, Measurement, Variable
from priora.scores.crosstab import crosstab
from priora_trainer.cohort import Cohort

BINS = 5

_SLACK = 0.05
"""The share of a bin's rows that may change sides to make a quantile's cut shorter."""

_INDIFFERENCE = 0.5
"""The log likelihood that may be given up to make a supervised cut shorter."""


def fit_cuts(cohort: Cohort, bins: int, method: str = "quantile") -> Codebook:
    """The cohort's codebook, with every measurement's `cuts` and `seen` filled in.

    Cuts that the study gives are kept. `method` is `quantile` or `mdl`; neither passes `bins`.
    """

    def fitted(finding: Variable, values: NDArray[np.float64]) -> Variable:
        if not isinstance(finding, Measurement) or finding.cuts is not None:
            return finding
        if not (known := np.isfinite(values)).any():
            return replace(finding, cuts=())
        if method == "mdl":
            return replace(finding, cuts=mdl_cuts(values[known], cohort.labels[known], bins))
        return replace(finding, cuts=quantile_cuts(values[known], bins))

    findings = map(fitted, cohort.codebook.findings, cohort.values.T, strict=True)
    return with_ranges(replace(cohort.codebook, findings=tuple(findings)), cohort.values)


def with_ranges(codebook: Codebook, values: NDArray[np.float64]) -> Codebook:
    """The codebook, with each measurement's `seen` widened to hold these values."""
    known = np.isfinite(values)
    lows = values.min(axis=0, where=known, initial=np.inf).tolist()
    highs = values.max(axis=0, where=known, initial=-np.inf).tolist()

    def widened(finding: Variable, low: float, high: float) -> Variable:
        if not isinstance(finding, Measurement) or low > high:
            return finding
        least, most = finding.seen or (low, high)
        return replace(finding, seen=(min(low, least), max(high, most)))

    return replace(
        codebook, findings=tuple(map(widened, codebook.findings, lows, highs, strict=True))
    )


def quantile_cuts(values: NDArray[np.float64], bins: int) -> tuple[float, ...]:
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


def mdl_cuts(values: NDArray[np.float64], labels: NDArray[np.intp], bins: int) -> tuple[float, ...]:
    """Cuts that separate the classes well enough to pay for themselves, the best first.

    The stopping rule is the minimum description length of Fayyad and Irani (1993).
    """
    distinct, ranks = np.unique(values, return_inverse=True)
    tally = crosstab(ranks, labels, (len(distinct), int(labels.max()) + 1))
    splits: list[tuple[float, float, int, int]] = []

    def consider(start: int, stop: int) -> None:
        if split := _best_split(distinct[start:stop], tally[start:stop]):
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


def _best_split(
    distinct: NDArray[np.float64], tally: NDArray[np.intp]
) -> tuple[float, float] | None:
    """The log likelihood that the best cut gains, and that cut, unless it is not worth making."""
    if len(distinct) < 2:
        return None
    whole, below = tally.sum(axis=0), tally[:-1].cumsum(axis=0)
    gains = _information(whole) - _information(below) - _information(whole - below)
    best = int(gains.argmax())
    parts = np.array([whole, below[best], whole - below[best]])
    present = np.count_nonzero(parts, axis=1)
    tables = present * _information(parts) / parts.sum(axis=1)
    cost = math.log((int(whole.sum()) - 1) * (3 ** int(present[0]) - 2)) + tables @ [-1, 1, 1]
    if gains[best] <= cost:
        return None
    worse = np.flatnonzero(np.r_[True, gains < gains[best] - _INDIFFERENCE, True])
    first, last = worse[worse <= best][-1], worse[worse > best][0] - 1
    return float(gains[best]), shortest_decimal(distinct[first], distinct[last])


def _information(tally: NDArray[np.intp]) -> NDArray[np.float64]:
    """The nats needed to tell every row's class, for counts by class along the last axis."""
    rows = tally.sum(axis=-1)
    return np.asarray(xlogy(rows, rows) - xlogy(tally, tally).sum(axis=-1))


def shortest_decimal(low: float, high: float) -> float:
    """The number of fewest digits that is above `low` and no more than `high`."""
    low, high = float(low), float(high)
    coarsest = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    if coarsest < -300:  # rounding could overflow
        return high
    for digits in range(coarsest, coarsest + 17):
        for rounded in (round(low / 2 + high / 2, digits), round(high, digits)):
            if low < rounded <= high:
                return rounded + 0.0
    return high

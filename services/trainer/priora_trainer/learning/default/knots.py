"""Knots for a measurement's piecewise-linear basis: at quantiles, and around any change point."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priora.codebook import Codebook, Measurement, Variable
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import shortest_decimal

# Knots are closer in the tails, where risk can change much over few rows.
_TAIL = np.array([0, 0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4])
_QUANTILES = np.concatenate([_TAIL, [0.5], 1 - _TAIL[::-1]])
_MIN_BEYOND = 2.5  # rows beyond an inner quantile, for it to get a knot
_MIN_OUTSIDE = 5  # new rows beyond the outer knot, for an update to add knots

_MAX_THRESHOLDS = 3  # each adds two states
_WINDOWS = (6, 12, 24, 48)  # a step is tested on 1 / this of the rows on each side, at least ten
_MIN_STATISTIC = 17.0  # by simulation, smooth risk and noise pass it in about 1% of cohorts
_MIN_PER_ROW = 0.01  # of that statistic, which a jump from 20% to 40% just reaches
_MIN_VARIATION = 3.0  # the sum of squares that a window needs: about that of four cases


def fit_knots(cohort: Cohort, responses: Mapping[int, Floats]) -> tuple[Codebook, Indices]:
    """The codebook with knots for each measurement that has no cuts, and each state's segment.

    Thresholds divide a scale into segments, and a blank has segment -1. They are sought in the
    class indicators, and in any further `responses` of a column, which are rows by variables.
    """
    classes = np.flatnonzero(np.bincount(cohort.labels))
    indicators = (cohort.labels[:, None] == classes[int(len(classes) == 2) :]).astype(float)
    findings, segments = [], [np.empty(0, np.intp)]
    for column, finding in enumerate(cohort.codebook.findings):
        thresholds: list[float] = []
        if isinstance(finding, Measurement) and finding.cuts is None:
            own = np.hstack([indicators, responses[column]]) if column in responses else indicators
            finding, thresholds = _knotted(finding, cohort.values[:, column], own)
        findings.append(finding)
        segments.append(_segments(finding, thresholds))
    return replace(cohort.codebook, findings=tuple(findings)), np.concatenate(segments)


def is_unordered(finding: Variable) -> bool:
    return not isinstance(finding, Measurement) and not finding.ordered and len(finding.states) > 2


def with_outer_knots(finding: Measurement, values: Floats) -> Measurement:
    """The measurement with more knots on either side where enough new values lie beyond its own."""
    if not finding.knots:
        return finding
    values = np.sort(values[np.isfinite(values)])
    ties = dict(zip(finding.knots, finding.ties, strict=True))
    for side, end in (-1, finding.knots[0]), (1, finding.knots[-1]):
        if np.count_nonzero(side * values > side * end) >= _MIN_OUTSIDE:
            knots = _short_quantiles(finding, values)
            found = zip(knots, _ties(values, np.array(knots)).tolist(), strict=True)
            ties |= {knot: tied for knot, tied in found if side * knot > side * end}
    return finding.with_knots(sorted(ties), [ties[knot] for knot in sorted(ties)])


def _segments(finding: Variable, thresholds: list[float]) -> Indices:
    count = len(finding.states)
    if is_unordered(finding):
        return np.arange(count)
    segments = np.zeros(count, np.intp)
    if isinstance(finding, Measurement):
        for threshold in thresholds:
            segments[(finding.knots or ()).index(threshold) :] += 1
        if finding.blank is not None:
            segments[-1] = -1
    return segments


def _knotted(
    finding: Measurement, values: Floats, responses: Floats
) -> tuple[Measurement, list[float]]:
    known = np.flatnonzero(np.isfinite(values))
    if not len(known):
        return replace(finding, cuts=()), []
    order = known[values[known].argsort()]
    values, responses = values[order], responses[order]
    gaps: list[tuple[float, float]] = []
    pending = [(0, len(values))]
    while pending and len(gaps) < _MAX_THRESHOLDS:
        start, stop = pending.pop()
        gain, at = _sharpest_step(values[start:stop], responses[start:stop])
        if gain > _MIN_STATISTIC:
            gaps.append(_sides(*values[start + at - 1 : start + at + 1].tolist()))
            pending += [(start, start + at), (start + at, stop)]
    kept = {k for k in _short_quantiles(finding, values) if not any(a < k < b for a, b in gaps)}
    knots = sorted(kept.union(*gaps))
    ties = _ties(values, np.array(knots)).tolist()
    return finding.with_knots(knots, ties), [high for _, high in gaps]


def _short_quantiles(finding: Measurement, values: Floats) -> list[float]:
    """Rounded quantiles, except where rounding would hit a missing-value code."""
    exact, short = _quantiles(values).tolist()
    unknown = finding.missing_numbers if finding.missing else ()
    return [exact[at] if knot in unknown else knot for at, knot in enumerate(short)]


@kernel
def _ties(values: Floats, knots: Floats) -> Floats:
    """Of the sorted values that are nearest to each knot, the part that equals it."""
    ties, start = np.zeros(len(knots)), 0
    for at, knot in enumerate(knots):
        last = at == len(knots) - 1
        stop = len(values) if last else np.searchsorted(values, knot / 2 + knots[at + 1] / 2)
        equal = np.searchsorted(values, knot, "right") - np.searchsorted(values, knot)
        ties[at], start = round(100 * min(equal / max(stop - start, 1), 1)) / 100, stop
    return ties


def _sides(below: float, above: float) -> tuple[float, float]:
    """Short decimals in the outer thirds of the gap between two neighbouring values."""
    third = above / 3 - below / 3
    return (
        shortest_decimal(math.nextafter(below, -math.inf), below + third),
        shortest_decimal(min(above - third, math.nextafter(above, -math.inf)), above),
    )


@kernel
def _quantiles(values: Floats) -> Floats:
    """The distinct quantiles of sorted values, and below them the same rounded to suit their
    spacing.

    The outer ones round inwards. A value that over 5% of the rows share is not rounded.
    """
    knots, count = np.empty((2, len(_QUANTILES))), 0
    for level in _QUANTILES:
        value = values[round(level * (len(values) - 1))]
        beyond = min(level, 1 - level) * len(values)
        if not 0 < beyond < _MIN_BEYOND and (count == 0 or value > knots[0, count - 1]):
            knots[:, count], count = value, count + 1
    for at in range(count):
        knot = knots[0, at]
        below = knot - knots[0, at - 1] if at else np.inf
        gap = min(below, knots[0, at + 1] - knot if at < count - 1 else np.inf)
        rows = np.searchsorted(values, knot, "right") - np.searchsorted(values, knot)
        if rows <= len(values) / 20 + 1 and 1e-20 < gap < 1e20:
            digits = -math.floor(math.log10(gap / 2))
            power, inward = 10.0 ** abs(digits), 0.4999 * ((at == 0) - (at == count - 1))
            if digits > 0:
                rounded = np.rint(knot * power + inward) / power
            else:
                rounded = np.rint(knot / power + inward) * power
            knots[1, at] = rounded + 0.0 if values[0] <= rounded <= values[-1] else knot
    return knots[:, :count]


@kernel
def _sharpest_step(values: Floats, responses: Floats) -> tuple[float, int]:
    """The greatest likelihood ratio statistic of a step against a line in the ranks, over all
    windows and responses, and the first row above that step."""
    count = len(values)
    ranks, tie = np.empty(count), 0
    for row in range(1, count + 1):
        if row == count or values[row] > values[tie]:
            ranks[tie:row], tie = (tie + row - count) / 2, row
    best, place, sums = 0.0, 0, np.zeros((count + 1, 5))
    for response in range(responses.shape[1]):
        for row in range(count):
            x, y = ranks[row], responses[row, response]
            for term, added in enumerate((y, y * y, x, x * x, x * y)):
                sums[row + 1, term] = sums[row, term] + added
        for row in range(10, count - 9):
            for window in _WINDOWS:
                half = min(count // window, row, count - row)
                if half < 10 or values[row] == values[row - 1]:
                    break
                low, high, size = row - half, row + half, 2 * half
                y, x = sums[high, 0] - sums[low, 0], sums[high, 2] - sums[low, 2]
                variation = sums[high, 1] - sums[low, 1] - y * y / size
                step = (sums[high, 0] + sums[low, 0] - 2 * sums[row, 0]) ** 2 / size
                line = (sums[high, 4] - sums[low, 4] - x * y / size) ** 2
                line /= sums[high, 3] - sums[low, 3] - x * x / size
                if variation >= _MIN_VARIATION and step > line:
                    gain = size * np.log((variation - line + 1) / (variation - step + 1))
                    if gain > max(best, _MIN_PER_ROW * size):
                        best, place = gain, row
    return best, place

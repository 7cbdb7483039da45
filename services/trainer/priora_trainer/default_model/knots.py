"""Where a measurement's knots lie: at its quantiles, and on both sides of any real threshold."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priora.arrays import Floats, Indices
from priora.codebook import Codebook, Measurement, Variable
from priora.kernels import kernel
from priora_trainer.cohort import Cohort

_TAIL = np.array([0, 0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4])
_QUANTILES = np.concatenate([_TAIL, [0.5], 1 - _TAIL[::-1]])
_FEWEST_BEYOND = 2.5
"""Rows beyond a quantile, for it to get a knot. The least and greatest values always do."""

_MOST_THRESHOLDS = 3
_WINDOWS = (6, 12, 24, 48)
"""A step is judged on one in this many rows on either side of it, and on at least ten."""

_SHARPNESS = 15.0
"""Twice the log likelihood by which a step must beat a straight line. By simulation, smooth risk
and noise pass it in under one cohort in a hundred."""

_LEAST_VARIATION = 3.0
"""The sum of squares that a window needs: about that of four cases."""


def fit_knots(
    cohort: Cohort, rows_per_patient: float, responses: Mapping[int, Floats]
) -> tuple[Codebook, Indices]:
    """The codebook with knots for each measurement that has no cuts, and each state's segment.

    States are in one segment if risk runs smoothly between them. A threshold is sought in the
    classes, and in a column's `responses`, which are rows by anything else that it may switch.
    """
    classes = np.flatnonzero(np.bincount(cohort.labels))
    indicators = (cohort.labels[:, None] == classes[int(len(classes) == 2) :]).astype(float)
    findings, segments = [], [np.empty(0, np.intp)]
    for column, finding in enumerate(cohort.codebook.findings):
        thresholds: list[float] = []
        if isinstance(finding, Measurement) and finding.cuts is None:
            own = np.hstack([indicators, responses[column]]) if column in responses else indicators
            finding, thresholds = _knotted(finding, cohort.values[:, column], own, rows_per_patient)
        findings.append(finding)
        segments.append(_segments(finding, thresholds))
    return replace(cohort.codebook, findings=tuple(findings)), np.concatenate(segments)


def _segments(finding: Variable, thresholds: list[float]) -> Indices:
    count = len(finding.states)
    if not isinstance(finding, Measurement) and not finding.ordered and count > 2:
        return np.arange(count)
    segments = np.zeros(count, np.intp)
    if isinstance(finding, Measurement):
        for threshold in thresholds:
            segments[(finding.knots or ()).index(threshold) :] += 1
        if finding.blank is not None:
            segments[-1] = -1
    return segments


def _knotted(
    finding: Measurement, values: Floats, responses: Floats, rows_per_patient: float
) -> tuple[Measurement, list[float]]:
    known = np.flatnonzero(np.isfinite(values))
    if not len(known):
        return replace(finding, cuts=()), []
    order = known[values[known].argsort()]
    values, responses = values[order], responses[order]
    thresholds: list[float] = []
    sides, pending = [], [(0, len(values))]
    while pending and len(thresholds) < _MOST_THRESHOLDS:
        start, stop = pending.pop()
        gain, at = _sharpest_step(values[start:stop], responses[start:stop])
        if gain > _SHARPNESS * rows_per_patient:
            sides += values[start + at - 1 : start + at + 1].tolist()
            thresholds.append(sides[-1])
            pending += [(start, start + at), (start + at, stop)]
    knots = _shortened(values, _quantiles(values), finding.missing_numbers)
    return finding.with_knots(sorted({*knots, *sides})), thresholds


@kernel
def _quantiles(values: Floats) -> Floats:
    """The distinct quantiles of sorted values."""
    beyond = np.minimum(_QUANTILES, 1 - _QUANTILES) * len(values)
    levels = _QUANTILES[(beyond >= _FEWEST_BEYOND) | (beyond == 0)]
    return np.unique(values[np.rint(levels * (len(values) - 1)).astype(np.intp)])


def _shortened(values: Floats, knots: Floats, reserved: frozenset[float]) -> list[float]:
    """Each knot with no more digits than its distance from the next needs, and within the range.

    A value that many rows share stays as it is, and none becomes a code for unknown.
    """
    exact: list[float] = knots.tolist()
    heaped = values.searchsorted(knots, "right") - values.searchsorted(knots) > len(values) / 20 + 1
    short = []
    for at, knot in enumerate(exact):
        gap = min(
            (abs(knot - near) for near in exact[max(at - 1, 0) : at + 2] if near != knot), default=0
        )
        rounded = knot
        if not heaped[at] and 1e-290 < gap < 1e290:
            digits = -math.floor(math.log10(gap / 2))
            inward = (at == 0) - (at == len(exact) - 1)
            rounded = round(knot + inward * 0.4999 * 10.0**-digits, digits)
        allowed = exact[0] <= rounded <= exact[-1] and rounded not in reserved
        short.append(rounded + 0.0 if allowed else knot)
    return short


@kernel
def _sharpest_step(values: Floats, responses: Floats) -> tuple[float, int]:
    """Where, along sorted values, a step fits a response better than a line through the ranks does.

    Returns twice the log likelihood gained, in the best window, and the first row above the step.
    """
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
                if variation >= _LEAST_VARIATION and step > line:
                    gain = size * np.log((variation - line + 1) / (variation - step + 1))
                    if gain > best:
                        best, place = gain, row
    return best, place

"""The states of all findings in one flat list, and where a value falls among them.

Evidence about a finding is a *span*, a start and a stop on an axis where state s occupies s to
s + 1. A state's likelihood is the length of it that the span covers.

| Evidence | Span |
|---|---|
| State 2 | 2 to 3 |
| A bound that allows bins 2, 3 and 4 | 2 to 5 |
| A value between knots 2 and 3 | 2.3 to 3.3, say, which gives them 0.7 and 0.3 |
| Unknown | -1 to -1 |
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from priora.codebook import BLANK, Measurement, Variable
from priora.codebook.variables import bin_index
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel, unsigned

UNKNOWN = -1.0

_CATEGORY, _BINS, _KNOTS = range(3)
_bin_index = kernel(inline=True)(bin_index)

_FINDING = np.dtype([(name, np.int64) for name in ("kind", "first", "states", "points")])


class StateIndex:
    """`first` has each finding's offset in the list. `columns` and `codes` have each state's
    finding, and its index within it."""

    def __init__(self, findings: Sequence[Variable]) -> None:
        self.sizes = np.array([len(finding.states) for finding in findings], dtype=np.intp)
        self.first = np.cumsum(self.sizes) - self.sizes
        self._all = np.arange(len(self.sizes))
        self.columns = np.repeat(self._all, self.sizes)
        self.codes = np.arange(len(self.columns)) - self.first[self.columns]
        self._findings, self._points = np.zeros(len(findings), _FINDING), np.zeros(len(self))
        self._ties = np.zeros(len(self))
        for column, (finding, first) in enumerate(zip(findings, self.first.tolist(), strict=True)):
            kind, points = _CATEGORY, tuple[float, ...]()
            if isinstance(finding, Measurement):
                kind = _KNOTS if finding.knots else _BINS
                points = finding.knots or finding.cuts or ()
                self._ties[first : first + len(finding.ties)] = finding.ties
            self._findings[column] = kind, first, len(finding.states), len(points)
            self._points[first : first + len(points)] = points
        self.has_knots = bool((self._findings["kind"] == _KNOTS).any())

    def __len__(self) -> int:
        return len(self.columns)

    def spans(self, values: Floats, highs: Floats | None, shares: Floats) -> Floats:
        """Rows by findings by start and stop. Where `highs` is not NaN, it and the value are the
        ends of a bound. `shares` has each state's marginal probability."""
        values = np.ascontiguousarray(values, np.float64)
        highs = values if highs is None else np.ascontiguousarray(highs, np.float64)
        if values.shape[1:] != self.sizes.shape or highs.shape != values.shape:
            raise ValueError("The values must be those of these findings.")
        return _spans(self._findings, self._points, self._ties, shares, values, highs)

    def weights(self, spans: Floats) -> Floats:
        """One record's likelihood for each state, which is 1 where its finding is unknown."""
        return _weights(spans, self.columns, self.codes)

    def of(self, column: int) -> slice:
        """The slice of a finding's states."""
        return slice(self.first[column], self.first[column] + self.sizes[column])

    def sums(self, table: Floats, spans: Floats) -> Floats:
        """`weighted_sums` for every finding, of a table with a row for each state."""
        return weighted_sums(table, self.first, self._all, spans)

    def by_finding(self, by_state: Floats) -> Floats:
        """Sums over each finding's states, which are the first axis."""
        return np.add.reduceat(by_state, self.first) if len(self) else by_state


def is_wide(spans: Floats) -> NDArray[np.bool_]:
    """Which spans are longer than one state, as only a bound's can be."""
    return spans[..., 1] > spans[..., 0] + 1


@kernel
def _spans(
    findings: NDArray[np.void],
    points: Floats,
    ties: Floats,
    shares: Floats,
    lows: Floats,
    highs: Floats,
) -> Floats:
    spans = np.empty((len(lows), len(findings), 2))
    for row in range(len(lows)):
        for column in range(len(findings)):
            finding, low, high = findings[column], lows[row, column], highs[row, column]
            first, count, bounded = finding.first, finding.points, high > low
            if np.isnan(low):
                start = stop = UNKNOWN
            elif finding.kind == _CATEGORY:
                if not 0 <= low <= finding.states - 1:
                    raise ValueError("A value is not one of its finding's states.")
                start, stop = low, low + 1
            elif low == BLANK:
                start, stop = finding.states - 1.0, finding.states
            elif finding.kind == _BINS:
                start = _bin_index(points[first : first + count], low)
                stop = (_bin_index(points[first : first + count], high) if bounded else start) + 1
            else:
                start = stop = 0.0
                if bounded:
                    start = min(_edge(points, ties, first, count, low), count - 1)
                    stop = max(_edge(points, ties, first, count, np.nextafter(high, np.inf)), 1)
                if stop - start < 1:  # a narrow bound counts as its midpoint
                    middle = low / 2 + high / 2 if bounded else low
                    start = _position(points, shares, first, count, middle)
                    stop = start + 1
            if bounded and stop - start == finding.states:
                start = stop = UNKNOWN
            spans[row, column, 0], spans[row, column, 1] = start, stop
    return spans


@kernel(inline=True)
def _fraction(points: Floats, below: int, value: float) -> float:
    """The linear interpolation weight of the next knot. Halving first avoids overflow."""
    return float((value / 2 - points[below] / 2) / (points[below + 1] / 2 - points[below] / 2))


@kernel(inline=True)
def _position(points: Floats, shares: Floats, first: int, count: int, value: float) -> float:
    """Jeffrey's rule: observed alone, a value a third of the way up gives its two knots posteriors
    of 2/3 and 1/3. So a knot's likelihood is its interpolation weight / its marginal."""
    knot = _bin_index(points[first : first + count], value) - 1
    if knot < 0 or knot == count - 1:
        return float(max(knot, 0))
    below = first + knot
    fraction = _fraction(points, below, value)
    upper, lower = fraction * shares[below], (1 - fraction) * shares[below + 1]
    return float(knot + upper / (upper + lower))


@kernel(inline=True)
def _edge(points: Floats, ties: Floats, first: int, count: int, value: float) -> float:
    """The point on the span axis that separates patients below a value from the rest.

    Patients tied at a knot fill the middle of its state. The outer knots stay whole.
    """
    knot = _bin_index(points[first : first + count], np.nextafter(value, -np.inf)) - 1
    if knot < 0 or knot == count - 1:
        return float(knot + 1)
    low = max(knot + 0.5 + ties[first + knot] / 2, 1)
    high = min(knot + 1.5 - ties[first + knot + 1] / 2, count - 1)
    return float(low + (high - low) * _fraction(points, first + knot, value))


@kernel(inline=True)
def covered(start: float, stop: float, code: int) -> float:
    """A state's likelihood under a span."""
    return max(min(stop, code + 1) - max(start, code), 0.0)


@kernel
def _weights(spans: Floats, columns: Indices, codes: Indices) -> Floats:
    weights = np.ones(len(columns))
    for state in range(len(columns)):
        start, stop, code = spans[columns[state], 0], spans[columns[state], 1], codes[state]
        if stop > 0:
            weights[state] = covered(start, stop, code)
    return weights


@kernel
def weighted_sums(table: Floats, first: Indices, columns: Indices, spans: Floats) -> Floats:
    """sums[row, j] = the sum over states s of likelihood(s) * table[first[j] + s], for the finding
    `columns[j]`. An unknown finding gets zeros."""
    sums = np.zeros((len(spans), len(first), table.shape[1]))
    for row in range(len(spans)):
        for at, column in enumerate(columns):
            start, stop = spans[row, column, 0], spans[row, column, 1]
            for code in range(int(start), int(np.ceil(stop))):
                weight = covered(start, stop, code)
                for part in range(table.shape[1]):
                    sums[row, at, part] += weight * table[unsigned(first[at] + code), part]
    return sums

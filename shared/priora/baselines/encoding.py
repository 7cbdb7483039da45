"""From the codebook's values to an estimator's features, by what the training rows were like."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from priora.codebook import BLANK, Category, Variable

Matrix = NDArray[np.float64]

_LARGEST = 1e30
"""Values are clipped to this, so that a wild one cannot overflow a square or a float32."""

_FARTHEST = 1e4
"""The most standard deviations that a feature can be from its mean."""

_ITSELF, _UNKNOWN, _BLANK = -1, -2, -3


class Encoding(Protocol):
    @property
    def sources(self) -> NDArray[np.intp]:
        """The column of values behind each feature."""

    @property
    def states(self) -> tuple[int, ...] | None:
        """How many states each feature has, 0 for a number; None if all are numbers."""

    def features(self, values: Matrix) -> Matrix: ...


@dataclass(frozen=True)
class Native:
    """Findings as they are: a category is its state's index, and an unknown is NaN.

    A measurement in its blank state has no value. A further feature of two states says whether it
    is blank, and `indicators` lists those features.
    """

    sources: NDArray[np.intp]
    states: tuple[int, ...]
    indicators: tuple[int, ...] = ()

    @classmethod
    def fit(cls, findings: Sequence[Variable], columns: Sequence[int], values: Matrix) -> Self:
        known = [column for column in columns if np.isfinite(values[:, column]).any()]
        blank = [column for column in columns if BLANK in values[:, column]]
        chosen = (findings[column] for column in known)
        states = tuple(len(each.states) if isinstance(each, Category) else 0 for each in chosen)
        sources = np.array(known + blank, dtype=np.intp)
        return cls(sources, states + (2,) * len(blank), tuple(range(len(known), len(sources))))

    def features(self, values: Matrix) -> Matrix:
        features, indicators = np.ascontiguousarray(values[:, self.sources]), list(self.indicators)
        raw = features[:, indicators]
        features[features == BLANK] = np.nan
        features[:, indicators] = np.where(np.isnan(raw), np.nan, raw == BLANK)
        return features.clip(-_LARGEST, _LARGEST, out=features)


@dataclass(frozen=True)
class Numeric:
    """Standardised measurements and one-hot categories, with nothing unknown.

    Each array has an entry for each feature. `levels` is the state that the feature indicates,
    or says that it is the value itself, or marks an unknown or a measurement's blank state.
    `fills` stands in for an unknown, and for the value of a blank measurement.
    """

    sources: NDArray[np.intp]
    levels: NDArray[np.intp]
    fills: Matrix
    centres: Matrix
    scales: Matrix
    states = None

    @classmethod
    def fit(cls, findings: Sequence[Variable], columns: Sequence[int], values: Matrix) -> Self:
        described = [
            (column, *feature)
            for column in columns
            for feature in _describe(findings[column], values[:, column])
        ]
        sources, levels, *rest = np.array(described).reshape(-1, 5).T.copy()
        return cls(sources.astype(np.intp), levels.astype(np.intp), *rest)

    def features(self, values: Matrix) -> Matrix:
        raw, itself = values.take(self.sources, axis=1), self.levels == _ITSELF
        indicated = np.where(self.levels == _BLANK, BLANK, self.levels)
        features = np.where(itself, raw.clip(-_LARGEST, _LARGEST), raw == indicated)
        features[:, self.levels == _UNKNOWN] = 0
        np.copyto(features, self.fills, where=np.isnan(raw) | (itself & (raw == BLANK)))
        features -= self.centres
        features /= self.scales
        return features.clip(-_FARTHEST, _FARTHEST, out=features)


@dataclass(frozen=True)
class Components:
    """The leading principal components of numeric features; `axes` is features by components."""

    numeric: Numeric
    centre: Matrix
    axes: Matrix
    states = None

    @property
    def sources(self) -> NDArray[np.intp]:
        return self.numeric.sources

    def features(self, values: Matrix) -> Matrix:
        return (self.numeric.features(values) - self.centre) @ self.axes


def _describe(finding: Variable, values: Matrix) -> Iterator[tuple[int, float, float, float]]:
    """The level, fill, centre and scale of each feature of a finding that is not constant."""
    known = values[~np.isnan(values)]
    if not len(known):
        return
    gaps = len(known) < len(values)
    if gaps:
        yield _UNKNOWN, 1, 0, 1
    if known.min() == known.max():
        return
    if known.max() == BLANK:
        yield _BLANK, 0 if gaps else float(np.mean(known == BLANK)), 0, 1
    known = known[known != BLANK].clip(-_LARGEST, _LARGEST)
    if known.min() == known.max():
        return
    if isinstance(finding, Category):
        for state, count in zip(*np.unique(known, return_counts=True), strict=True):
            yield int(state), 0 if gaps else count / len(known), 0, 1
    # A grade also gets its rank, so that a trend across its states costs one weight or one split.
    if not isinstance(finding, Category) or (finding.ordered and len(finding.states) > 2):
        median = float(np.median(known))
        filled = np.nan_to_num(values, nan=median, posinf=median).clip(-_LARGEST, _LARGEST)
        yield _ITSELF, median, filled.mean(), max(filled.std(), 1 / _LARGEST)

"""Encodes the codebook's values as a predictor's features. `sources` has each one's column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from priora.codebook import BLANK, Category, Variable
from priora.numerics.arrays import Floats, Indices

_MAX_VALUE = 1e30
"""Values are clipped to this, so that an extreme one cannot overflow a square or a float32."""

_MAX_SCORE = 1e4
"""Standard scores are clipped to this: beyond any real value, yet safe in a polynomial kernel."""

_VALUE, _UNKNOWN, _BLANK = -1, -2, -3
"""The `levels` of features that do not indicate a category's state. They are stored."""


type Encoding = NativeEncoding | NumericEncoding | PrincipalComponents
"""Its `states` has each feature's number of states, 0 for a number; None if all are numbers."""


@dataclass(frozen=True)
class NativeEncoding:
    """Findings as they are: a category is its state's index, and an unknown is NaN.

    A measurement in its blank state has no value. A further feature of two states says whether it
    is blank, and `indicators` lists those features.
    """

    kind = "native_encoding"

    sources: Indices
    states: tuple[int, ...]
    indicators: tuple[int, ...] = ()

    @classmethod
    def fit(cls, findings: Sequence[Variable], columns: Sequence[int], values: Floats) -> Self:
        known = [column for column in columns if np.isfinite(values[:, column]).any()]
        blank = [column for column in columns if BLANK in values[:, column]]
        chosen = (findings[column] for column in known)
        states = tuple(len(each.states) if isinstance(each, Category) else 0 for each in chosen)
        sources = np.array(known + blank, dtype=np.intp)
        return cls(sources, states + (2,) * len(blank), tuple(range(len(known), len(sources))))

    def features(self, values: Floats) -> Floats:
        features, indicators = np.ascontiguousarray(values[:, self.sources]), list(self.indicators)
        raw = features[:, indicators]
        features[features == BLANK] = np.nan
        features[:, indicators] = np.where(np.isnan(raw), np.nan, raw == BLANK)
        return features.clip(-_MAX_VALUE, _MAX_VALUE, out=features)


@dataclass(frozen=True)
class NumericEncoding:
    """Standardised measurements and one-hot categories, with unknowns imputed.

    Each array has an entry for each feature. `levels` is the state that the feature indicates,
    or else `_VALUE` for the value itself, `_UNKNOWN` for a missingness indicator, or `_BLANK` for
    a measurement's blank state. `fills` is imputed for an unknown, and for a blank's value.
    """

    kind = "numeric_encoding"

    sources: Indices
    levels: Indices
    fills: Floats
    centres: Floats
    scales: Floats
    states = None

    @classmethod
    def fit(cls, findings: Sequence[Variable], columns: Sequence[int], values: Floats) -> Self:
        described = [
            (column, *feature)
            for column in columns
            for feature in _describe(findings[column], values[:, column])
        ]
        sources, levels, *rest = np.array(described).reshape(-1, 5).T.copy()
        return cls(sources.astype(np.intp), levels.astype(np.intp), *rest)

    def features(self, values: Floats) -> Floats:
        raw, is_value = values.take(self.sources, axis=1), self.levels == _VALUE
        indicated = np.where(self.levels == _BLANK, BLANK, self.levels)
        features = np.where(is_value, raw.clip(-_MAX_VALUE, _MAX_VALUE), raw == indicated)
        features[:, self.levels == _UNKNOWN] = 0
        np.copyto(features, self.fills, where=np.isnan(raw) | (is_value & (raw == BLANK)))
        features -= self.centres
        features /= self.scales
        return features.clip(-_MAX_SCORE, _MAX_SCORE, out=features)


@dataclass(frozen=True)
class PrincipalComponents:
    """The leading principal components of numeric features; `axes` is features by components."""

    kind = "principal_components"

    numeric: NumericEncoding
    centre: Floats
    axes: Floats
    states = None

    def features(self, values: Floats) -> Floats:
        return (self.numeric.features(values) - self.centre) @ self.axes


def _describe(finding: Variable, values: Floats) -> Iterator[tuple[int, float, float, float]]:
    """The level, fill, centre and scale of each feature of a finding that is not constant."""
    known = values[~np.isnan(values)]
    if not len(known):
        return
    has_unknowns = len(known) < len(values)
    if has_unknowns:
        yield _UNKNOWN, 1, 0, 1
    if known.min() == known.max():
        return
    if known.max() == BLANK:
        yield _BLANK, 0 if has_unknowns else float(np.mean(known == BLANK)), 0, 1
    known = known[known != BLANK].clip(-_MAX_VALUE, _MAX_VALUE)
    if known.min() == known.max():
        return
    if isinstance(finding, Category):
        for state, count in zip(*np.unique(known, return_counts=True), strict=True):
            yield int(state), 0 if has_unknowns else count / len(known), 0, 1
    # An ordinal category also gets its rank, so that a trend needs only one weight or split.
    if not isinstance(finding, Category) or (finding.ordered and len(finding.states) > 2):
        median = float(np.median(known))
        filled = np.nan_to_num(values, nan=median, posinf=median).clip(-_MAX_VALUE, _MAX_VALUE)
        yield _VALUE, median, filled.mean(), max(filled.std(), 1 / _MAX_VALUE)

"""The features of the risk score, and the prior on their coefficients."""

from collections.abc import Hashable, Iterable, Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from priora.arrays import Floats
from priora.codebook import Measurement
from priora.model.regression import Terms
from priora_trainer.default_model.regression import Prior
from priora_trainer.default_model.sample import Sample, padded

Pair = tuple[int, int]

_MOST_LINEAR, _MOST_COEFFICIENTS, _MOST_IN_PAIR = 240, 300, 64
"""Coefficients for weights and lines, for curves as well, and for each interaction. The time of a
fit grows with their square, so the weakest findings of a wide table only share one weight."""

_WEIGHT, _WEIGHT_DEVIATION = 0.5, 0.3
"""The prior on the weight that all log likelihood ratios share. Naive Bayes would take 1."""

_WAVES = (2, 3, 4, 5)
"""Curves are cosines with this many half periods over the scale."""

_FEWEST_GAPS = 5


class Family(IntEnum):
    FIXED = 0
    WEIGHT = 1
    LINE = 2
    STEP = 3
    CURVE = 4
    PAIR = 5


_DEVIATIONS = {Family.WEIGHT: 0.15, Family.LINE: 0.25, Family.CURVE: 0.06, Family.STEP: 2.0}
"""In log odds, with ten relevant findings. With more, each does less. Chosen by cross-validation
on 26 public cohorts, where halving or doubling one moves the mean log loss by under 0.001."""

_IN_PAIRS = {Family.LINE: 0.5, Family.STEP: 1.0, Family.CURVE: 0.15}
"""Their product is the standard deviation of a product's coefficient."""


class Function(NamedTuple):
    """Values over one finding's states."""

    column: int
    family: Family
    values: Floats


class Features:
    """Gathers functions and their priors."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._others = sample, len(sample.base_rate) - 1
        self._functions: dict[int, list[Function]] = {}
        self._weighted: list[int] = []
        self._shared = [(_WEIGHT, _WEIGHT_DEVIATION, Family.FIXED, ())]
        self._own: list[tuple[float, float, Family, Hashable]] = []
        self._factors: list[Sequence[Function]] = []
        self._add((), 3.0, Family.FIXED, ())

    def add_findings(self) -> None:
        sample, relevance = self._sample, self._sample.tables.relevance
        effective = max(relevance.sum(), min(len(relevance), 10), 1)
        scales = np.sqrt(10 * np.maximum(relevance, 1e-6) ** 0.7 / effective)
        self._weighted = sample.strongest[: _MOST_LINEAR // (self._others + 2) + 1].tolist()
        for column in self._weighted:
            deviation = _DEVIATIONS[Family.WEIGHT] * scales[column]
            self._shared.append((0.0, deviation, Family.WEIGHT, column))
        gaps = len(sample) - sample.known.sum(axis=0)
        for families in (Family.LINE, Family.STEP), (Family.CURVE,):
            for column in self._weighted:
                chosen = [each for each in self.functions(column) if each.family in families]
                if len(self) + len(chosen) * self._others > _MOST_COEFFICIENTS:
                    continue
                for function in chosen:
                    scale = 1 if function.family is Family.STEP else scales[column]
                    self._add(
                        [function], _DEVIATIONS[function.family] * scale, function.family, column
                    )
                if gaps[column] >= _FEWEST_GAPS and Family.LINE in families:
                    # That a value is absent is no evidence, but it must not bend the other terms.
                    known = Function(column, Family.FIXED, np.ones(sample.states.sizes[column]))
                    self._add([known], 0.5, Family.FIXED, ())

    def add_pairs(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            products = sorted(
                product(*map(self.functions, pair)),
                key=lambda two: -_IN_PAIRS[two[0].family] * _IN_PAIRS[two[1].family],
            )
            for one, other in products[: _MOST_IN_PAIR // self._others + 1]:
                deviation = _IN_PAIRS[one.family] * _IN_PAIRS[other.family]
                self._add([one, other], deviation, Family.PAIR, (pair, one.family, other.family))

    def __len__(self) -> int:
        return len(self._shared) + len(self._own) * self._others

    def functions(self, column: int) -> list[Function]:
        if column not in self._functions:
            found = _functions(self._sample, column)
            self._functions[column] = [Function(column, *each) for each in found]
        return self._functions[column]

    def terms(self) -> Terms:
        used = {id(function): function for factors in self._factors for function in factors}
        rows = {key: row for row, key in enumerate(used)}
        factors = [[*(rows[id(each)] for each in own), -1, -1][:2] for own in self._factors]
        return Terms(
            np.array(self._weighted, np.intp),
            padded([function.values for function in used.values()]),
            np.array([function.column for function in used.values()], np.intp),
            np.array(factors, np.intp),
        )

    def prior(self) -> Prior:
        means, deviations, families, keys = zip(*self._shared, *self._own, strict=True)
        numbers: dict[Hashable, int] = {}
        blocks = [numbers.setdefault(key, len(numbers)) for key in zip(families, keys, strict=True)]
        return Prior(*map(np.array, (means, deviations, blocks, families)))

    def _add(
        self, factors: Sequence[Function], deviation: float, family: Family, block: Hashable
    ) -> None:
        self._factors.append(factors)
        self._own.append((0.0, deviation, family, block))


def _functions(sample: Sample, column: int) -> Iterable[tuple[Family, Floats]]:
    """Each is centred on the cohort. Lines are in standard units."""
    finding, own = sample.codebook.findings[column], sample.states.of(column)
    shares, segments, scores = sample.shares[own], sample.segments[own], sample.scores[own]
    count = int((segments >= 0).sum())
    if len(shares) > 2 and segments[-1] == len(shares) - 1 and not isinstance(finding, Measurement):
        yield from ((Family.CURVE, indicator) for indicator in np.eye(count) - shares[:, None])
        return
    for segment in np.unique(segments[segments != 0]).tolist():
        step = (segments >= segment if segment > 0 else segments < 0).astype(float)
        yield Family.STEP, step - shares @ step
    if count < 2:
        return

    def centred(values: Floats) -> Floats:
        """From values for the scale's states. A blank gets 0."""
        mean = shares[:count] @ values / shares[:count].sum()
        return np.append(values - mean, np.zeros(len(shares) - count))

    if isinstance(finding, Measurement) and finding.knots:
        line = centred(_compressed(np.array(finding.knots), ndtr(scores[:count])))
        yield Family.LINE, line / np.sqrt(2 * shares @ line**2)
        yield Family.LINE, scores / np.sqrt(2)
        places = scores[:count].clip(-3, 3) / 6 + 0.5
    else:
        line = centred(np.arange(count, dtype=float))
        # A rare grade is not put far out for being rare.
        yield Family.LINE, line / max(np.sqrt(shares @ line**2), (count - 1) / 3)
        places = (np.arange(count) + 0.5) / count
    for waves in _WAVES[: count - 2]:
        curve = centred(np.cos(waves * np.pi * places))
        yield Family.CURVE, (curve - scores * (shares @ (curve * scores))) * 2 * (2 / waves) ** 1.5


def _compressed(knots: Floats, ranks: Floats) -> Floats:
    """The knots' values, which beyond the 2nd and 98th percentiles grow only by their logarithm.

    So risk goes on into the tails, and a mistyped value has little leverage.
    """
    knots = knots / np.abs(knots).max()
    low, high = np.interp([0.02, 0.98], ranks, knots)
    unit, inner = (high - low or knots[-1] - knots[0]) / 4, knots.clip(low, high)
    beyond = np.minimum(np.log1p(np.abs(knots - inner) / unit), 2)
    compressed: Floats = (inner - low) / unit + np.sign(knots - inner) * beyond
    return compressed

"""The features of the risk score, and the prior on their coefficients."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from priora.codebook import Measurement
from priora.model.regression import Terms
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.regression import NormalPrior
from priora_trainer.learning.default.sample import TrainingSet, padded

Pair = tuple[int, int]

_MOST_LINEAR, _MOST_COEFFICIENTS, _MOST_IN_PAIR = 240, 300, 64
"""Coefficients for weights and lines, for curves as well, and for each interaction. The time of a
fit grows with their square, so the weakest findings of a wide table only share one weight."""

_WEIGHT_DEVIATION = 0.25
"""Of the weight that all log likelihood ratios share. Naive Bayes would take that weight as 1."""

_SPAN, _WAVES = 3.0, (3, 4, 5)
"""Curves are a parabola, and cosines with this many half periods within 3 standard units."""

_SHIFTS = np.array([0.03, 0.1, 0.3, 1.0, 3.0])[:, None]
"""How far beyond the scale's end a logarithm may have its pole, in standard units."""

_ALIKE = 0.98
"""A measurement has a line in its value and one in its logarithm, unless they correlate so."""

_PATIENTS_PER_COEFFICIENT, _ALWAYS_OWN, _LEAST_RELEVANCE = 1.5, 64, 0.05
"""Curves are added only while the patients suffice. Beyond the strongest few, a finding that is
almost surely noise gets no terms of its own."""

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


class Feature(NamedTuple):
    """The product of some functions, and the prior on its coefficient."""

    factors: Sequence[Function]
    deviation: float
    family: Family


def risk_terms(sample: TrainingSet, pairs: Iterable[Pair]) -> tuple[Terms, NormalPrior]:
    """Every finding's own terms, as far as there is room, and the pairs'."""
    relevance, others = sample.tables.relevance, len(sample.base_rate) - 1
    effective = max(relevance.sum(), min(len(relevance), 10), 1)
    scales = np.sqrt(10 * np.maximum(relevance, 1e-6) ** 0.85 / effective)
    ranked = enumerate(sample.strongest[: _MOST_LINEAR // (others + 2) + 1].tolist())
    weighted = [c for rank, c in ranked if rank < _ALWAYS_OWN or relevance[c] > _LEAST_RELEVANCE]
    gaps = len(sample) - sample.known.sum(axis=0)
    plain, curved = [], []
    for column in weighted:
        own = [
            Feature(
                [f], _DEVIATIONS[f.family] * (f.family is Family.STEP or scales[column]), f.family
            )
            for f in functions_of(sample, column)
        ]
        if gaps[column] >= _FEWEST_GAPS:
            # That a value is absent is no evidence, but it must not bend the other terms.
            known = Function(column, Family.FIXED, np.ones(sample.states.sizes[column]))
            own.append(Feature([known], 0.5, Family.FIXED))
        plain.append([each for each in own if each.family is not Family.CURVE])
        curved.append([each for each in own if each.family is Family.CURVE])
    features: list[Feature] = []
    affordable = min(sample.weights.sum() / _PATIENTS_PER_COEFFICIENT, _MOST_COEFFICIENTS)
    for by_finding, room in (plain, _MOST_COEFFICIENTS), (curved, affordable):
        for own in by_finding:
            if len(weighted) + (len(features) + len(own)) * others < room:
                features += own
    features += [each for pair in pairs for each in _products(sample, pair)]
    return _gathered(
        weighted, _DEVIATIONS[Family.WEIGHT] * scales[weighted], _usual_weight(sample), features
    )


def pair_terms(sample: TrainingSet, pair: Pair) -> tuple[Terms, NormalPrior]:
    """One interaction's terms alone."""
    return _gathered([], np.empty(0), 0.0, _products(sample, pair))


def _usual_weight(sample: TrainingSet) -> float:
    """One over how many times the findings repeat each other, within the classes.

    That is the sum of the variances of their log likelihood ratios, over the variance of their sum.
    """
    rows = slice(None, None, len(sample) // 2000 + 1)
    ratios, labels = sample.held_out_ratios[rows], sample.labels[rows]
    spread = np.empty_like(ratios)
    for label in np.unique(labels).tolist():
        own = ratios[labels == label]
        spread[labels == label] = own - own.mean(axis=0)
    spread -= (spread @ sample.base_rate)[:, :, None]
    apart, together = np.einsum("rfk,rfk->rk", spread, spread), np.einsum("rfk->rk", spread) ** 2
    variances = np.array([apart, together]).mean(axis=1) @ sample.base_rate + 0.01  # never 0 / 0
    return min(float(variances[0] / variances[1]), 1)


def _products(sample: TrainingSet, pair: Pair) -> list[Feature]:
    products = [
        Feature([one, other], _IN_PAIRS[one.family] * _IN_PAIRS[other.family], Family.PAIR)
        for one, other in product(*(_in_pair(sample, column) for column in pair))
    ]
    products.sort(key=lambda feature: -feature.deviation)
    return products[: _MOST_IN_PAIR // (len(sample.base_rate) - 1) + 1]


def _in_pair(sample: TrainingSet, column: int) -> list[Function]:
    """A finding's functions, and its own effect, which a partner may damp or amplify."""
    functions, effect = functions_of(sample, column), sample.leading_ratio(column)
    spread = np.sqrt(sample.shares[sample.states.of(column)] @ effect**2)
    if len(effect) > 2 and sample.tables.relevance[column] > 0.5 and spread > 1e-6:
        functions.insert(0, Function(column, Family.LINE, effect / spread))
    return functions


def _gathered(
    weighted: list[int], spreads: Floats, usual: float, features: list[Feature]
) -> tuple[Terms, NormalPrior]:
    """`spreads` are the prior deviations of the findings' own weights, around the `usual` one."""
    factors, deviations, families = zip(Feature([], 3.0, Family.FIXED), *features, strict=True)
    distinct = {(f.column, f.values.tobytes()): f for own in factors for f in own}
    functions, rows = distinct.values(), {key: row for row, key in enumerate(distinct)}
    numbers = [[rows[f.column, f.values.tobytes()] for f in own] for own in factors]
    terms = Terms(
        np.array(weighted, np.intp),
        padded([function.values for function in functions]),
        np.array([function.column for function in functions], np.intp),
        np.array([[*own, -1, -1][:2] for own in numbers], np.intp),
    )
    prior = NormalPrior(
        np.array([usual, *[0.0] * (len(weighted) + len(factors))]),
        np.array([_WEIGHT_DEVIATION, *spreads, *deviations]),
        np.array([Family.FIXED, *[Family.WEIGHT] * len(weighted), *families], np.intp),
    )
    return terms, prior


def functions_of(sample: TrainingSet, column: int) -> list[Function]:
    return [Function(column, *each) for each in _functions(sample, column)]


def _functions(sample: TrainingSet, column: int) -> Iterable[tuple[Family, Floats]]:
    """Each is centred on the cohort. Lines are in standard units."""
    finding, own = sample.codebook.findings[column], sample.states.of(column)
    shares, segments, scores = sample.shares[own], sample.segments[own], sample.scores[own]
    count = int((segments >= 0).sum())
    if sample.unordered[column]:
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

    def unit(values: Floats, least: float = 1e-9) -> Floats:
        return values / max(float(np.sqrt(shares @ values**2)), least)

    if isinstance(finding, Measurement) and finding.knots:
        plain, symmetric = _scales(np.array(finding.knots), shares[:count], scores[:count])
        line = unit(centred(symmetric))
        other = unit(centred(plain))
        lines = [line] if shares @ (line * other) > _ALIKE else [line, other]
        yield from ((Family.LINE, each / np.sqrt(len(lines))) for each in lines)
        places = line[:count].clip(-_SPAN, _SPAN)
    else:
        line = centred(np.arange(count, dtype=float))
        yield Family.LINE, unit(line, (count - 1) / 3)  # a rare grade is not put far out
        line, places = unit(line), 2 * _SPAN * ((np.arange(count) + 0.5) / count - 0.5)
    waves = [np.cos(k * np.pi * (places / _SPAN + 1) / 2) * 2 * (2 / k) ** 1.5 for k in _WAVES]
    for curve in map(centred, [0.7 * places**2, *waves][: count - 2]):
        yield Family.CURVE, curve - line * (shares @ (curve * line))


def _scales(knots: Floats, shares: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The knots' values, and the shifted logarithm of them that is nearest to normal.

    Unlike ranks, both are smooth in the value.
    """
    ranks, plain = ndtr(scores), knots / np.abs(knots).max()
    plain = _compressed(plain, ranks)
    trials = np.vstack(
        [plain, np.log(plain - plain[0] + _SHIFTS), -np.log(plain[-1] - plain + _SHIFTS)]
    )
    trials -= (trials @ shares / shares.sum())[:, None]
    correlations = trials @ (shares * scores) / np.sqrt(trials**2 @ shares)
    return plain, _compressed(trials[correlations.argmax()], ranks)


def _compressed(values: Floats, ranks: Floats) -> Floats:
    """In robust standard units, which beyond three grow only by their logarithm.

    So risk goes on into the tails, and a mistyped value has little leverage.
    """
    low, high = np.interp([0.05, 0.95], ranks, values)
    standard = (values - (low + high) / 2) / max((high - low) / 3.3, 1e-9 * np.ptp(values))
    inner = standard.clip(-3, 3)
    compressed: Floats = inner + 2 * np.sign(inner) * np.tanh(
        np.log1p(np.abs(standard - inner)) / 2
    )
    return compressed

"""The risk score's features, and the prior on their coefficients.

    score(y) = intercept(y) + sum_j (w + w_j) log LR_j(y) + sum_m beta(m, y) basis_m(x)

LR_j is finding j's cross-fitted likelihood ratio. A basis function is a line, a step or a curve in
one finding, or a product of two. Between knots it is linear.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from priora.codebook import Measurement
from priora.model.regression import FeatureMap
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.logistic import NormalPrior
from priora_trainer.learning.default.training_set import TrainingSet

type Pair = tuple[int, int]

# A fit's time is quadratic in its coefficients, so a wide table's weakest findings only share w.
_MAX_LINEAR, _MAX_COEFFICIENTS, _MAX_IN_PAIR = 240, 300, 64
_ALWAYS_OWN, _MIN_RELEVANCE = 64, 0.05  # past the strongest, likely noise gets no terms of its own
_PATIENTS_PER_COEFFICIENT = 1.5  # below which curves are left out
_MIN_GAPS = 5  # unknown values, for a finding to get a missing indicator

_WEIGHT_DEVIATION = 0.25  # the prior's, for w, which naive Bayes would fix at 1
_SPAN, _WAVES = 3.0, (3, 4, 5)  # cosines of this many half periods within 3 standard deviations
_SHIFTS = np.array([0.03, 0.1, 0.3, 1.0, 3.0])[:, None]  # the grid for log(x - min + shift)
_COLLINEAR = 0.98  # the correlation of x and log x above which one line is enough


class TermKind(IntEnum):
    """Terms of one kind share a prior scale. That of `FIXED` is not fitted."""

    FIXED = 0
    WEIGHT = 1
    LINE = 2
    STEP = 3
    CURVE = 4
    PAIR = 5


_DEVIATIONS = {TermKind.WEIGHT: 0.15, TermKind.LINE: 0.25, TermKind.CURVE: 0.06, TermKind.STEP: 2.0}
"""Prior standard deviations in log odds, for ten relevant findings. Chosen by cross-validation on
26 public cohorts, where halving or doubling one moves the mean log loss by under 0.001."""

_IN_PAIRS = {TermKind.LINE: 0.5, TermKind.STEP: 1.0, TermKind.CURVE: 0.15}
"""An interaction's prior standard deviation is the product of two of these."""


class BasisFunction(NamedTuple):
    """Values over one finding's states."""

    column: int
    kind: TermKind
    values: Floats


class Feature(NamedTuple):
    """The product of some functions, and the prior on its coefficient."""

    factors: Sequence[BasisFunction]
    deviation: float
    kind: TermKind


def risk_terms(data: TrainingSet, pairs: Iterable[Pair]) -> tuple[FeatureMap, NormalPrior]:
    """Each finding's terms, strongest first up to the limits, and then the interactions'."""
    relevance, others = data.tables.relevance, len(data.base_rate) - 1
    effective = max(relevance.sum(), min(len(relevance), 10), 1)
    # The relevant findings share a fixed total of prior variance.
    scales = np.sqrt(10 * np.maximum(relevance, 1e-6) ** 0.85 / effective)
    ranked = enumerate(data.strongest[: _MAX_LINEAR // (others + 2) + 1].tolist())
    weighted = [c for rank, c in ranked if rank < _ALWAYS_OWN or relevance[c] > _MIN_RELEVANCE]
    gaps = len(data) - data.known.sum(axis=0)
    plain, curved = [], []
    for column in weighted:
        own = [
            Feature([f], _DEVIATIONS[f.kind] * (f.kind is TermKind.STEP or scales[column]), f.kind)
            for f in basis_functions(data, column)
        ]
        if gaps[column] >= _MIN_GAPS:
            # A missing indicator, so that missingness does not bias the other terms.
            known = BasisFunction(column, TermKind.FIXED, np.ones(data.states.sizes[column]))
            own.append(Feature([known], 0.5, TermKind.FIXED))
        plain.append([each for each in own if each.kind is not TermKind.CURVE])
        curved.append([each for each in own if each.kind is TermKind.CURVE])
    features: list[Feature] = []
    affordable = min(data.weights.sum() / _PATIENTS_PER_COEFFICIENT, _MAX_COEFFICIENTS)
    for by_finding, room in (plain, _MAX_COEFFICIENTS), (curved, affordable):
        for own in by_finding:
            if len(weighted) + (len(features) + len(own)) * others < room:
                features += own
    features += [each for pair in pairs for each in _products(data, pair)]
    return _assemble(
        weighted, _DEVIATIONS[TermKind.WEIGHT] * scales[weighted], _prior_weight(data), features
    )


def pair_terms(data: TrainingSet, pair: Pair) -> tuple[FeatureMap, NormalPrior]:
    """One interaction's terms alone."""
    return _assemble([], np.empty(0), 0.0, _products(data, pair))


def _prior_weight(data: TrainingSet) -> float:
    """The prior mean of w: 1 for independent findings, and 1 / k for k copies of one.

    It is sum(var(log LR_j)) / var(sum(log LR_j)) within the classes, on at most 2,000 rows.
    """
    rows = slice(None, None, len(data) // 2000 + 1)
    ratios, labels = data.held_out_ratios[rows], data.labels[rows]
    spread = np.empty_like(ratios)
    for label in np.unique(labels).tolist():
        own = ratios[labels == label]
        spread[labels == label] = own - own.mean(axis=0)
    spread -= (spread @ data.base_rate)[:, :, None]
    apart, together = np.einsum("rfk,rfk->rk", spread, spread), np.einsum("rfk->rk", spread) ** 2
    variances = np.array([apart, together]).mean(axis=1) @ data.base_rate + 0.01  # never 0 / 0
    return min(float(variances[0] / variances[1]), 1)


def _products(data: TrainingSet, pair: Pair) -> list[Feature]:
    products = [
        Feature([one, other], _IN_PAIRS[one.kind] * _IN_PAIRS[other.kind], TermKind.PAIR)
        for one, other in product(*(_in_pair(data, column) for column in pair))
    ]
    products.sort(key=lambda feature: -feature.deviation)
    return products[: _MAX_IN_PAIR // (len(data.base_rate) - 1) + 1]


def _in_pair(data: TrainingSet, column: int) -> list[BasisFunction]:
    """A finding's basis functions, and its main effect, which a partner may scale."""
    functions, effect = basis_functions(data, column), data.leading_ratio(column)
    spread = np.sqrt(data.shares[data.states.of(column)] @ effect**2)
    if len(effect) > 2 and data.tables.relevance[column] > 0.5 and spread > 1e-6:
        functions.insert(0, BasisFunction(column, TermKind.LINE, effect / spread))
    return functions


def _assemble(
    weighted: list[int], spreads: Floats, mean_weight: float, features: list[Feature]
) -> tuple[FeatureMap, NormalPrior]:
    """`spreads` are the prior standard deviations of the w_j, and `mean_weight` the mean of w."""
    # The first is the intercept, with a vague prior.
    factors, deviations, kinds = zip(Feature([], 3.0, TermKind.FIXED), *features, strict=True)
    distinct = {(f.column, f.values.tobytes()): f for own in factors for f in own}
    functions, rows = distinct.values(), {key: row for row, key in enumerate(distinct)}
    numbers = [[rows[f.column, f.values.tobytes()] for f in own] for own in factors]
    terms = FeatureMap(
        np.array(weighted, np.intp),
        padded([function.values for function in functions]),
        np.array([function.column for function in functions], np.intp),
        np.array([[*own, -1, -1][:2] for own in numbers], np.intp),
    )
    prior = NormalPrior(
        np.array([mean_weight, *[0.0] * (len(weighted) + len(factors))]),
        np.array([_WEIGHT_DEVIATION, *spreads, *deviations]),
        np.array([TermKind.FIXED, *[TermKind.WEIGHT] * len(weighted), *kinds], np.intp),
    )
    return terms, prior


def padded(functions: Sequence[Floats]) -> Floats:
    basis = np.zeros((len(functions), max(map(len, functions), default=1)))
    for row, function in zip(basis, functions, strict=True):
        row[: len(function)] = function
    return basis


def basis_functions(data: TrainingSet, column: int) -> list[BasisFunction]:
    return [BasisFunction(column, *each) for each in _functions(data, column)]


def _functions(data: TrainingSet, column: int) -> Iterable[tuple[TermKind, Floats]]:
    """Each is centred on the cohort. Lines have unit variance."""
    finding, own = data.codebook.findings[column], data.states.of(column)
    shares, segments, scores = data.shares[own], data.segments[own], data.scores[own]
    count = int((segments >= 0).sum())
    if data.unordered[column]:
        yield from ((TermKind.CURVE, indicator) for indicator in np.eye(count) - shares[:, None])
        return
    for segment in np.unique(segments[segments != 0]).tolist():
        step = (segments >= segment if segment > 0 else segments < 0).astype(float)
        yield TermKind.STEP, step - shares @ step
    if count < 2:
        return

    def centred(values: Floats) -> Floats:
        """From values for the scale's states. A blank gets 0."""
        mean = shares[:count] @ values / shares[:count].sum()
        return np.append(values - mean, np.zeros(len(shares) - count))

    def unit(values: Floats, least: float = 1e-9) -> Floats:
        return values / max(float(np.sqrt(shares @ values**2)), least)

    if isinstance(finding, Measurement) and finding.knots:
        plain, symmetric = _transforms(np.array(finding.knots), shares[:count], scores[:count])
        line = unit(centred(symmetric))
        other = unit(centred(plain))
        lines = [line] if shares @ (line * other) > _COLLINEAR else [line, other]
        yield from ((TermKind.LINE, each / np.sqrt(len(lines))) for each in lines)
        places = line[:count].clip(-_SPAN, _SPAN)
    else:
        line = centred(np.arange(count, dtype=float))
        yield TermKind.LINE, unit(line, (count - 1) / 3)  # limits a rare grade's leverage
        line, places = unit(line), 2 * _SPAN * ((np.arange(count) + 0.5) / count - 0.5)
    # Amplitudes fall with frequency, as a smoothness prior.
    waves = [np.cos(k * np.pi * (places / _SPAN + 1) / 2) * 2 * (2 / k) ** 1.5 for k in _WAVES]
    for curve in map(centred, [0.7 * places**2, *waves][: count - 2]):
        yield TermKind.CURVE, curve - line * (shares @ (curve * line))


def _transforms(knots: Floats, shares: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The knots' values, and their shifted logarithm that is closest to normal, both winsorized.

    Unlike ranks, both are smooth in the value.
    """
    ranks, plain = ndtr(scores), knots / np.abs(knots).max()
    plain = _winsorize(plain, ranks)
    trials = np.vstack(
        [plain, np.log(plain - plain[0] + _SHIFTS), -np.log(plain[-1] - plain + _SHIFTS)]
    )
    trials -= (trials @ shares / shares.sum())[:, None]
    correlations = trials @ (shares * scores) / np.sqrt(trials**2 @ shares)
    return plain, _winsorize(trials[correlations.argmax()], ranks)


def _winsorize(values: Floats, ranks: Floats) -> Floats:
    """Robust z-scores, softly winsorized: beyond 3 they rise ever more slowly towards 5.

    So risk keeps rising in the tails, but a mistyped value has little leverage.
    """
    low, high = np.interp([0.05, 0.95], ranks, values)  # 3.3 standard deviations apart, if normal
    standard = (values - (low + high) / 2) / max((high - low) / 3.3, 1e-9 * np.ptp(values))
    inner = standard.clip(-3, 3)
    return np.asarray(inner + 2 * np.sign(inner) * np.tanh(np.log1p(np.abs(standard - inner)) / 2))

"""Finds the pairs of findings that say more together than the sum of what each says."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri, ndtr

from priora.engine.mixture import MOST_ARCS
from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.regression import Problem
from priora_trainer.learning.default.sample import TrainingSet, padded
from priora_trainer.learning.default.terms import Family, Function, Pair, functions_of, pair_terms

_FALSE_ALARM = 0.02
"""The chance that any pair is tried, in a cohort that has no interaction."""

_PRICE = 2.0
"""The held-out log likelihood that an arc must gain."""

_FOLDS = 5
_MOST_ROWS, _MOST_CLASSES, _MOST_FUNCTIONS = 20_000, 6, 200
_MOST_PRODUCTS = 1e10
"""Rows times pairs times classes. Past that, or past one finding for each row, the weakest findings
of a wide table are not paired."""

_MOST_ENTRIES = 1 << 13
"""Of a pair's table, for each subtype."""


def find_interactions(sample: TrainingSet, logs: Floats) -> dict[Pair, float]:
    """Pairs that form a forest, each with its `support`. `logs` are those of the additive fit.

    A score test proposes pairs. Each is kept if it predicts held-out rows better, beside those
    kept before it.
    """
    rows = np.random.default_rng(0).permutation(len(sample))[:_MOST_ROWS]
    logs, labels, folds = logs[:, rows], sample.labels[rows], sample.folds[rows] % _FOLDS
    found: dict[Pair, float] = {}
    trees, refused = np.arange(len(sample.active)), 0
    for pair in _proposals(sample, rows, logs):
        if len(found) == MOST_ARCS or refused > len(found) + 2:
            break
        if trees[pair[0]] == trees[pair[1]]:
            continue
        terms, prior = pair_terms(sample, pair)
        functions = sample.values_of(terms.basis, terms.owners)[rows]
        design = terms.design(np.zeros((len(rows), 1, len(logs))), functions)
        problem = Problem(design, logs, labels, sample.weights[rows])
        fit, held_out = problem.solve(prior), np.empty_like(logs)
        for fold in np.unique(folds).tolist():
            inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            refit = problem.take(inside).newton(fit.mean, fit.precision, fit.coefficients)
            held_out[:, outside] = problem.take(outside).logs(refit.coefficients)
        gains = (held_out - logs)[labels, np.arange(len(rows))]
        [strength] = support(gains[:, None], problem.weights).tolist()
        if strength < ndtr(1):
            refused += 1
            continue
        found[pair], logs = strength, fit.logs
        trees[trees == trees[pair[0]]] = trees[pair[1]]
    return found


def support(gains: Floats, weights: Floats) -> Floats:
    """The share of resampled cohorts in which each column of held-out gains, by row, would add up
    to more than an arc's price. The sum over a resample is taken to be normal."""
    total = weights @ gains
    error = np.sqrt(weights @ (gains - total / weights.sum()) ** 2)
    shares: Floats = ndtr((total - _PRICE) / (error + 1e-12))
    return shares


def responses(sample: TrainingSet, logs: Floats, pairs: list[Pair]) -> dict[int, Floats]:
    """For each finding in a pair, the residuals times its partner's score.

    Their mean along the finding is the partner's slope there, which jumps at a threshold that only
    the pair has.
    """
    residuals = _residuals(sample.labels, logs)[0].T
    found: dict[int, list[Floats]] = {}
    for column, partner in (*pairs, *(pair[::-1] for pair in pairs)):
        found.setdefault(column, []).append(residuals * sample.positions[:, [partner]])
    return {column: np.hstack(parts) for column, parts in found.items()}


def _residuals(labels: Indices, logs: Floats) -> tuple[Floats, Floats]:
    """Those of the commonest classes, by rows, and their variances as the model has them."""
    common = np.argsort(-np.bincount(labels, minlength=len(logs)), kind="stable")
    classes = common[: 1 if len(logs) == 2 else _MOST_CLASSES]
    chances = np.exp(logs[classes])
    return (labels == classes[:, None]) - chances, chances * (1 - chances)


def _proposals(sample: TrainingSet, rows: Indices, logs: Floats) -> Iterator[Pair]:
    """Pairs with a product that passes a Bonferroni-corrected score test, the best first."""
    (residuals, variances), weights = _residuals(sample.labels[rows], logs), sample.weights[rows]
    room = min(int(np.sqrt(_MOST_PRODUCTS / residuals.size)), len(rows))
    findings, sizes = sample.codebook.findings, sample.states.sizes
    free = [c for c in sample.strongest.tolist() if sizes[c] > 1 and not findings[c].monotone][
        :room
    ]
    if len(free) < 2:
        return
    extra: list[Function] = []
    for column in free:
        if len(free) + len(extra) >= min(_MOST_FUNCTIONS, len(rows) / 10):
            break
        own = functions_of(sample, column)
        bends = [function for function in own if function.family is not Family.LINE]
        # Of a scale's curves only the first, a bowl, is tried. A category has only indicators.
        extra += (
            bends[: sum(f.family is Family.STEP for f in own) + 1] if len(bends) < len(own) else own
        )
    owners = np.array([function.column for function in extra], np.intp)
    values = sample.values_of(padded([function.values for function in extra]), owners)
    values = np.hstack([sample.positions[rows][:, free], values[rows]]).astype(np.float32)
    owners, squares = np.concatenate([free, owners]), values**2

    statistics = np.zeros((len(owners), len(owners)), np.float32)
    for residual, variance in zip(residuals, variances, strict=True):
        # Either variance alone is far too small somewhere: where cases are absent, or unexpected.
        roots = squares * np.sqrt(weights * (residual**2 + variance) / 2, dtype=np.float32)[:, None]
        scores = values.T @ (values * (weights * residual).astype(np.float32)[:, None])
        np.maximum(statistics, scores**2 / (roots.T @ roots + 1e-9), out=statistics)
    tests = len(residuals) * len(owners) * (len(owners) - 1) / 2
    passed = np.argwhere(statistics > chdtri(1, _FALSE_ALARM / tests))
    ranked = owners[passed[np.argsort(-statistics[*passed.T], kind="stable")]].tolist()
    for one, other in dict.fromkeys(tuple(sorted(pair, key=free.index)) for pair in ranked):
        if one != other and sizes[one] * sizes[other] * len(logs) <= _MOST_ENTRIES:
            yield one, other

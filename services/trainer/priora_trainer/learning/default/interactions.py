"""Forward selection of pairwise interactions, by a score test and then cross-validation."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri, ndtr

from priora.engine.mixture import MAX_ARCS
from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.logistic import LogisticProblem
from priora_trainer.learning.default.terms import (
    BasisFunction,
    Pair,
    TermKind,
    basis_functions,
    padded,
    pair_terms,
)
from priora_trainer.learning.default.training_set import TrainingSet

_ALPHA = 0.02  # the family-wise error rate of the score tests
_MIN_GAIN = 2.0  # in held-out log likelihood: missed arcs against false ones
_FOLDS = 5

# These bound time and memory. Past them, rows are sampled and the weakest findings are not paired.
_MAX_ROWS, _MAX_CLASSES, _MAX_FUNCTIONS = 20_000, 6, 200
_MAX_PRODUCTS = 1e10  # rows times pairs times classes
_MAX_ENTRIES = 1 << 13  # of a pair's table, for each subtype


def find_pairs(data: TrainingSet, logs: Floats) -> dict[Pair, float]:
    """Pairs that form a forest, each with its `gain_strength`.

    `logs` are the additive fit's log probabilities. A pair is kept if, given those kept before it,
    its held-out gain exceeds `_MIN_GAIN` by one standard error.
    """
    rows = np.random.default_rng(0).permutation(len(data))[:_MAX_ROWS]
    logs, labels, folds = logs[:, rows], data.labels[rows], data.folds[rows] % _FOLDS
    found: dict[Pair, float] = {}
    trees, refused = np.arange(len(data.active)), 0
    for pair in _proposals(data, rows, logs):
        if len(found) == MAX_ARCS or refused > len(found) + 2:  # later proposals are weaker
            break
        if trees[pair[0]] == trees[pair[1]]:
            continue
        terms, prior = pair_terms(data, pair)
        functions = data.values_of(terms.basis, terms.owners)[rows]
        design = terms.design(np.zeros((len(rows), 1, len(logs))), functions)
        problem = LogisticProblem(design, logs, labels, data.weights[rows])
        fit, held_out = problem.solve(prior), np.empty_like(logs)
        for fold in np.unique(folds).tolist():
            inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            refit = problem.take(inside).newton(fit.mean, fit.precision, fit.coefficients)
            held_out[:, outside] = problem.take(outside).logs(refit.coefficients)
        gains = (held_out - logs)[labels, np.arange(len(rows))]
        [strength] = gain_strength(gains[:, None], problem.weights).tolist()
        if strength < ndtr(1):
            refused += 1
            continue
        found[pair], logs = strength, fit.logs
        trees[trees == trees[pair[0]]] = trees[pair[1]]
    return found


def gain_strength(gains: Floats, weights: Floats) -> Floats:
    """For each column of held-out gains by row, the bootstrap probability that its sum exceeds
    `_MIN_GAIN`, by the normal approximation."""
    total = weights @ gains
    error = np.sqrt(weights @ (gains - total / weights.sum()) ** 2)
    shares: Floats = ndtr((total - _MIN_GAIN) / (error + 1e-12))
    return shares


def pair_responses(data: TrainingSet, logs: Floats, pairs: list[Pair]) -> dict[int, Floats]:
    """For each finding in a pair, the residuals times its partner's score.

    Their local mean estimates the partner's slope, which jumps at a threshold of the interaction.
    """
    residuals = _residuals(data.labels, logs)[0].T
    found: dict[int, list[Floats]] = {}
    for column, partner in (*pairs, *(pair[::-1] for pair in pairs)):
        found.setdefault(column, []).append(residuals * data.positions[:, [partner]])
    return {column: np.hstack(parts) for column, parts in found.items()}


def _residuals(labels: Indices, logs: Floats) -> tuple[Floats, Floats]:
    """The commonest classes' residuals y - p and variances p(1 - p), classes by rows."""
    common = np.argsort(-np.bincount(labels, minlength=len(logs)), kind="stable")
    classes = common[: 1 if len(logs) == 2 else _MAX_CLASSES]
    fitted = np.exp(logs[classes])
    return (labels == classes[:, None]) - fitted, fitted * (1 - fitted)


def _proposals(data: TrainingSet, rows: Indices, logs: Floats) -> Iterator[Pair]:
    """Pairs with a product that passes a Bonferroni-corrected score test, the best first."""
    (residuals, variances), weights = _residuals(data.labels[rows], logs), data.weights[rows]
    room = min(int(np.sqrt(_MAX_PRODUCTS / residuals.size)), len(rows))
    findings, sizes = data.codebook.findings, data.states.sizes
    free = [c for c in data.strongest.tolist() if sizes[c] > 1 and not findings[c].monotone]
    free = free[:room]
    if len(free) < 2:
        return
    extra: list[BasisFunction] = []
    for column in free:
        if len(free) + len(extra) >= min(_MAX_FUNCTIONS, len(rows) / 10):
            break
        own = basis_functions(data, column)
        nonlinear = [function for function in own if function.kind is not TermKind.LINE]
        # Of a scale's curves only the quadratic is tried. A nominal finding has only indicators.
        steps = sum(function.kind is TermKind.STEP for function in own)
        extra += nonlinear[: steps + 1] if len(nonlinear) < len(own) else own
    owners = np.array([function.column for function in extra], np.intp)
    values = data.values_of(padded([function.values for function in extra]), owners)
    values = np.hstack([data.positions[rows][:, free], values[rows]]).astype(np.float32)
    owners, squares = np.concatenate([free, owners]), values**2

    statistics = np.zeros((len(owners), len(owners)), np.float32)
    for residual, variance in zip(residuals, variances, strict=True):
        # The empirical variance is too small without cases, and the model's with unexpected ones.
        roots = squares * np.sqrt(weights * (residual**2 + variance) / 2, dtype=np.float32)[:, None]
        scores = values.T @ (values * (weights * residual).astype(np.float32)[:, None])
        np.maximum(statistics, scores**2 / (roots.T @ roots + 1e-9), out=statistics)
    tests = len(residuals) * len(owners) * (len(owners) - 1) / 2
    passed = np.argwhere(statistics > chdtri(1, _ALPHA / tests))
    ranked = owners[passed[np.argsort(-statistics[*passed.T], kind="stable")]].tolist()
    for one, other in dict.fromkeys(tuple(sorted(pair, key=free.index)) for pair in ranked):
        if one != other and sizes[one] * sizes[other] * len(logs) <= _MAX_ENTRIES:
            yield one, other

"""C4.5's pruning, which judges a leaf by an upper confidence limit on its errors."""

import math

import numpy as np

from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Labels as Integers
from priora.baselines.j48.tree import LEAF, divide, tally, total
from priora.numerics.kernels import kernel, lean_kernel

_SIMPLER = 0.1
"""The errors that a smaller tree may cost and still be preferred."""


@kernel
def prune(
    feature: Integers,
    first: Integers,
    threshold: Matrix,
    counts: Matrix,
    columns: Matrix,
    states: Integers,
    labels: Integers,
    confidence: float,
    deviate: float,
) -> None:
    """From the leaves up, replaces a subtree by a leaf or by its largest branch, if no worse.

    Fills `counts`, nodes by classes. A node is visited on the way down and again when its
    children are `done`. A raised branch meets new cases, so it is pruned afresh.
    """
    errors, scratch = np.zeros(len(feature)), np.zeros(counts.shape[1])
    pending = [(0, np.arange(len(labels)), np.ones(len(labels)), False)]
    while pending:
        node, rows, weights, done = pending.pop()
        tested = feature[node]
        if not done:
            size, wrong = tally(labels, rows, weights, counts[node])
            errors[node] = pessimistic_errors(size, wrong, confidence, deviate)
            if tested != LEAF:
                pending.append((node, rows, weights, True))
                parts = divide(columns[tested], states[tested], threshold[node], rows, weights)
                for branch, (its_rows, its_weights) in enumerate(parts):
                    pending.append((first[node] + branch, its_rows, its_weights, False))
            continue

        as_tree, largest = 0.0, first[node]
        for child in range(first[node], first[node] + (states[tested] or 2)):
            as_tree += errors[child]
            if total(counts[child]) >= total(counts[largest]) - 1e-6:
                largest = child
        as_branch = _errors_if_raised(
            feature, first, threshold, columns, states, labels, (largest, rows, weights),
            scratch, confidence, deviate,
        )  # fmt: skip
        if errors[node] <= min(as_tree, as_branch) + _SIMPLER:
            feature[node] = LEAF
        elif as_branch <= as_tree + _SIMPLER:
            feature[node], threshold[node] = feature[largest], threshold[largest]
            first[node] = first[largest]
            pending.append((node, rows, weights, False))
        else:
            errors[node] = as_tree


@kernel
def _errors_if_raised(
    feature: Integers,
    first: Integers,
    threshold: Matrix,
    columns: Matrix,
    states: Integers,
    labels: Integers,
    start: tuple[int, Integers, Matrix],
    scratch: Matrix,
    confidence: float,
    deviate: float,
) -> float:
    """A subtree's pessimistic errors on other cases; `start` is its node, rows and weights."""
    errors, pending = 0.0, [start]
    while pending:
        node, rows, weights = pending.pop()
        tested = feature[node]
        if tested == LEAF:
            size, wrong = tally(labels, rows, weights, scratch)
            errors += pessimistic_errors(size, wrong, confidence, deviate)
        elif len(rows):
            parts = divide(columns[tested], states[tested], threshold[node], rows, weights)
            for branch, (its_rows, its_weights) in enumerate(parts):
                pending.append((first[node] + branch, its_rows, its_weights))
    return errors


@lean_kernel
def pessimistic_errors(size: float, wrong: float, confidence: float, deviate: float) -> float:
    """The upper limit on a leaf's errors; `deviate` is the normal quantile of 1 - `confidence`.

    It is exact for no errors, Wilson's limit with a continuity correction from one error up,
    and a straight line between.
    """
    if size <= 0:
        return 0.0
    seen, square = max(wrong, 1.0) + 0.5, deviate * deviate
    limit = max(size, 1.0)
    if seen < size:
        margin = deviate * math.sqrt(seen * (1 - seen / size) + square / 4)
        limit = size * (seen + square / 2 + margin) / (size + square)
    if wrong >= 1:
        return limit
    return (1 - wrong) * size * (1 - math.exp(math.log(confidence) / size)) + wrong * limit

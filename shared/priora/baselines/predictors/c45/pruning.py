"""C4.5's error-based pruning, which estimates a leaf's errors by an upper confidence limit."""

import math

import numpy as np

from priora.baselines.predictors.c45.tree import LEAF, TOLERANCE, count_classes, partition, total
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

_PRUNING_SLACK = 0.1
"""The extra errors that a smaller tree may make and still be preferred, as in C4.5."""


@kernel
def prune(
    feature: Indices,
    first: Indices,
    threshold: Floats,
    counts: Floats,
    columns: Floats,
    states: Indices,
    labels: Indices,
    confidence: float,
    deviate: float,
) -> None:
    """Bottom-up subtree replacement and subtree raising, wherever the estimate is no worse.

    Fills `counts`, nodes by classes. A node is visited on the way down and again when its
    children are `done`. A raised branch receives new cases, so it is pruned again.
    """
    errors, scratch = np.zeros(len(feature)), np.zeros(counts.shape[1])

    def errors_if_raised(root: int, cases: Indices, case_weights: Floats) -> float:
        """A subtree's pessimistic errors on its parent's cases."""
        estimate, unvisited = 0.0, [(root, cases, case_weights)]
        while unvisited:
            node, rows, weights = unvisited.pop()
            tested = feature[node]
            if tested == LEAF:
                size, wrong = count_classes(labels, rows, weights, scratch)
                estimate += pessimistic_errors(size, wrong, confidence, deviate)
            elif len(rows):
                parts = partition(columns[tested], states[tested], threshold[node], rows, weights)
                for branch, (sub_rows, sub_weights) in enumerate(parts):
                    unvisited.append((first[node] + branch, sub_rows, sub_weights))
        return estimate

    pending = [(0, np.arange(len(labels)), np.ones(len(labels)), False)]
    while pending:
        node, rows, weights, done = pending.pop()
        tested = feature[node]
        if not done:
            size, wrong = count_classes(labels, rows, weights, counts[node])
            errors[node] = pessimistic_errors(size, wrong, confidence, deviate)
            if tested != LEAF:
                pending.append((node, rows, weights, True))
                parts = partition(columns[tested], states[tested], threshold[node], rows, weights)
                for branch, (sub_rows, sub_weights) in enumerate(parts):
                    pending.append((first[node] + branch, sub_rows, sub_weights, False))
            continue

        as_tree, largest = 0.0, first[node]
        for child in range(first[node], first[node] + (states[tested] or 2)):
            as_tree += errors[child]
            if total(counts[child]) >= total(counts[largest]) - TOLERANCE:
                largest = child
        as_branch = errors_if_raised(largest, rows, weights)
        if errors[node] <= min(as_tree, as_branch) + _PRUNING_SLACK:
            feature[node] = LEAF
        elif as_branch <= as_tree + _PRUNING_SLACK:
            feature[node], threshold[node] = feature[largest], threshold[largest]
            first[node] = first[largest]
            pending.append((node, rows, weights, False))
        else:
            errors[node] = as_tree


@kernel(refcount=False)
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

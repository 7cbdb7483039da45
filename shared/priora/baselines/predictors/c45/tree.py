"""A C4.5 tree as arrays, and how rows pass through it.

Node 0 is the root. A node tests its `feature`, unless that is `LEAF`, and its children are
consecutive from `first`: one for each state of a category, or two for a measurement, of which
the first takes values up to the `threshold`. `columns` is features by rows.

The cases at a node are `rows` with `weights`. A case whose value is unknown goes down every
branch as a fractional case, in proportion to the branch's weight of known cases.
"""

import math

import numpy as np

from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

LEAF = -1

TOLERANCE = 1e-6
"""Weights or gains this close count as equal, as in WEKA, so that rounding cannot break a tie."""


@kernel(refcount=False)
def branch_of(value: float, states: int, threshold: float) -> int:
    """The branch that a value takes, or -1 if it is unknown."""
    if math.isnan(value):
        return -1
    return int(value) if states else int(value > threshold)


@kernel
def partition(
    column: Floats, states: int, threshold: float, rows: Indices, weights: Floats
) -> list[tuple[Indices, Floats]]:
    """The cases of each branch, in their original order."""
    branches = states if states else 2
    sizes, shares = np.zeros(branches + 1, np.intp), np.zeros(branches + 1)  # the last is unknown
    taken = np.empty(len(rows), np.intp)
    for case in range(len(rows)):
        taken[case] = branch = branch_of(column[rows[case]], states, threshold)
        sizes[branch] += 1
        shares[branch] += weights[case]
    known = total(shares[:branches])
    parts = []
    for branch in range(branches):
        share = shares[branch] / known if known else 1 / branches
        size = sizes[branch] + (sizes[-1] if share else 0)
        sub_rows, sub_weights, filled = np.empty(size, np.intp), np.empty(size), 0
        for case in range(len(rows) if size else 0):
            if taken[case] == branch or taken[case] < 0:
                sub_rows[filled] = rows[case]
                sub_weights[filled] = weights[case] * (share if taken[case] < 0 else 1)
                filled += 1
        parts.append((sub_rows, sub_weights))
    return parts


@kernel(refcount=False)
def count_classes(
    labels: Indices, rows: Indices, weights: Floats, counts: Floats
) -> tuple[float, float]:
    """Fills `counts`, and returns the total weight and the weight outside the majority class."""
    for label in range(len(counts)):
        counts[label] = 0
    for case in range(len(rows)):
        counts[labels[rows[case]]] += weights[case]
    majority = 0.0
    for count in counts:
        majority = max(majority, count)
    return total(counts), total(counts) - majority


@kernel(refcount=False)
def total(numbers: Floats) -> float:
    """`numbers.sum()`, which takes numba far longer to compile."""
    result = 0.0
    for number in numbers:
        result += number
    return result


@kernel
def compact(
    feature: Indices,
    first: Indices,
    threshold: Floats,
    counts: Floats,
    states: Indices,
    pseudo_rows: float,
) -> tuple[Indices, Indices, Floats, Floats, Floats]:
    """The tree that `classify` takes, without the nodes that pruning made unreachable.

    A node's class `shares` come from its `counts`, with `pseudo_rows` shared equally among the
    classes. A branch with no training cases takes its parent's.
    """
    kept, sources, firsts = [0], [0], [1]
    for node in kept:  # grows as it goes
        for branch in range(0 if feature[node] == LEAF else states[feature[node]] or 2):
            kept.append(first[node] + branch)
            sources.append(kept[-1] if total(counts[kept[-1]]) else node)
        firsts.append(len(kept))
    nodes, classes = len(kept), counts.shape[1]
    features, starts = np.zeros(nodes, np.intp), np.zeros(nodes, np.intp)
    thresholds, rows, shares = np.zeros(nodes), np.zeros(nodes), np.zeros((nodes, classes))
    for at, node in enumerate(kept):
        features[at], thresholds[at], rows[at] = feature[node], threshold[node], total(counts[node])
        starts[at], source = firsts[at], counts[sources[at]]
        size = total(source) + pseudo_rows
        for label in range(classes):
            shares[at, label] = (source[label] + pseudo_rows / classes) / size
    return features, starts, thresholds, rows, shares


@kernel
def classify(
    feature: Indices,
    first: Indices,
    threshold: Floats,
    rows: Floats,
    shares: Floats,
    states: Indices,
    records: Floats,
    probabilities: Floats,
) -> None:
    """Adds up the class `shares` of the leaves that each record reaches.

    `rows` is the weight of training cases at each node.
    """
    for record in range(len(records)):
        pending = [(0, 1.0)]
        while pending:
            node, weight = pending.pop()
            tested = feature[node]
            if tested == LEAF:
                for label in range(shares.shape[1]):
                    probabilities[record, label] += weight * shares[node, label]
                continue
            branch = branch_of(records[record, tested], states[tested], threshold[node])
            if branch >= 0:
                pending.append((first[node] + branch, weight))
            else:
                for child in range(first[node], first[node] + (states[tested] or 2)):
                    if rows[child]:
                        pending.append((child, weight * rows[child] / rows[node]))

"""A C4.5 tree as arrays, and how rows pass through it.

Node 0 is the root. A node tests its `feature`, unless that is `LEAF`, and its children are
consecutive from `first`: one for each state of a category, or two for a measurement, of which
the first takes values up to the `threshold`. `columns` is features by rows.

The cases at a node are `rows` with `weights`. A case whose value is unknown goes down every
branch, with its weight divided as the known cases' is.
"""

import math

import numpy as np

from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Labels as Integers
from priora.numerics.kernels import kernel, lean_kernel

LEAF = -1


@lean_kernel
def branch_of(value: float, states: int, threshold: float) -> int:
    """The branch that a value takes, or -1 if it is unknown."""
    if math.isnan(value):
        return -1
    return int(value) if states else int(value > threshold)


@kernel
def divide(
    column: Matrix, states: int, threshold: float, rows: Integers, weights: Matrix
) -> list[tuple[Integers, Matrix]]:
    """The cases of each branch, in the order that they came."""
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
        its_rows, its_weights, filled = np.empty(size, np.intp), np.empty(size), 0
        for case in range(len(rows) if size else 0):
            if taken[case] == branch or taken[case] < 0:
                its_rows[filled] = rows[case]
                its_weights[filled] = weights[case] * (share if taken[case] < 0 else 1)
                filled += 1
        parts.append((its_rows, its_weights))
    return parts


@lean_kernel
def tally(labels: Integers, rows: Integers, weights: Matrix, counts: Matrix) -> tuple[float, float]:
    """Fills `counts` by class; gives the cases' weight, and how much of it a leaf gets wrong."""
    for label in range(len(counts)):
        counts[label] = 0
    for case in range(len(rows)):
        counts[labels[rows[case]]] += weights[case]
    commonest = 0.0
    for count in counts:
        commonest = max(commonest, count)
    return total(counts), total(counts) - commonest


@lean_kernel
def total(numbers: Matrix) -> float:
    """`numbers.sum()`, which takes numba far longer to compile."""
    result = 0.0
    for number in numbers:
        result += number
    return result


@kernel
def compact(
    feature: Integers,
    first: Integers,
    threshold: Matrix,
    counts: Matrix,
    states: Integers,
    extra: float,
) -> tuple[Integers, Integers, Matrix, Matrix, Matrix]:
    """The tree that `classify` takes, without the nodes that pruning cut loose.

    A node answers with its class `counts` and `extra` rows shared equally. A branch that no row
    took answers as its parent does.
    """
    kept, voices, firsts = [0], [0], [1]
    for node in kept:  # grows as it goes
        for branch in range(0 if feature[node] == LEAF else states[feature[node]] or 2):
            kept.append(first[node] + branch)
            voices.append(kept[-1] if total(counts[kept[-1]]) else node)
        firsts.append(len(kept))
    nodes, classes = len(kept), counts.shape[1]
    features, starts = np.zeros(nodes, np.intp), np.zeros(nodes, np.intp)
    thresholds, rows, shares = np.zeros(nodes), np.zeros(nodes), np.zeros((nodes, classes))
    for at, node in enumerate(kept):
        features[at], thresholds[at], rows[at] = feature[node], threshold[node], total(counts[node])
        starts[at], voice = firsts[at], counts[voices[at]]
        for label in range(classes):
            shares[at, label] = (voice[label] + extra / classes) / (total(voice) + extra)
    return features, starts, thresholds, rows, shares


@kernel
def classify(
    feature: Integers,
    first: Integers,
    threshold: Matrix,
    rows: Matrix,
    shares: Matrix,
    states: Integers,
    records: Matrix,
    probabilities: Matrix,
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

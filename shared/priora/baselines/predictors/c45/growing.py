"""Growing a C4.5 tree. `xlogx` is a lookup table of n ln n for whole n."""

import math

import numpy as np

from priora.baselines.predictors.c45.tree import (
    LEAF,
    TOLERANCE,
    branch_of,
    count_classes,
    partition,
    total,
)
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

_MIN_GAP = 1e-5
"""C4.5 does not cut between values this close."""

_EPSILON = 1e-3
"""C4.5's slack in comparing a gain with the average, or a subtree's errors with a leaf's."""

_NATS_PER_BIT = math.log(2)


@kernel
def grow(
    columns: Floats,
    states: Indices,
    labels: Indices,
    classes: int,
    order: Indices,
    leaf: float,
    xlogx: Floats,
) -> tuple[Indices, Indices, Floats]:
    """Each node's feature, first child and threshold.

    `order` has the rows sorted by each measurement, unknowns last. Every node inherits its own
    part of it, so nothing is sorted twice.
    """
    feature, first, threshold, parent, errors = [LEAF], [0], [0.0], [0], [0.0]
    counts, weight_of = np.zeros(classes), np.zeros(len(labels))
    most_branches = 2
    for count in states:
        most_branches = max(most_branches, count)
    work, tests = np.zeros((most_branches, classes)), np.zeros((len(columns), 3))
    gaps = _min_gaps(columns)
    pending = [(0, np.arange(len(labels)), np.ones(len(labels)), order)]
    while pending:
        node, rows, weights, ranked = pending.pop()
        size, errors[node] = count_classes(labels, rows, weights, counts)
        if size < 2 * leaf - TOLERANCE or errors[node] < TOLERANCE:
            continue
        for case in range(len(rows)):
            weight_of[rows[case]] = weights[case]
        best, cut = _best_test(
            columns, states, gaps, labels, rows, ranked, weight_of, size, leaf, xlogx, work, tests
        )
        if best == LEAF:
            continue
        column = columns[best]
        if not states[best]:
            cut = _value_below(cut, column)
        feature[node], first[node], threshold[node] = best, len(feature), cut
        for branch, (sub_rows, sub_weights) in enumerate(
            partition(column, states[best], cut, rows, weights)
        ):
            sub_order = _filter_order(ranked, column, states[best], cut, branch, len(sub_rows))
            pending.append((len(feature), sub_rows, sub_weights, sub_order))
            feature.append(LEAF)
            first.append(0)
            threshold.append(0.0)
            parent.append(node)
            errors.append(0.0)

    below = np.zeros(len(feature))  # a subtree that corrects no training error is collapsed
    for node in range(len(feature) - 1, -1, -1):
        if feature[node] == LEAF or below[node] >= errors[node] - _EPSILON:
            feature[node], below[node] = LEAF, errors[node]
        below[parent[node]] += below[node]
    return np.array(feature), np.array(first), np.array(threshold)


@kernel
def _min_gaps(columns: Floats) -> Floats:
    """`_MIN_GAP` for each column, or 0 if its range is so small that the gap would hide it."""
    gaps = np.zeros(len(columns))
    for feature in range(len(columns)):
        low, high = math.inf, -math.inf
        for value in columns[feature]:
            low, high = value if value < low else low, value if value > high else high
        gaps[feature] = _MIN_GAP if high - low > 10 * _MIN_GAP else 0
    return gaps


@kernel(refcount=False)
def _best_test(
    columns: Floats,
    states: Indices,
    gaps: Floats,
    labels: Indices,
    rows: Indices,
    ranked: Indices,
    weight_of: Floats,
    size: float,
    leaf: float,
    xlogx: Floats,
    work: Floats,
    tests: Floats,
) -> tuple[int, float]:
    """The feature and cut of best gain ratio, among tests of at least average gain.

    As in C4.5, a category with at least 0.3 states per row has an inflated gain, and stays out of
    the average unless all features are such. `work` has space for one test's counts, branches
    by classes, and `tests` for each feature's gain in bits, gain ratio and cut.
    """
    many, any_few = 0.3 * len(labels), False
    for count in states:
        any_few |= count < many
    gains, averaged, measurement = 0.0, 0, 0
    for feature in range(len(columns)):
        column, cut = columns[feature], 0.0
        counts, test = work[: states[feature] or 2], tests[feature]
        test[1] = 0
        for branch in range(len(counts)):
            for label in range(counts.shape[1]):
                counts[branch, label] = 0
        if states[feature]:
            gain = _gain_by_state(column, labels, rows, weight_of, leaf, xlogx, counts)
        else:
            gain, cut = _gain_by_cut(
                column, gaps[feature], labels, ranked[measurement], weight_of, leaf, xlogx, counts
            )
            measurement += 1
        if math.isnan(gain):
            continue
        split_information, unknown = _xlogx(size, xlogx), size
        for branch in range(len(counts)):
            split_information -= _xlogx(total(counts[branch]), xlogx)
            unknown -= total(counts[branch])
        split_information -= _xlogx(unknown, xlogx)
        test[0], test[1], test[2] = gain / size / _NATS_PER_BIT, gain / split_information, cut
        if states[feature] < many or not any_few:
            gains, averaged = gains + test[0], averaged + 1
    best, best_ratio = LEAF, 0.0
    for feature in range(len(columns) if averaged else 0):
        if (
            tests[feature, 0] >= gains / averaged - _EPSILON
            and tests[feature, 1] > best_ratio + TOLERANCE
        ):
            best, best_ratio = feature, tests[feature, 1]
    return best, tests[best, 2]


@kernel(refcount=False)
def _gain_by_state(
    column: Floats,
    labels: Indices,
    rows: Indices,
    weight_of: Floats,
    leaf: float,
    xlogx: Floats,
    counts: Floats,
) -> float:
    """The information gain in nats, summed over known cases, or NaN if the split is not allowed.

    Fills `counts`, branches by classes.
    """
    for row in rows:
        if not math.isnan(column[row]):
            counts[int(column[row]), labels[row]] += weight_of[row]
    gain, known, large = 0.0, 0.0, 0
    for branch in range(len(counts)):
        size = total(counts[branch])
        known, large = known + size, large + (size > leaf - TOLERANCE)
    if large < 2:
        return math.nan
    for branch in range(len(counts)):
        gain -= _total_entropy(counts[branch], xlogx)
    for label in range(counts.shape[1]):
        of_class = 0.0
        for branch in range(len(counts)):
            of_class += counts[branch, label]
        gain -= _xlogx(of_class, xlogx)
    return gain + _xlogx(known, xlogx)


@kernel(refcount=False)
def _gain_by_cut(
    column: Floats,
    gap: float,
    labels: Indices,
    rows: Indices,
    weight_of: Floats,
    leaf: float,
    xlogx: Floats,
    counts: Floats,
) -> tuple[float, float]:
    """The same for the best cut of sorted `rows`, less the MDL correction ln(candidate cuts)."""
    left, right, known = counts[0], counts[1], 0
    while known < len(rows) and not math.isnan(column[rows[known]]):
        right[labels[rows[known]]] += weight_of[rows[known]]
        known += 1
    size, before = total(right), _total_entropy(right, xlogx)
    # C4.5's minimum on each side: a tenth of the cases per class, but from `leaf` to 25.
    least = max(leaf, min(size / len(right) / 10, 25.0)) - TOLERANCE
    passed, best, best_gain, cuts = 0.0, -1, 0.0, 0
    for at in range(known - 1):
        row = rows[at]
        left[labels[row]] += weight_of[row]
        right[labels[row]] -= weight_of[row]
        passed += weight_of[row]
        if column[row] + gap < column[rows[at + 1]] and least < passed < size - least:
            cuts += 1
            gain = before - _xlogx(passed, xlogx) - _xlogx(size - passed, xlogx)
            for label in range(len(left)):
                gain += _xlogx(left[label], xlogx) + _xlogx(right[label], xlogx)
            if gain > best_gain + TOLERANCE * size * _NATS_PER_BIT:
                best, best_gain = at, gain
    if best < 0 or best_gain <= math.log(cuts) + TOLERANCE:
        return math.nan, 0.0
    for row in rows[best + 1 : known - 1]:
        left[labels[row]] -= weight_of[row]
        right[labels[row]] += weight_of[row]
    below, above = column[rows[best]], column[rows[best + 1]]
    middle = below / 2 + above / 2 + (above - below) * 1e-9  # keeps a value halfway on the left
    return best_gain - math.log(cuts), middle if below <= middle < above else below


@kernel(refcount=False)
def _value_below(cut: float, column: Floats) -> float:
    """The greatest training value up to `cut`, so that every threshold is one that occurs."""
    greatest = -math.inf
    for value in column:
        if greatest < value <= cut:
            greatest = value
    return greatest


@kernel
def _filter_order(
    order: Indices, column: Floats, states: int, cut: float, branch: int, size: int
) -> Indices:
    """Each measurement's sorted `order`, filtered to the `size` cases of one branch."""
    inherited = np.empty((len(order), size), np.intp)
    for measurement in range(len(order)):
        filled = 0
        for row in order[measurement]:
            if filled == size:
                break
            taken = branch_of(column[row], states, cut)
            inherited[measurement, filled] = row
            filled += (taken == branch) | (taken < 0)
    return inherited


@kernel(refcount=False)
def _total_entropy(counts: Floats, xlogx: Floats) -> float:
    """The class entropy in nats, times the number of cases."""
    nats = _xlogx(total(counts), xlogx)
    for count in counts:
        nats -= _xlogx(count, xlogx)
    return nats


@kernel(refcount=False)
def _xlogx(weight: float, table: Floats) -> float:
    if weight < TOLERANCE:
        return 0.0
    return table[int(weight)] if weight == int(weight) else weight * math.log(weight)

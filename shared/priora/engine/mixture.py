"""Exact inference by cutset conditioning, where the findings form a forest given a few causes.

A *component* is one joint state of the causes. Messages pass from the leaves to the roots for all
components at once, so no row needs an elimination plan. Soft evidence is a span (start, stop) for
each finding: state s is the interval from s to s + 1, and its likelihood is the length of its
overlap with the span. A span that ends below zero means unknown.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats, Indices, normalised
from priora.numerics.kernels import kernel, signed, unsigned

MAX_ARCS = 12
"""A tree's message is formed without logarithms, so a much larger one could underflow."""

_MIN_LOG = -700.0
"""Logarithms are clipped here, as exp underflows from -708 and zero would mean impossible."""

_NODE = np.dtype(
    [(name, np.int64) for name in ("states", "parent", "table", "message", "start", "end")]
    + [("min_log", np.float64)]
)
"""A root's `min_log` is a lower bound on the logarithm of its tree's message."""


class Mixture:
    """A mixture of forests. `prior` is classes by subtypes, as are every table's last two axes.

    `roots` concatenates the findings' tables along their states, of which finding j has `sizes[j]`.
    `arcs` maps a finding to its parent finding and the table to use instead, parent's states first.
    """

    def __init__(
        self, prior: Floats, sizes: Indices, roots: Floats, arcs: Mapping[int, tuple[int, Floats]]
    ) -> None:
        count, self._shape, self._prior = len(sizes), prior.shape, prior.flatten()
        # The last node is a virtual parent of all roots. It has one state, and collects messages.
        nodes = self._nodes = np.zeros(count + 1, _NODE)
        nodes["states"], nodes["parent"], nodes["table"][1:] = [*sizes, 1], count, np.cumsum(sizes)
        rows, inner = [roots.reshape(-1, prior.size)], np.arange(count + 1) == count
        min_log = np.minimum.reduceat(_min_logs(rows[0]), nodes["table"][:-1])
        for child, (parent, table) in arcs.items():
            nodes["parent"][child], nodes["table"][child] = parent, sum(map(len, rows))
            rows.append(table.reshape(-1, prior.size))
            inner[parent], min_log[child] = True, _min_logs(rows[-1]).min()
        self._entries = np.concatenate(rows) if arcs else np.ascontiguousarray(rows[0])
        nodes["message"] = np.cumsum(inner * nodes["states"]) - inner * nodes["states"]
        self._order, nodes["start"][:-1], nodes["end"][:-1] = _leaves_first(nodes["parent"][:-1])
        np.add.at(nodes["min_log"], self._order[nodes["end"][:-1] - 1], min_log)

    def posteriors(self, spans: Floats) -> Floats:
        """Rows by classes."""
        return self._solve(spans, self._shape[0])[0]

    def log_probabilities(self, spans: Floats) -> Floats:
        return self._solve(spans, 1)[1]

    def marginals(self) -> Floats:
        """P(state | class) when nothing is known: the states of all findings by classes."""
        nodes, top = self._nodes, len(self._order)
        first = np.cumsum(nodes["states"]) - nodes["states"]
        given = self._entries[: first[top]].copy()
        for child in self._order[nodes["parent"][self._order] < top][::-1].tolist():
            parent, own, start = nodes[["parent", "states", "table"]][child]
            marginal = given[first[parent] : first[parent + 1]]
            rows = self._entries[start : start + len(marginal) * own]
            table = rows.reshape(len(marginal), own, -1)
            given[first[child] : first[child + 1]] = np.einsum("pc,psc->sc", marginal, table)
        within = normalised(self._prior.reshape(self._shape))
        marginals: Floats = np.einsum("skh,kh->sk", given.reshape(-1, *self._shape), within)
        return marginals

    def posteriors_after_toggles(self, spans: Floats, moves: Indices) -> Floats:
        """The posterior of one row, then again after each move, which toggles a finding."""
        answers = np.empty((len(moves) + 1, self._shape[0]))
        _solve_sequence(self._nodes, self._order, self._entries, self._prior, spans, moves, answers)
        return answers

    def _solve(self, spans: Floats, groups: int) -> tuple[Floats, Floats]:
        if spans.shape[1:] != (len(self._order), 2):
            raise ValueError("The spans must be those of these findings.")
        answers, logs = np.empty((len(spans), groups)), np.empty(len(spans))
        spans = np.ascontiguousarray(spans)
        _solve(self._nodes, self._order, self._entries, self._prior, spans, answers, logs)
        return answers, logs


def _min_logs(rows: Floats) -> Floats:
    """The logarithm of each row's smallest entry above zero."""
    return np.asarray(np.log(np.min(rows, axis=1, initial=1, where=rows > 0)))


def _leaves_first(parents: Indices) -> tuple[Indices, Indices, Indices]:
    """The findings, tree by tree with each root last, and where each one's tree starts and ends."""
    roots, depths = np.arange(len(parents)), np.zeros(len(parents), np.intp)
    while (has_parent := parents[roots] < len(parents)).any():
        roots, depths = np.where(has_parent, parents[roots], roots), depths + has_parent
    order = np.lexsort((-depths, roots))
    return order, roots[order].searchsorted(roots), roots[order].searchsorted(roots, side="right")


@kernel
def _solve(
    nodes: NDArray[np.void],
    order: Indices,
    entries: Floats,
    prior: Floats,
    spans: Floats,
    answers: Floats,
    log_probabilities: Floats,
) -> None:
    """Each row's posterior, summed into as many equal runs of components as `answers` has."""
    top, components = len(order), len(prior)
    messages = np.empty((nodes[top].message + 2, components))
    has_message = np.zeros(top + 1, np.bool_)
    product, logs = messages[nodes[top].message], np.empty(components)
    min_log_prior = np.log(prior[prior > 0].min())
    for row in range(len(spans)):
        has_message[top], min_log, in_logs = True, min_log_prior, False
        for c in range(components):
            product[c] = prior[c]
        for node in order:
            if min_log + nodes[node].min_log < _MIN_LOG:  # the product could underflow
                for c in range(components):
                    logs[c], product[c] = (logs[c] if in_logs else 0) + np.log(product[c]), 1
                min_log, in_logs = 0.0, True
            min_log += nodes[node].min_log * _send_message(
                nodes, node, entries, spans[row], messages, has_message
            )
        shift = 0.0
        if in_logs:
            for c in range(components):
                logs[c] += np.log(product[c])
            shift = _exponentiate(logs, product)
        log_probabilities[row] = shift + np.log(_marginalise(product, answers[row]))


@kernel
def _solve_sequence(
    nodes: NDArray[np.void],
    order: Indices,
    entries: Floats,
    prior: Floats,
    spans: Floats,
    moves: Indices,
    answers: Floats,
) -> None:
    """A move changes one tree's message. `logs` keeps each at its tree's start in `order`."""
    top, components = len(order), len(prior)
    messages = np.empty((nodes[top].message + 2, components))
    has_message = np.zeros(top + 1, np.bool_)
    product, total, shown = messages[nodes[top].message], np.log(prior), np.full_like(spans, -1)
    logs = np.zeros((top, components))
    for step in range(-top, len(moves)):  # the first steps show each finding
        node = moves[step] if step >= 0 else top + step
        start, end = nodes[node].start, nodes[node].end
        showing, alone = shown[node, 1] < 0, end - start == 1
        shown[node, 0], shown[node, 1] = (spans[node, 0], spans[node, 1]) if showing else (-1, -1)
        if step < 0 or not alone:
            product[:], has_message[top] = 1.0, True
            for member in range(start, end):
                _send_message(nodes, order[member], entries, shown, messages, has_message)
            for c in range(components):
                total[c] -= logs[start, c]
                logs[start, c] = max(np.log(product[c]), _MIN_LOG)
        sign = -1.0 if alone and not showing else 1.0
        for c in range(components):
            total[c] += sign * logs[start, c]
        if step >= 0:
            _exponentiate(total, product)
            _marginalise(product, answers[step + 1])
    _solve(nodes, order, entries, prior, spans[None], answers[:1], np.empty(1))


@kernel(inline=True)
def _send_message(
    nodes: NDArray[np.void],
    node: int,
    entries: Floats,
    spans: Floats,
    messages: Floats,
    has_message: NDArray[np.bool_],
) -> int:
    """Multiply a finding's message into its parent's. Returns 0 if its subtree is barren, else 1.

    `messages` has a row for each state of each inner node, valid only while that node
    `has_message`, and a last row of scratch space.
    """
    own, start, stop = nodes[node], spans[node, 0], spans[node, 1]
    if stop < 0:
        if not has_message[node]:
            return 0
        start, stop = 0.0, own.states
    parent, first, end = own.parent, signed(0), nodes[own.parent].states
    if parent < len(spans) and spans[parent, 1] > 0:
        first, end = int(spans[parent, 0]), math.ceil(spans[parent, 1])
    work, components = unsigned(len(messages) - 1), messages.shape[1]
    low, high = int(start), math.ceil(stop) - 1
    for given in range(first, end):
        target, table = unsigned(nodes[parent].message + given), own.table + given * own.states
        for c in range(0 if has_message[parent] else components):
            messages[target, c] = 1.0
        if not has_message[node] and low <= high <= low + 1:  # a leaf with a value needs one pass
            lower, upper = min(stop, low + 1) - start, max(stop - (low + 1), 0.0)
            one, other = unsigned(table + low), unsigned(table + high)
            for c in range(components):
                messages[target, c] *= lower * entries[one, c] + upper * entries[other, c]
            continue
        for c in range(components):
            messages[work, c] = 0.0
        for state in range(low, high + 1):
            weight = min(stop, state + 1) - max(start, state)
            row, below = unsigned(table + state), own.message + state
            if has_message[node]:
                for c in range(components):
                    messages[work, c] += weight * entries[row, c] * messages[unsigned(below), c]
            else:
                for c in range(components):
                    messages[work, c] += weight * entries[row, c]
        for c in range(components):
            messages[target, c] *= messages[work, c]
    has_message[node], has_message[parent] = False, True
    return 1


@kernel(inline=True)
def _exponentiate(logs: Floats, product: Floats) -> float:
    """Write exp(logs - maximum) to `product`, and return the maximum."""
    peak = -np.inf
    for c in range(len(logs)):
        peak = max(peak, logs[c])
    for c in range(len(logs)):
        product[c] = np.exp(max(logs[c] - peak, _MIN_LOG))
    return peak


@kernel(inline=True)
def _marginalise(product: Floats, answer: Floats) -> float:
    """Sum equal runs of `product` into probabilities, and return its total."""
    run, total = len(product) // len(answer), 0.0
    for group in range(len(answer)):
        part = 0.0
        for c in range(run):
            part += product[unsigned(group * run + c)]
        answer[group], total = part, total + part
    for group in range(len(answer)):
        answer[group] /= total
    return total

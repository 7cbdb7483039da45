"""Greedy orders of elimination (Kjaerulff, "Triangulation of graphs", 1990).

The graph is a matrix of bits: row a has bit b set if the variables of ranks a and b share a factor.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from priora.engine.kernels.layout import WIDEST, Integers, Work
from priora.numerics.arrays import Floats
from priora.numerics.kernels import inline, kernel, lean_kernel, signed

_HOPELESS = 1e200
_LATER = 1e250


@kernel
def reorder(work: Work, inputs: int, active: int, asked_last: bool, attempt: int) -> None:
    """Rearrange `work.order[:active]`, whose variables' ranks are their present places in it."""
    words = (active + 63) // 64
    graph = np.empty((active + 1, words), np.int64)
    lists = np.empty((3, max(active, WIDEST + 1)), np.int64)
    scores = np.empty((2, active), np.float64)
    _connect(work, inputs, graph)
    _eliminate_greedily(work, asked_last, attempt, graph, lists, scores)


@inline
def _connect(work: Work, inputs: int, graph: Integers) -> None:
    for a in range(graph.shape[0]):
        for word in range(graph.shape[1]):
            graph[a, word] = 0
    for f in range(inputs):
        factor = work.factors[f]
        for i in range(factor.first, factor.end):
            a = work.variables[work.axes[i].variable].rank
            for j in range(factor.first, factor.end):
                b = work.variables[work.axes[j].variable].rank
                graph[a, b >> 6] |= (a != b) << (b & 63)


@lean_kernel
def _eliminate_greedily(
    work: Work, asked_last: bool, attempt: int, graph: Integers, lists: Integers, numbers: Floats
) -> None:
    """Take the cheapest variable again and again. The graph's last row marks stale scores."""
    names, around, scratch = lists[0], lists[1], lists[2]
    scores, states = numbers[0], numbers[1]
    active = len(scores)
    stale = graph[active]
    for a in range(active):
        names[a] = work.order[a]
        states[a] = work.variables[names[a]].states
        stale[a >> 6] |= 1 << (a & 63)
    for rank in range(active):
        for i in range(_members(stale, scratch, active)):
            a = scratch[i]
            scores[a] = _score(graph, a, states, around, attempt)
            if asked_last and work.variables[names[a]].asked:
                scores[a] = _LATER * min(1.0 + scores[a], 1e50)
        best, least = 0, np.inf
        for a in range(active):
            if scores[a] < least:
                best, least = a, scores[a]
        work.order[rank], scores[best] = names[best], np.inf

        for word in range(len(stale)):
            stale[word] = graph[best, word]
        degree = _members(graph[best], scratch, active)
        for i in range(degree):
            graph[scratch[i], best >> 6] &= ~(1 << (best & 63))
        if degree <= WIDEST:  # past that the order is lost, and is only completed
            _fill_in(graph, scratch, degree, stale)


@inline
def _fill_in(graph: Integers, around: Integers, degree: int, stale: Integers) -> None:
    for i in range(degree):
        for j in range(i):
            a, b = around[i], around[j]
            if not graph[a, b >> 6] >> (b & 63) & 1:
                graph[a, b >> 6] |= 1 << (b & 63)
                graph[b, a >> 6] |= 1 << (a & 63)
                for word in range(len(stale)):
                    stale[word] |= graph[a, word] & graph[b, word]


@inline
def _score(graph: Integers, v: int, states: Floats, around: Integers, attempt: int) -> float:
    """The weight of the edges that eliminating `v` would add, with the size of its table as a
    tie-break. Later attempts vary the balance of the two and add repeatable noise."""
    degree = _members(graph[v], around, signed(WIDEST + 1))
    if degree > WIDEST:
        return _HOPELESS
    fill, size = 0.0, 1.0
    for i in range(degree):
        a = around[i]
        size *= states[a]
        for j in range(i):
            b = around[j]
            fill += states[a] * states[b] * (1 - (graph[a, b >> 6] >> (b & 63) & 1))
    if attempt % 3 == 1:
        fill /= degree + 1
    elif attempt % 3 == 2 and fill > 0:
        fill = size
    noise = ((v + 1) * (attempt + 1) * 0.6180339887 + degree * 0.4142135623) % 1.0
    return float(fill * (1.0 + 0.5 * noise * (attempt > 2)) + 1e-3 * np.log(size))


@inline
def _members(bits: Integers, found: Integers, most: int) -> int:
    """Write the places of up to `most` set bits in `found`, and count them."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word]
        while rest and count < most:
            bit: int = trailing_zeros(rest)  # type: ignore[call-arg]
            found[count] = 64 * word + bit
            rest ^= 1 << bit  # `rest - 1` would overflow at the sign bit
            count += 1
    return count

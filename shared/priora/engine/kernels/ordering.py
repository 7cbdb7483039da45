"""Greedy elimination orders by weighted min-fill (Kjaerulff, "Triangulation of graphs", 1990).

The graph is a bit matrix: row a has bit b set if the variables of ranks a and b share a factor.
"""

import numpy as np

from priora.engine.kernels.structures import MAX_WIDTH, Integers, Workspace
from priora.numerics.arrays import Floats
from priora.numerics.kernels import kernel, signed, unsigned

HEURISTICS = 3  # the variants of `_min_fill_score`
# The 64 powers of two differ modulo 67, so the remainder identifies a single bit.
_BIT_POSITION = np.zeros(67, np.int64)
_BIT_POSITION[[2**bit % 67 for bit in range(64)]] = range(64)
# Scores above any real one. `_POSTPONED` is multiplied by up to 1e50, and must stay finite.
_TOO_WIDE, _POSTPONED = 1e200, 1e250


@kernel
def greedy_order(
    work: Workspace, inputs: int, active: int, queried_last: bool, attempt: int
) -> None:
    """Rearrange `work.order[:active]`. Each variable's rank must be its current position."""
    words = (active + 63) // 64
    graph = np.empty((active + 1, words), np.int64)
    lists = np.empty((3, max(active, MAX_WIDTH + 1)), np.int64)
    scores = np.empty((2, active), np.float64)
    _interaction_graph(work, inputs, graph)
    _eliminate_greedily(work, queried_last, attempt, graph, lists, scores)


@kernel(inline=True)
def _interaction_graph(work: Workspace, inputs: int, graph: Integers) -> None:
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


@kernel(refcount=False)
def _eliminate_greedily(
    work: Workspace,
    queried_last: bool,
    attempt: int,
    graph: Integers,
    lists: Integers,
    numbers: Floats,
) -> None:
    """Repeatedly take the variable of lowest score. The graph's last row marks stale scores."""
    names, neighbours, scratch = lists[0], lists[1], lists[2]
    scores, states = numbers[0], numbers[1]
    active = len(scores)
    stale = graph[active]
    for a in range(active):
        names[a] = work.order[a]
        states[a] = work.variables[names[a]].states
        stale[a >> 6] |= 1 << (a & 63)
    for rank in range(active):
        for i in range(_set_bits(stale, scratch, active)):
            a = scratch[i]
            scores[a] = _min_fill_score(graph, a, states, neighbours, attempt)
            if queried_last and work.variables[names[a]].queried:
                scores[a] = _POSTPONED * min(1.0 + scores[a], 1e50)
        best, least = 0, np.inf
        for a in range(active):
            if scores[a] < least:
                best, least = a, scores[a]
        work.order[rank], scores[best] = names[best], np.inf

        for word in range(len(stale)):
            stale[word] = graph[best, word]
        degree = _set_bits(graph[best], scratch, active)
        for i in range(degree):
            graph[scratch[i], best >> 6] &= ~(1 << (best & 63))
        if degree <= MAX_WIDTH:  # a wider order is unusable, and only needs completing
            _fill_in(graph, scratch, degree, stale)


@kernel(inline=True)
def _fill_in(graph: Integers, neighbours: Integers, degree: int, stale: Integers) -> None:
    for i in range(degree):
        for j in range(i):
            a, b = neighbours[i], neighbours[j]
            if not graph[a, b >> 6] >> (b & 63) & 1:
                graph[a, b >> 6] |= 1 << (b & 63)
                graph[b, a >> 6] |= 1 << (a & 63)
                for word in range(len(stale)):
                    stale[word] |= graph[a, word] & graph[b, word]


@kernel(inline=True)
def _min_fill_score(
    graph: Integers, v: int, states: Floats, neighbours: Integers, attempt: int
) -> float:
    """The weight of the fill-in edges that eliminating `v` would add, with its message's size as a
    tie-break. Attempts cycle through that, its mean per neighbour, and min-weight."""
    degree = _set_bits(graph[v], neighbours, signed(MAX_WIDTH + 1))
    if degree > MAX_WIDTH:
        return _TOO_WIDE
    fill, size = 0.0, 1.0
    for i in range(degree):
        a = neighbours[i]
        size *= states[a]
        for j in range(i):
            b = neighbours[j]
            fill += states[a] * states[b] * (1 - (graph[a, b >> 6] >> (b & 63) & 1))
    if attempt % HEURISTICS == 1:
        fill /= degree + 1
    elif attempt % HEURISTICS == 2 and fill > 0:
        fill = size
    # Later attempts add repeatable noise: multiples of the golden ratio and of sqrt(2), modulo 1.
    noise = ((v + 1) * (attempt + 1) * 0.6180339887 + degree * 0.4142135623) % 1.0
    return float(fill * (1.0 + 0.5 * noise * (attempt >= HEURISTICS)) + 1e-3 * np.log(size))


@kernel(inline=True)
def _set_bits(bits: Integers, found: Integers, limit: int) -> int:
    """Write the positions of up to `limit` set bits in `found`, and count them."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word]
        while rest and count < limit:
            lowest = unsigned(rest) & (unsigned(0) - unsigned(rest))  # signed, it could overflow
            found[count] = 64 * word + _BIT_POSITION[lowest % unsigned(67)]
            rest ^= signed(lowest)
            count += 1
    return count

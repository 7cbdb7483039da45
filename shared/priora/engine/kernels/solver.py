"""The two kernels that Python calls: `solve` and `find_default_order`."""

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.elimination import BLOCK_SIZE, MAX_INDICES, Buffers, eliminate
from priora.engine.kernels.planning import plan
from priora.engine.kernels.relevance import select_factors, set_evidence
from priora.engine.kernels.structures import (
    AXIS,
    FACTOR,
    MAX_WIDTH,
    VARIABLE,
    Integers,
    NetworkArrays,
    QueryArrays,
    Records,
    Workspace,
)
from priora.numerics.arrays import Codes, Floats
from priora.numerics.kernels import kernel, signed

ANSWERED, BAD_CODE, TOO_LARGE, TOO_SLOW = 0, 1, 2, 3

# Multiplications per variable that an attempt at a better elimination order is charged.
_ATTEMPT_COST = 10_000.0  # a few times its real cost
_SETUP_COST = 10.0  # far less for the default order, which is found once and used often
_NO_BUDGET = 1e12  # entries; above any real budget


@kernel
def solve(
    nodes: Records,
    axes: Records,
    incidence: Integers,
    children_first: Integers,
    order: Integers,
    entries: Floats,
    max_states: int,
    budget: float,
    targets: Records,
    target_axes: Records,
    exact_probability: bool,
    maximise: bool,
    codes: Codes,
    flags: NDArray[np.uint8],
    likelihoods: Floats,
    weights: Floats,
    max_cost: float,
    answers: Floats,
    log_probabilities: Floats,
) -> tuple[int, int, float, int, int]:
    """Answer one query for each row of `codes`, within `budget` entries of messages and `max_cost`
    multiplications.

    Without `weights`, each row has its own row of `answers`, all NaN if its evidence is impossible.
    With them, the weighted answers add up in the first. `likelihoods` are logarithms. They and
    `flags` are either shared by all rows, or concatenated row by row.

    Returns the status and, on failure, the row, the memory or cost that its plan needs, and that
    plan's `widest` and `width`.
    """
    # The fields arrive one by one, as numba takes 2 microseconds longer to dispatch on tuples.
    network = NetworkArrays(nodes, axes, incidence, children_first, order, entries)
    query = QueryArrays(targets, target_axes, exact_probability, maximise)
    work = _workspace(network, query)
    block = max(BLOCK_SIZE, max_states)
    rows = np.empty((3, block), np.float64)
    indices = np.empty(max(MAX_INDICES, len(work.factors) * max_states), np.uint32)
    arena = np.empty(BLOCK_SIZE, np.float64)
    weighted = len(weights) > 0
    runs = max(len(flags) // max(len(nodes), 1), 1)
    by_row = flags.reshape(runs, len(nodes)), likelihoods.reshape(runs, len(likelihoods) // runs)
    for row in range(len(codes)):
        flags, likelihoods = by_row[0][min(row, runs - 1)], by_row[1][min(row, runs - 1)]
        if not set_evidence(nodes, codes[row], flags, work.variables):
            return BAD_CODE, row, 0.0, 0, 0
        weight, answer = (weights[row], answers[0]) if weighted else (1.0, answers[row])
        inputs, log_probability = select_factors(
            network, query, flags, likelihoods, weight, answer, work
        )
        if inputs and log_probability > -np.inf:
            chosen = plan(
                order, query, work, inputs, len(likelihoods), budget, max_cost, _ATTEMPT_COST
            )
            if chosen.memory > budget:
                return TOO_LARGE, row, chosen.memory, chosen.widest, chosen.width
            if chosen.cost > max_cost:
                return TOO_SLOW, row, chosen.cost, chosen.widest, chosen.width
            if chosen.memory > len(arena):
                arena = np.empty(int(chosen.memory), np.float64)
            buffers = Buffers(arena, rows[0], rows[1], rows[2], indices)
            log_probability += eliminate(
                entries, likelihoods, work, inputs, chosen.active, maximise, weight, buffers, answer
            )
        log_probabilities[row] = log_probability
        for i in range(0 if weighted else len(answer)):
            answer[i] = min(answer[i], 1.0) if log_probability > -np.inf else np.nan
    return ANSWERED, 0, 0.0, 0, 0


@kernel
def find_default_order(
    network: NetworkArrays, families: QueryArrays, codes: Codes, flags: NDArray[np.uint8]
) -> tuple[Integers, float]:
    """An elimination order for the whole network, and its plan's memory. `codes` and `flags` must
    hold no evidence. The probabilities do not matter, so `entries` stands in for all of them."""
    work, dummy = _workspace(network, families), network.entries
    set_evidence(network.nodes, codes, flags, work.variables)
    inputs, _ = select_factors(network, families, flags, dummy, 0.0, dummy, work)
    best = plan(network.order, families, work, inputs, signed(0), _NO_BUDGET, np.inf, _SETUP_COST)
    return work.order[: best.active], best.memory


@kernel
def _workspace(network: NetworkArrays, query: QueryArrays) -> Workspace:
    """A variable adds up to three factors: its table, its likelihood and its message."""
    count = len(network.nodes)
    return Workspace(
        np.zeros(count, VARIABLE),
        np.empty(len(query.targets) + 3 * count + 1, FACTOR),
        np.empty(len(query.axes) + len(network.axes) + (MAX_WIDTH + 3) * count + 1, AXIS),
        np.empty(count + 1, np.int64),
    )

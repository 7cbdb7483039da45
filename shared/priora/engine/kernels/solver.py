"""The two kernels that Python calls: one answers questions, the other studies a graph."""

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.elimination import BLOCK, PLACES, Space, eliminate
from priora.engine.kernels.layout import (
    AXIS,
    FACTOR,
    VARIABLE,
    WIDEST,
    Integers,
    Model,
    Question,
    Records,
    Work,
)
from priora.engine.kernels.planning import plan
from priora.engine.kernels.selection import observe, select
from priora.numerics.arrays import Codes, Floats
from priora.numerics.kernels import kernel, signed

ANSWERED, BAD_CODE, TOO_LARGE, TOO_SLOW = 0, 1, 2, 3

_PRICE = 10_000.0  # a few times what an attempt at a better order costs, in multiplications
_PRICE_ONCE = 10.0  # the usual order is found once and used often


@kernel
def solve(
    nodes: Records,
    axes: Records,
    mentions: Integers,
    upward: Integers,
    order: Integers,
    entries: Floats,
    most_states: int,
    budget: float,
    probes: Records,
    probe_axes: Records,
    whole: bool,
    maximise: bool,
    codes: Codes,
    roles: NDArray[np.uint8],
    likelihoods: Floats,
    weights: Floats,
    patience: float,
    answers: Floats,
    log_probabilities: Floats,
) -> tuple[int, int, float, int, int]:
    """Answer one question for each row of `codes`, within `budget` entries of messages and
    `patience` multiplications.

    Without `weights`, each row has its own row of `answers`, all NaN if its evidence is impossible.
    With them, the weighted answers add up in the first. `likelihoods` are logarithms. They and
    `roles` hold for all rows, unless they have a run for each row, end to end.

    Returns the outcome and, if it stopped early, the row, what its plan needs of the limit
    that it passes, and that plan's widest and width.
    """
    model = Model(nodes, axes, mentions, upward, order, entries)
    question = Question(probes, probe_axes, whole, maximise)
    work = _scratch(model, question)
    block = max(BLOCK, most_states)
    buffers = np.empty((3, block), np.float64)
    places = np.empty(max(PLACES, len(work.factors) * most_states), np.uint32)
    arena = np.empty(BLOCK, np.float64)
    pooled = len(weights) > 0
    runs = max(len(roles) // max(len(nodes), 1), 1)
    by_row = roles.reshape(runs, len(nodes)), likelihoods.reshape(runs, len(likelihoods) // runs)
    for row in range(len(codes)):
        roles, likelihoods = by_row[0][min(row, runs - 1)], by_row[1][min(row, runs - 1)]
        if not observe(nodes, codes[row], roles, work.variables):
            return BAD_CODE, row, 0.0, 0, 0
        weight, answer = (weights[row], answers[0]) if pooled else (1.0, answers[row])
        inputs, log_probability = select(model, question, roles, likelihoods, weight, answer, work)
        if inputs and log_probability > -np.inf:
            chosen = plan(order, question, work, inputs, len(likelihoods), budget, patience, _PRICE)
            if chosen.memory > budget:
                return TOO_LARGE, row, chosen.memory, chosen.widest, chosen.width
            if chosen.effort > patience:
                return TOO_SLOW, row, chosen.effort, chosen.widest, chosen.width
            if chosen.memory > len(arena):
                arena = np.empty(int(chosen.memory), np.float64)
            space = Space(arena, buffers[0], buffers[1], buffers[2], places)
            log_probability += eliminate(
                entries, likelihoods, work, inputs, chosen.active, maximise, weight, space, answer
            )
        log_probabilities[row] = log_probability
        for i in range(0 if pooled else len(answer)):
            answer[i] = min(answer[i], 1.0) if log_probability > -np.inf else np.nan
    return ANSWERED, 0, 0.0, 0, 0


@kernel
def survey(
    nodes: Records,
    mentions: Integers,
    upward: Integers,
    probes: Records,
    axes: Records,
    whole: bool,
    maximise: bool,
    codes: Codes,
    roles: NDArray[np.uint8],
    blank: Floats,
    order: Integers,
) -> tuple[int, float]:
    """Find an order of elimination for the whole network, of which `codes` observes nothing and
    `probes` asks every family. No number matters to that, so `blank` stands in for them all.

    Returns the count of variables written to `order`, and its plan's memory.
    """
    model = Model(nodes, axes, mentions, upward, upward, blank)
    question = Question(probes, axes, whole, maximise)
    work = _scratch(model, question)
    observe(nodes, codes, roles, work.variables)
    inputs, _ = select(model, question, roles, blank, 0.0, blank, work)
    chosen = plan(upward, question, work, inputs, signed(0), 1e12, np.inf, _PRICE_ONCE)
    for rank in range(chosen.active):
        order[rank] = work.order[rank]
    return chosen.active, chosen.memory


@kernel
def _scratch(model: Model, question: Question) -> Work:
    count = len(model.nodes)
    return Work(
        np.zeros(count, VARIABLE),
        np.empty(len(question.probes) + 3 * count + 1, FACTOR),
        np.empty(len(question.axes) + len(model.axes) + (WIDEST + 3) * count + 1, AXIS),
        np.empty(count + 1, np.int64),
    )

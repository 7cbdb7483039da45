"""Step two: choose an order of elimination and lay out its messages, before any is allocated.

Each factor waits in the bucket of its first variable to go. A bucket's message is a factor over
all the other variables in it (Dechter, "Bucket elimination", 1999).
"""

from typing import NamedTuple

import numpy as np

from priora.engine.kernels.layout import MESSAGE, NONE, WIDEST, Integers, Question, Record, Work
from priora.engine.kernels.ordering import reorder
from priora.numerics.kernels import inline, kernel, lean_kernel, signed

_ATTEMPTS = 24
_WORTH_REUSING = 4096  # entries
_ENDLESS = 1e15  # entries; a plan is abandoned here, well before offsets overflow


class Plan(NamedTuple):
    active: int  # variables to eliminate
    effort: float  # multiplications
    memory: float  # entries in the arena
    widest: int  # the variable with the largest message
    width: int  # the variables in that message


@kernel
def plan(
    usual: Integers,
    question: Question,
    work: Work,
    inputs: int,
    reserved: int,
    budget: float,
    patience: float,
    price: float,
) -> Plan:
    """The cheapest plan found that fits `budget` entries, or else the cheapest of all.

    The network's usual order serves if it is cheap. Otherwise others are tried, for as long as
    the search costs less than both the elimination and `patience`, at `price` multiplications per
    variable and attempt. One is the usual order untouched, which bounds a question's memory.
    """
    # Going last spares a lone probe the backward pass; maximising must follow all summing.
    asked_last = question.maximise or len(question.probes) == 1
    active = _follow(usual, asked_last, work)
    best = _lay_out(work, inputs, active, reserved)
    if min(best.effort, patience) <= price * active and best.memory <= budget:
        return best

    best_order = np.empty(active, np.int64)
    _copy(work.order, best_order, active)
    for attempt in range(_ATTEMPTS + 1):
        if best.memory <= budget and min(best.effort, patience) <= price * active * attempt:
            break
        if attempt > 3 and best.memory > 1e4 * budget:
            break
        if attempt < _ATTEMPTS and (attempt < 3 or best.memory < 1e4 * budget):
            reorder(work, inputs, active, asked_last, attempt)
        else:
            _follow(usual, question.maximise, work)
        other = _lay_out(work, inputs, active, reserved)
        fits, fitted = other.memory <= budget, best.memory <= budget
        if fits > fitted or (fits == fitted and other.effort < best.effort):
            best = other
            _copy(work.order, best_order, active)
    _copy(best_order, work.order, active)
    return _lay_out(work, inputs, active, reserved)


@inline
def _copy(source: Integers, target: Integers, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@lean_kernel
def _follow(usual: Integers, asked_last: bool, work: Work) -> int:
    """Put the active variables in `work.order` as they come in `usual`, and count them."""
    active = 0
    for late in range(1 + asked_last):
        for i in range(len(usual)):
            variable = work.variables[usual[i]]
            work.order[active] = usual[i]
            active += variable.active & ((variable.asked & asked_last) == late)
    return active


@lean_kernel
def _lay_out(work: Work, inputs: int, active: int, reserved: int) -> Plan:
    """Fill the buckets for `work.order`, and give each message its axes and its place in the arena.

    A message with a probe beneath it also gets room for its posterior, and its bucket's inputs
    are kept for the backward pass. Other buckets' inputs make way for later messages.
    """
    variables, factors, axes = work.variables, work.factors, work.axes
    for rank in range(active):
        variable = variables[work.order[rank]]
        variable.rank, variable.bucket, variable.seen = rank, NONE, NONE
    used = signed(0)
    for f in range(inputs):
        _enqueue(work, f)
        used = factors[f].end

    effort, memory, largest, widest, width = 0.0, reserved, 0.0, 0, 0
    for rank in range(active):
        v = work.order[rank]
        message = factors[inputs + rank]
        members, probed = _gather_axes(work, v, message, used)
        used, size = message.end, 1.0
        for a in range(message.end - 1, message.first - 1, -1):
            axes[a].stride = min(size, _ENDLESS)
            size *= variables[axes[a].variable].states
        effort += size * variables[v].states * (members + 1) * (1 + 2 * probed)
        if size > largest:
            largest, widest, width = size, v, message.end - message.first
        if size > _ENDLESS or width > WIDEST:
            return Plan(active, effort, memory + size, widest, width)

        message.kind, message.size, message.posterior = MESSAGE, size, NONE
        message.offset, message.room = memory, size
        if size < _WORTH_REUSING or not _take_spent_room(work, inputs, rank):
            memory += message.size
        if probed:
            message.posterior = memory
            memory += message.size
        if message.end > message.first:
            _enqueue(work, inputs + rank)
    return Plan(active, effort, float(memory), widest, width)


@inline
def _enqueue(work: Work, f: int) -> None:
    factor = work.factors[f]
    rank = len(work.order)
    for a in range(factor.first, factor.end):
        rank = min(rank, work.variables[work.axes[a].variable].rank)
    variable = work.variables[work.order[rank]]
    factor.next, variable.bucket = variable.bucket, f


@inline
def _gather_axes(work: Work, v: int, message: Record, used: int) -> tuple[int, bool]:
    """Give `message` the other variables in the bucket of `v`, by rank, so that large messages
    agree in layout. Returns the count of factors, and whether any of them wants a posterior."""
    variables, axes = work.variables, work.axes
    end, members, probed = used, 0, False
    variables[v].seen = v
    f = variables[v].bucket
    while f != NONE:
        factor = work.factors[f]
        for a in range(factor.first, factor.end):
            other = axes[a].variable
            if variables[other].seen == v or end - used > WIDEST:
                continue
            variables[other].seen = v
            place = end
            while place > used and variables[axes[place - 1].variable].rank > variables[other].rank:
                axes[place].variable = axes[place - 1].variable
                place -= 1
            axes[place].variable = other
            end += 1
        members += 1
        probed |= factor.posterior != NONE
        f = factor.next
    message.first, message.end = used, end
    return members, probed


@inline
def _take_spent_room(work: Work, inputs: int, rank: int) -> bool:
    """Move a message to the tightest room whose own message will never be read again."""
    factors = work.factors
    message, best = factors[inputs + rank], NONE
    for f in range(inputs, inputs + rank):
        spent = factors[f]
        if spent.room < message.size or (best != NONE and spent.room >= factors[best].room):
            continue
        reader = work.variables[work.axes[spent.first].variable].rank
        if reader < rank and factors[inputs + reader].posterior == NONE:
            best = f
    if best == NONE:
        return False
    message.offset, message.room = factors[best].offset, factors[best].room
    factors[best].room = 0
    return True

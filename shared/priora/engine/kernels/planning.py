"""Step two: choose an elimination order and size its messages, before any is allocated.

Each factor goes in the bucket of its first variable in the order. A bucket's message is a factor
over all the other variables in it (Dechter, "Bucket elimination", 1999).
"""

from typing import NamedTuple

import numpy as np

from priora.engine.kernels.ordering import HEURISTICS, greedy_order
from priora.engine.kernels.structures import (
    MAX_WIDTH,
    MESSAGE,
    NONE,
    Integers,
    QueryArrays,
    Record,
    Workspace,
)
from priora.numerics.kernels import kernel, signed

_ATTEMPTS = 24  # greedy orders; more would trade planning time for rarely better plans
_HOPELESS_EXCESS = 1e4  # times the budget; further attempts are unlikely to close such a gap
_MIN_REUSED_SIZE = 4096  # entries; a smaller message is not worth the search for free space
_MAX_MESSAGE_SIZE = 1e15  # entries; a plan is abandoned here, well before offsets overflow


class Plan(NamedTuple):
    active: int  # variables to eliminate
    cost: float  # multiplications
    memory: float  # entries in the arena
    widest: int  # the variable with the largest message
    width: int  # the variables in that message


@kernel
def plan(
    default_order: Integers,
    query: QueryArrays,
    work: Workspace,
    inputs: int,
    reserved: int,
    budget: float,
    max_cost: float,
    attempt_cost: float,
) -> Plan:
    """The cheapest plan found that fits `budget` entries, or else the cheapest of all.

    The default order is used if it is cheap. Otherwise greedy orders are tried while the search
    costs less than both the elimination and `max_cost`, at `attempt_cost` multiplications per
    variable. The last attempt is the default order unchanged, which bounds a query's memory.
    """
    # A single target that is eliminated last needs no backward pass. MAP must sum out first.
    queried_last = query.maximise or len(query.targets) == 1
    active = _use_default_order(default_order, queried_last, work)
    best = _lay_out(work, inputs, active, reserved)
    if min(best.cost, max_cost) <= attempt_cost * active and best.memory <= budget:
        return best

    best_order = np.empty(active, np.int64)
    _copy(work.order, best_order, active)
    for attempt in range(_ATTEMPTS + 1):
        if best.memory <= budget and min(best.cost, max_cost) <= attempt_cost * active * attempt:
            break
        if attempt > HEURISTICS and best.memory > _HOPELESS_EXCESS * budget:
            break
        if attempt < _ATTEMPTS and (
            attempt < HEURISTICS or best.memory < _HOPELESS_EXCESS * budget
        ):
            greedy_order(work, inputs, active, queried_last, attempt)
        else:
            _use_default_order(default_order, query.maximise, work)
        other = _lay_out(work, inputs, active, reserved)
        fits, fitted = other.memory <= budget, best.memory <= budget
        if fits > fitted or (fits == fitted and other.cost < best.cost):
            best = other
            _copy(work.order, best_order, active)
    _copy(best_order, work.order, active)
    return _lay_out(work, inputs, active, reserved)


@kernel(inline=True)
def _copy(source: Integers, target: Integers, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@kernel(refcount=False)
def _use_default_order(default_order: Integers, queried_last: bool, work: Workspace) -> int:
    """Fill `work.order` with the active variables in the default order, and count them."""
    active = 0
    for late in range(1 + queried_last):
        for i in range(len(default_order)):
            variable = work.variables[default_order[i]]
            work.order[active] = default_order[i]
            active += variable.active & ((variable.queried & queried_last) == late)
    return active


@kernel(refcount=False)
def _lay_out(work: Workspace, inputs: int, active: int, reserved: int) -> Plan:
    """Fill the buckets for `work.order`, and give each message its axes and its arena offset.

    A message with a target in its subtree also gets space for its posterior, and its bucket's
    inputs are kept for the backward pass. The memory of other buckets' inputs is reused.
    """
    variables, factors, axes = work.variables, work.factors, work.axes
    for rank in range(active):
        variable = variables[work.order[rank]]
        variable.rank, variable.bucket, variable.seen = rank, NONE, NONE
    used = signed(0)
    for f in range(inputs):
        _add_to_bucket(work, f)
        used = factors[f].end

    cost, memory, largest, widest, width = 0.0, reserved, 0.0, 0, 0
    for rank in range(active):
        v = work.order[rank]
        message = factors[inputs + rank]
        members, has_target = _gather_axes(work, v, message, used)
        used, size = message.end, 1.0
        for a in range(message.end - 1, message.first - 1, -1):
            axes[a].stride = min(size, _MAX_MESSAGE_SIZE)
            size *= variables[axes[a].variable].states
        # The backward pass forms the product again and distributes it, so it triples the cost.
        cost += size * variables[v].states * (members + 1) * (1 + 2 * has_target)
        if size > largest:
            largest, widest, width = size, v, message.end - message.first
        if size > _MAX_MESSAGE_SIZE or width > MAX_WIDTH:
            return Plan(active, cost, memory + size, widest, width)

        message.kind, message.size, message.posterior = MESSAGE, size, NONE
        message.offset, message.capacity = memory, size
        if size < _MIN_REUSED_SIZE or not _reuse_memory(work, inputs, rank):
            memory += message.size
        if has_target:
            message.posterior = memory
            memory += message.size
        if message.end > message.first:
            _add_to_bucket(work, inputs + rank)
    return Plan(active, cost, float(memory), widest, width)


@kernel(inline=True)
def _add_to_bucket(work: Workspace, f: int) -> None:
    factor = work.factors[f]
    rank = len(work.order)
    for a in range(factor.first, factor.end):
        rank = min(rank, work.variables[work.axes[a].variable].rank)
    variable = work.variables[work.order[rank]]
    factor.next, variable.bucket = variable.bucket, f


@kernel(inline=True)
def _gather_axes(work: Workspace, v: int, message: Record, used: int) -> tuple[int, bool]:
    """Give `message` the other variables in the bucket of `v`, sorted by rank so that large
    messages agree in layout. Returns the count of factors, and whether any needs a posterior."""
    variables, axes = work.variables, work.axes
    end, members, has_target = used, 0, False
    variables[v].seen = v
    f = variables[v].bucket
    while f != NONE:
        factor = work.factors[f]
        for a in range(factor.first, factor.end):
            other = axes[a].variable
            if variables[other].seen == v or end - used > MAX_WIDTH:
                continue
            variables[other].seen = v
            place = end
            while place > used and variables[axes[place - 1].variable].rank > variables[other].rank:
                axes[place].variable = axes[place - 1].variable
                place -= 1
            axes[place].variable = other
            end += 1
        members += 1
        has_target |= factor.posterior != NONE
        f = factor.next
    message.first, message.end = used, end
    return members, has_target


@kernel(inline=True)
def _reuse_memory(work: Workspace, inputs: int, rank: int) -> bool:
    """Move a message to the best-fitting space of one that will never be read again."""
    factors = work.factors
    message, best = factors[inputs + rank], NONE
    for f in range(inputs, inputs + rank):
        earlier = factors[f]
        if earlier.capacity < message.size or (
            best != NONE and earlier.capacity >= factors[best].capacity
        ):
            continue
        reader = work.variables[work.axes[earlier.first].variable].rank
        if reader < rank and factors[inputs + reader].posterior == NONE:
            best = f
    if best == NONE:
        return False
    message.offset, message.capacity = factors[best].offset, factors[best].capacity
    factors[best].capacity = 0
    return True

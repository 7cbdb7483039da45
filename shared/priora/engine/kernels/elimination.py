"""Step three: the arithmetic.

A bucket's product is never stored whole. It is formed a block at a time: every state of the
bucket's variable, by as many of the message's last axes as stay in the processor's cache. Going
forward, a block is summed into the message. Going back, it is turned into the distribution of the
variable given the others, multiplied by the posterior of those others, and added into whichever
factors want a posterior.

Nothing underflows. Messages are rescaled, each factor knows its least entry above zero, and a
bucket whose product could leave the range of a float works in logarithms. So a zero is a true one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.layout import LIKELIHOOD, NONE, PROBE, TABLE, Record, Work
from priora.numerics.arrays import Floats
from priora.numerics.kernels import inline, lean_kernel, signed, unsigned

BLOCK = 4096  # entries, unless one variable has more states
PLACES = 16 * BLOCK  # entries for all of a bucket's factors, unless they need more for one variable
_LONG_RUN = 8  # entries; a shorter run is not worth a loop of its own
_NEAR_ONE = 0.01  # a message that peaks between this and one is not worth rescaling
_SAFE = 1e-280  # a product that could fall below this is formed in logarithms


class Space(NamedTuple):
    """Where the numbers go."""

    arena: Floats  # likelihoods, then messages and their posteriors
    block: Floats  # states of the bucket's variable by columns, a column per entry of the message
    totals: Floats  # a block's columns, summed
    peaks: Floats  # the logarithms taken out of its columns
    places: NDArray[np.uint32]  # for each factor in a bucket, where its entries for a block lie


@lean_kernel
def eliminate(
    entries: Floats,
    likelihoods: Floats,
    work: Work,
    inputs: int,
    active: int,
    maximise: bool,
    weight: float,
    space: Space,
    answer: Floats,
) -> float:
    """Add `weight` times each probe's posterior into `answer`. Returns the log of the factors'
    product, summed (or maximised) over their variables."""
    arena = space.arena
    log_probability = 0.0
    for f in range(inputs if len(likelihoods) else 0):
        factor = work.factors[f]
        if factor.kind == LIKELIHOOD:
            for i in range(factor.offset, factor.offset + factor.size):
                arena[i] = likelihoods[i]
            factor.logs = True
            log_probability += _rescale(factor, arena)

    for turn in range(2 * active):
        if log_probability == -np.inf:
            break
        forward = turn < active
        rank = turn if forward else 2 * active - 1 - turn
        v, message = work.order[rank], work.factors[inputs + rank]
        probed, root = message.posterior != NONE, message.first == message.end
        if forward and probed:
            for i in range(message.posterior, message.posterior + message.size):
                arena[i] = weight if root else 0.0
        # A root has nothing to wait for, so it turns back at once and is multiplied only once.
        backward = probed and forward == root
        if forward or backward:
            best = maximise and work.variables[v].asked
            _visit(entries, work, v, message, forward, backward, best, space, answer)
        if forward:
            log_probability += _rescale(message, arena)
    return log_probability


@inline
def _visit(
    entries: Floats,
    work: Work,
    v: int,
    message: Record,
    forward: bool,
    backward: bool,
    best: bool,
    space: Space,
    answer: Floats,
) -> None:
    """Go through the bucket of `v`, block by block."""
    variable = work.variables[v]
    states, bucket = variable.states, variable.bucket
    members, logs = _survey(work, bucket)
    most = min(BLOCK, PLACES // members, int(8 * np.sqrt(states * message.size)))
    columns, split = signed(1), message.end
    while split > message.first:
        wider = columns * work.variables[work.axes[split - 1].variable].states
        if states * wider > most:
            break
        columns, split = wider, split - 1
    size = states * columns
    _prepare(work, v, message, split, size, logs, space)

    start = signed(0)
    while start < message.size:
        _multiply(entries, work, bucket, size, start > 0, logs, space)
        if logs:
            _leave_logs(states, columns, space)
        _total(states, columns, best, space)
        if forward:
            _send(message, start, columns, logs, space)
        if backward:
            _condition(states, columns, message.posterior + start, space)
            _distribute(work, bucket, size, start > 0, space, answer)
        start += columns
        for a in range(split - 1, message.first - 1, -1):
            outer = work.variables[work.axes[a].variable]
            outer.digit += 1
            if outer.digit < outer.states:
                break
            outer.digit = 0


@inline
def _survey(work: Work, f: int) -> tuple[int, bool]:
    """Count a bucket's factors, and tell whether their product could underflow."""
    members, floor = 0, 1.0
    while f != NONE:
        factor = work.factors[f]
        if factor.kind != PROBE and floor >= _SAFE:
            floor *= factor.floor
        members, f = members + 1, factor.next
    return members, floor < _SAFE


@inline
def _prepare(
    work: Work, v: int, message: Record, split: int, size: int, logs: bool, space: Space
) -> None:
    """Index each factor over a block, and bring messages into the form that the bucket uses."""
    variables, axes, places, arena = work.variables, work.axes, space.places, space.arena
    f, row = variables[v].bucket, 0
    while f != NONE:
        factor = work.factors[f]
        for a in range(factor.first, factor.end):
            variables[axes[a].variable].stride = axes[a].stride
        places[unsigned(row)], filled, run, pace = 0, 1, 1, 0
        for a in range(message.end - 1, split - 2, -1):
            inner = variables[unsigned(axes[a].variable) if a >= split else unsigned(v)]
            stride = inner.stride
            pace = min(stride, 1) if filled == 1 else pace
            run *= inner.states if (run == filled) & (stride == pace * filled) else 1
            for i in range(row, row + filled * (inner.states - 1)):
                places[unsigned(i + filled)] = places[unsigned(i)] + stride
            filled *= inner.states
        factor.run, factor.pace = run, pace
        for a in range(factor.first, factor.end):
            variables[axes[a].variable].stride = 0

        if factor.kind != TABLE and factor.kind != PROBE and factor.logs != logs:
            for i in range(factor.offset, factor.offset + factor.size):
                arena[i] = np.log(arena[i]) if logs else np.exp(arena[i])
            factor.logs = logs
        f, row = factor.next, row + size


@inline
def _shift(work: Work, factor: Record) -> int:
    """How far the present block lies from a factor's first."""
    shift = 0
    for a in range(factor.first, factor.end):
        axis = work.axes[unsigned(a)]
        shift += work.variables[axis.variable].digit * axis.stride
    return shift


@inline
def _multiply(
    entries: Floats, work: Work, f: int, size: int, shifted: bool, logs: bool, space: Space
) -> None:
    block, places = space.block, space.places
    row, second = 0, work.factors[f].next
    if not logs and second != NONE and _scattered(work, f) and _scattered(work, second):
        _multiply_two(entries, work, f, size, shifted, space)
        f, row = work.factors[second].next, 2 * size
    else:
        for i in range(size):
            block[i] = 0.0 if logs else 1.0
    while f != NONE:
        factor = work.factors[f]
        if factor.kind != PROBE:
            base = factor.offset + (_shift(work, factor) if shifted else 0)
            source = entries if factor.kind == TABLE else space.arena
            if logs:
                base += len(entries) // 2 if factor.kind == TABLE else 0
                for i in range(size):
                    block[i] += source[unsigned(base) + places[unsigned(row + i)]]
            elif factor.run >= _LONG_RUN:
                _multiply_runs(source, base, factor, row, size, space)
            else:
                for i in range(size):
                    block[i] *= source[unsigned(base) + places[unsigned(row + i)]]
        f, row = factor.next, row + size


@inline
def _scattered(work: Work, f: int) -> bool:
    return bool(work.factors[f].kind != PROBE and work.factors[f].run < _LONG_RUN)


@inline
def _multiply_two(
    entries: Floats, work: Work, f: int, size: int, shifted: bool, space: Space
) -> None:
    """Start a block from its first two factors in one pass. Most buckets hold no more."""
    one = work.factors[f]
    two = work.factors[one.next]
    left = entries if one.kind == TABLE else space.arena
    right = entries if two.kind == TABLE else space.arena
    a = unsigned(one.offset + (_shift(work, one) if shifted else 0))
    b = unsigned(two.offset + (_shift(work, two) if shifted else 0))
    for i in range(size):
        space.block[i] = left[a + space.places[i]] * right[b + space.places[unsigned(size + i)]]


@inline
def _multiply_runs(
    source: Floats, base: int, factor: Record, row: int, size: int, space: Space
) -> None:
    """With no index to follow inside a run, the processor multiplies several entries at once."""
    block, run = space.block, factor.run
    for start in range(0, size, run):
        first = base + space.places[unsigned(row + start)]
        if factor.pace:
            for i in range(run):
                block[unsigned(start + i)] *= source[unsigned(first + i)]
        else:
            value = source[unsigned(first)]
            for i in range(run):
                block[unsigned(start + i)] *= value


@inline
def _leave_logs(states: int, columns: int, space: Space) -> None:
    """Turn a block of logarithms into numbers, each column relative to its own largest."""
    block = space.block
    for column in range(columns):
        peak = -1e300
        for state in range(states):
            peak = max(peak, block[state * columns + column])
        for state in range(states):
            block[state * columns + column] = np.exp(block[state * columns + column] - peak)
        space.peaks[column] = peak


@inline
def _total(states: int, columns: int, best: bool, space: Space) -> None:
    """Sum each column. To maximise instead, first clear all but its best state."""
    block, totals = space.block, space.totals
    for column in range(columns if best else 0):
        kept = column
        for state in range(1, states):
            other = state * columns + column
            if block[other] > block[kept]:
                kept, other = other, kept
            block[other] = 0.0
    if columns < _LONG_RUN:
        for column in range(columns):
            total = 0.0
            for state in range(states):
                total += block[unsigned(state * columns + column)]
            totals[column] = total
        return
    for column in range(columns):
        totals[column] = block[column]
    for state in range(1, states):
        for column in range(columns):
            totals[column] += block[unsigned(state * columns + column)]


@inline
def _send(message: Record, start: int, columns: int, logs: bool, space: Space) -> None:
    message.logs = logs
    base = message.offset + start
    for column in range(columns):
        total = space.totals[column]
        space.arena[unsigned(base + column)] = (
            np.log(total) + space.peaks[column] if logs else total
        )


@inline
def _condition(states: int, columns: int, posterior: int, space: Space) -> None:
    """Scale each column to sum to its posterior, which makes the block a joint posterior."""
    block, totals = space.block, space.totals
    for column in range(columns):
        total = totals[column]
        totals[column] = space.arena[unsigned(posterior + column)] / total if total > 0 else 0.0
    if columns < _LONG_RUN:
        for column in range(columns):
            scale = totals[column]
            for state in range(states):
                block[unsigned(state * columns + column)] *= scale
        return
    for state in range(states):
        for column in range(columns):
            block[unsigned(state * columns + column)] *= totals[column]


@inline
def _distribute(work: Work, f: int, size: int, shifted: bool, space: Space, answer: Floats) -> None:
    row = 0
    while f != NONE:
        factor = work.factors[f]
        if factor.posterior != NONE:
            base = factor.posterior + (_shift(work, factor) if shifted else 0)
            target = answer if factor.kind == PROBE else space.arena
            if factor.run >= _LONG_RUN:
                _add_runs(target, base, factor, row, size, space)
            else:
                for i in range(size):
                    target[unsigned(base) + space.places[unsigned(row + i)]] += space.block[i]
        f, row = factor.next, row + size


@inline
def _add_runs(target: Floats, base: int, factor: Record, row: int, size: int, space: Space) -> None:
    block, run = space.block, factor.run
    for start in range(0, size, run):
        first = base + space.places[unsigned(row + start)]
        if factor.pace:
            for i in range(run):
                target[unsigned(first + i)] += block[unsigned(start + i)]
        else:
            total = 0.0
            for i in range(run):
                total += block[unsigned(start + i)]
            target[unsigned(first)] += total


@lean_kernel
def _rescale(factor: Record, arena: Floats) -> float:
    """Scale a factor to peak near one, and note its floor. Returns the log of the divisor."""
    base, size = factor.offset, factor.size
    zero = -np.inf if factor.logs else 0.0
    highest, lowest = zero, np.inf
    for i in range(size):
        value = arena[unsigned(base + i)]
        highest = max(highest, value)
        lowest = min(lowest, value if value > zero else np.inf)
    if highest == zero:
        return -np.inf
    if factor.logs:
        for i in range(size):
            arena[unsigned(base + i)] -= highest
        factor.floor = np.exp(lowest - highest)
        return highest
    if _NEAR_ONE < highest <= 1.0 and factor.end > factor.first:  # nothing reads a root's message
        factor.floor = lowest
        return 0.0
    scale = 1.0 / highest
    for i in range(size):
        arena[unsigned(base + i)] *= scale
    factor.floor = lowest * scale
    return float(np.log(highest))

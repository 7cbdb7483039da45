"""Step three: sum-product (or max-product) over the buckets.

A bucket's product is never stored whole. It is formed a block at a time: every state of the
bucket's variable, by as many of the message's last axes as fit in the CPU cache. The forward pass
sums the variable out of a block, into the message. The backward pass normalises the block to
P(variable | separator), multiplies it by the separator's posterior, and marginalises it onto each
factor that needs a posterior.

Messages are rescaled, and a bucket whose product could underflow works in logarithms, so a result
of zero is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.structures import LIKELIHOOD, NONE, TABLE, TARGET, Record, Workspace
from priora.numerics.arrays import Floats
from priora.numerics.kernels import kernel, signed, unsigned

BLOCK_SIZE = 4096  # entries (32 KB, a typical L1 cache), unless one variable has more states
MAX_INDICES = 16 * BLOCK_SIZE  # for all of a bucket's factors; over 16 of them shrink the block
_LONG_RUN = 8  # entries; a shorter run is not worth a loop of its own
_RESCALE_BELOW = 0.01  # a message whose maximum is between this and one is not worth rescaling
_MIN_PRODUCT = 1e-280  # below this, use logarithms; floats lose precision from 1e-308


class Buffers(NamedTuple):
    arena: Floats  # likelihoods, then messages and their posteriors
    block: Floats  # states of the bucket's variable by columns, a column per entry of the message
    totals: Floats  # a block's columns, summed
    peaks: Floats  # each column's maximum, when working in logarithms
    indices: NDArray[np.uint32]  # for each factor in a bucket, the indices of a block's entries


@kernel(refcount=False)
def eliminate(
    entries: Floats,
    likelihoods: Floats,
    work: Workspace,
    inputs: int,
    active: int,
    maximise: bool,
    weight: float,
    buffers: Buffers,
    answer: Floats,
) -> float:
    """Add `weight` times each target's posterior into `answer`. Returns the log of the factors'
    product, summed (or maximised) over their variables."""
    arena = buffers.arena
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
        has_target, root = message.posterior != NONE, message.first == message.end
        if forward and has_target:
            for i in range(message.posterior, message.posterior + message.size):
                arena[i] = weight if root else 0.0
        # A root's posterior is known already, so both passes share one product.
        backward = has_target and forward == root
        if forward or backward:
            take_max = maximise and work.variables[v].queried
            _process_bucket(entries, work, v, message, forward, backward, take_max, buffers, answer)
        if forward:
            log_probability += _rescale(message, arena)
    return log_probability


@kernel(inline=True)
def _process_bucket(
    entries: Floats,
    work: Workspace,
    v: int,
    message: Record,
    forward: bool,
    backward: bool,
    take_max: bool,
    buffers: Buffers,
    answer: Floats,
) -> None:
    """Run the forward pass, the backward pass or both on the bucket of `v`, block by block."""
    variable = work.variables[v]
    states, bucket = variable.states, variable.bucket
    members, logs = _inspect_bucket(work, bucket)
    # Indexing costs in proportion to a block's size, and looping to their number: hence the root.
    limit = min(BLOCK_SIZE, MAX_INDICES // members, int(8 * np.sqrt(states * message.size)))
    columns, split = signed(1), message.end
    while split > message.first:
        wider = columns * work.variables[work.axes[split - 1].variable].states
        if states * wider > limit:
            break
        columns, split = wider, split - 1
    size = states * columns
    _index_factors(work, v, message, split, size, logs, buffers)

    start = signed(0)
    while start < message.size:
        _multiply(entries, work, bucket, size, start > 0, logs, buffers)
        if logs:
            _exponentiate(states, columns, buffers)
        _sum_out(states, columns, take_max, buffers)
        if forward:
            _write_message(message, start, columns, logs, buffers)
        if backward:
            _scale_to_posterior(states, columns, message.posterior + start, buffers)
            _add_to_posteriors(work, bucket, size, start > 0, buffers, answer)
        start += columns
        for a in range(split - 1, message.first - 1, -1):
            outer = work.variables[work.axes[a].variable]
            outer.digit += 1
            if outer.digit < outer.states:
                break
            outer.digit = 0


@kernel(inline=True)
def _inspect_bucket(work: Workspace, f: int) -> tuple[int, bool]:
    """Count a bucket's factors, and tell whether their product could underflow."""
    members, min_positive = 0, 1.0
    while f != NONE:
        factor = work.factors[f]
        if factor.kind != TARGET and min_positive >= _MIN_PRODUCT:
            min_positive *= factor.min_positive
        members, f = members + 1, factor.next
    return members, min_positive < _MIN_PRODUCT


@kernel(inline=True)
def _index_factors(
    work: Workspace, v: int, message: Record, split: int, size: int, logs: bool, buffers: Buffers
) -> None:
    """Index each factor over a block, and convert messages to or from logarithms as needed."""
    variables, axes, indices, arena = work.variables, work.axes, buffers.indices, buffers.arena
    f, row = variables[v].bucket, 0
    while f != NONE:
        factor = work.factors[f]
        for a in range(factor.first, factor.end):
            variables[axes[a].variable].stride = axes[a].stride
        indices[unsigned(row)], filled, run, run_stride = 0, 1, 1, 0
        for a in range(message.end - 1, split - 2, -1):
            inner = variables[unsigned(axes[a].variable) if a >= split else unsigned(v)]
            stride = inner.stride
            run_stride = min(stride, 1) if filled == 1 else run_stride
            run *= inner.states if (run == filled) & (stride == run_stride * filled) else 1
            for i in range(row, row + filled * (inner.states - 1)):
                indices[unsigned(i + filled)] = indices[unsigned(i)] + stride
            filled *= inner.states
        factor.run, factor.run_stride = run, run_stride
        for a in range(factor.first, factor.end):
            variables[axes[a].variable].stride = 0

        if factor.kind != TABLE and factor.kind != TARGET and factor.logs != logs:
            for i in range(factor.offset, factor.offset + factor.size):
                arena[i] = np.log(arena[i]) if logs else np.exp(arena[i])
            factor.logs = logs
        f, row = factor.next, row + size


@kernel(inline=True)
def _block_offset(work: Workspace, factor: Record) -> int:
    """The offset of the current block within a factor."""
    shift = 0
    for a in range(factor.first, factor.end):
        axis = work.axes[unsigned(a)]
        shift += work.variables[axis.variable].digit * axis.stride
    return shift


@kernel(inline=True)
def _multiply(
    entries: Floats, work: Workspace, f: int, size: int, shifted: bool, logs: bool, buffers: Buffers
) -> None:
    block, indices = buffers.block, buffers.indices
    row, second = 0, work.factors[f].next
    if not logs and second != NONE and _has_short_runs(work, f) and _has_short_runs(work, second):
        _multiply_two(entries, work, f, size, shifted, buffers)
        f, row = work.factors[second].next, 2 * size
    else:
        for i in range(size):
            block[i] = 0.0 if logs else 1.0
    while f != NONE:
        factor = work.factors[f]
        if factor.kind != TARGET:
            base = factor.offset + (_block_offset(work, factor) if shifted else 0)
            source = entries if factor.kind == TABLE else buffers.arena
            if logs:
                base += len(entries) // 2 if factor.kind == TABLE else 0
                for i in range(size):
                    block[i] += source[unsigned(base) + indices[unsigned(row + i)]]
            elif factor.run >= _LONG_RUN:
                _multiply_runs(source, base, factor, row, size, buffers)
            else:
                for i in range(size):
                    block[i] *= source[unsigned(base) + indices[unsigned(row + i)]]
        f, row = factor.next, row + size


@kernel(inline=True)
def _has_short_runs(work: Workspace, f: int) -> bool:
    return bool(work.factors[f].kind != TARGET and work.factors[f].run < _LONG_RUN)


@kernel(inline=True)
def _multiply_two(
    entries: Floats, work: Workspace, f: int, size: int, shifted: bool, buffers: Buffers
) -> None:
    """Start a block from its first two factors in one pass. Most buckets hold no more."""
    one = work.factors[f]
    two = work.factors[one.next]
    left = entries if one.kind == TABLE else buffers.arena
    right = entries if two.kind == TABLE else buffers.arena
    a = unsigned(one.offset + (_block_offset(work, one) if shifted else 0))
    b = unsigned(two.offset + (_block_offset(work, two) if shifted else 0))
    for i in range(size):
        buffers.block[i] = (
            left[a + buffers.indices[i]] * right[b + buffers.indices[unsigned(size + i)]]
        )


@kernel(inline=True)
def _multiply_runs(
    source: Floats, base: int, factor: Record, row: int, size: int, buffers: Buffers
) -> None:
    """Multiply by contiguous or constant runs, which the compiler vectorises."""
    block, run = buffers.block, factor.run
    for start in range(0, size, run):
        first = base + buffers.indices[unsigned(row + start)]
        if factor.run_stride:
            for i in range(run):
                block[unsigned(start + i)] *= source[unsigned(first + i)]
        else:
            value = source[unsigned(first)]
            for i in range(run):
                block[unsigned(start + i)] *= value


@kernel(inline=True)
def _exponentiate(states: int, columns: int, buffers: Buffers) -> None:
    """Exponentiate a block of logarithms, after subtracting each column's maximum."""
    block = buffers.block
    for column in range(columns):
        peak = -1e300  # finite, so that a column of -inf gives zeros and not NaN
        for state in range(states):
            peak = max(peak, block[state * columns + column])
        for state in range(states):
            block[state * columns + column] = np.exp(block[state * columns + column] - peak)
        buffers.peaks[column] = peak


@kernel(inline=True)
def _sum_out(states: int, columns: int, take_max: bool, buffers: Buffers) -> None:
    """Sum each column. To maximise instead, first clear all but its best state."""
    block, totals = buffers.block, buffers.totals
    for column in range(columns if take_max else 0):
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


@kernel(inline=True)
def _write_message(message: Record, start: int, columns: int, logs: bool, buffers: Buffers) -> None:
    message.logs = logs
    base = message.offset + start
    for column in range(columns):
        total = buffers.totals[column]
        buffers.arena[unsigned(base + column)] = (
            np.log(total) + buffers.peaks[column] if logs else total
        )


@kernel(inline=True)
def _scale_to_posterior(states: int, columns: int, posterior: int, buffers: Buffers) -> None:
    """Scale each column to sum to its posterior, which makes the block a joint posterior."""
    block, totals = buffers.block, buffers.totals
    for column in range(columns):
        total = totals[column]
        totals[column] = buffers.arena[unsigned(posterior + column)] / total if total > 0 else 0.0
    if columns < _LONG_RUN:
        for column in range(columns):
            scale = totals[column]
            for state in range(states):
                block[unsigned(state * columns + column)] *= scale
        return
    for state in range(states):
        for column in range(columns):
            block[unsigned(state * columns + column)] *= totals[column]


@kernel(inline=True)
def _add_to_posteriors(
    work: Workspace, f: int, size: int, shifted: bool, buffers: Buffers, answer: Floats
) -> None:
    row = 0
    while f != NONE:
        factor = work.factors[f]
        if factor.posterior != NONE:
            base = factor.posterior + (_block_offset(work, factor) if shifted else 0)
            destination = answer if factor.kind == TARGET else buffers.arena
            if factor.run >= _LONG_RUN:
                _add_runs(destination, base, factor, row, size, buffers)
            else:
                for i in range(size):
                    destination[unsigned(base) + buffers.indices[unsigned(row + i)]] += (
                        buffers.block[i]
                    )
        f, row = factor.next, row + size


@kernel(inline=True)
def _add_runs(
    destination: Floats, base: int, factor: Record, row: int, size: int, buffers: Buffers
) -> None:
    block, run = buffers.block, factor.run
    for start in range(0, size, run):
        first = base + buffers.indices[unsigned(row + start)]
        if factor.run_stride:
            for i in range(run):
                destination[unsigned(first + i)] += block[unsigned(start + i)]
        else:
            total = 0.0
            for i in range(run):
                total += block[unsigned(start + i)]
            destination[unsigned(first)] += total


@kernel(refcount=False)
def _rescale(factor: Record, arena: Floats) -> float:
    """Scale a factor's maximum to about one, and set `min_positive`. Returns the log divisor."""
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
        factor.min_positive = np.exp(lowest - highest)
        return highest
    # Nothing reads a root's message, so its whole value must go into the divisor.
    if _RESCALE_BELOW < highest <= 1.0 and factor.end > factor.first:
        factor.min_positive = lowest
        return 0.0
    scale = 1.0 / highest
    for i in range(size):
        arena[unsigned(base + i)] *= scale
    factor.min_positive = lowest * scale
    return float(np.log(highest))

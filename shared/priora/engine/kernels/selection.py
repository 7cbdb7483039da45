"""Step one: slice the tables by the evidence, and keep those that bear on the question."""

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.layout import (
    FORCED,
    LIKELIHOOD,
    NONE,
    PLAIN,
    PROBE,
    TABLE,
    UNKNOWN,
    WEIGHED,
    Model,
    Question,
    Record,
    Records,
    Work,
)
from priora.numerics.arrays import Codes, Floats
from priora.numerics.kernels import inline, lean_kernel, signed, unsigned


@lean_kernel
def observe(nodes: Records, codes: Codes, roles: NDArray[np.uint8], variables: Records) -> bool:
    """Start a row afresh. False if one of its codes is no state of its variable."""
    valid = True
    for v in range(len(nodes)):
        node, variable, code = nodes[v], variables[v], codes[v]
        valid &= (code >= UNKNOWN) & (code < node.states)
        variable.states = node.states
        variable.code = 0 if node.states == 1 else code
        variable.needed = (code != UNKNOWN) | (roles[v] != PLAIN)
        may_be_zero = (code != UNKNOWN) & (node.zeros >> (code & 63) & 1 != 0)
        variable.suspect = may_be_zero | (roles[v] & WEIGHED != 0)
        variable.asked = variable.active = variable.joined = False
    return valid


@lean_kernel
def select(
    model: Model,
    question: Question,
    roles: NDArray[np.uint8],
    likelihoods: Floats,
    weight: float,
    answer: Floats,
    work: Work,
) -> tuple[int, float]:
    """List the factors in `work`. Returns their count, and the log of the fully observed tables.

    Only ancestors of the findings and the probes matter, since any other table sums to one.
    Unless the question is whole, they must also be joined to a probe, or suspect.
    A fully observed probe is answered on the spot.
    """
    variables, factors = work.variables, work.factors
    count, used, log_probability = signed(0), signed(0), 0.0
    for p in range(len(question.probes)):
        factor, probe = factors[count], question.probes[p]
        if not _slice(probe.offset, question.axes[probe.first : probe.end], factor, used, work):
            answer[factor.offset] += weight
            continue
        factor.kind, factor.posterior = PROBE, factor.offset
        for a in range(factor.first, factor.end):
            variable = variables[work.axes[a].variable]
            variable.needed = variable.asked = True
        count, used = count + 1, factor.end

    _mark_ancestors(model, roles, variables)
    if not question.whole:
        _mark_joined(model, roles, used, work)
    logs = len(model.entries) // 2
    for rank in range(len(model.upward)):
        v = unsigned(model.upward[rank])
        node, variable = model.nodes[v], variables[v]
        if not (variable.needed & (question.whole | variable.joined | variable.suspect)):
            continue
        if roles[v] & WEIGHED and variable.code != UNKNOWN:
            log_probability += likelihoods[node.first_state + variable.code]
        elif roles[v] & WEIGHED:
            factor = factors[count]
            factor.kind, factor.posterior = LIKELIHOOD, NONE
            factor.offset, factor.size = node.first_state, node.states
            factor.first, factor.end = used, used + 1
            work.axes[used].variable, work.axes[used].stride = v, 1
            count, used = count + 1, factor.end
        if roles[v] & FORCED:
            continue

        factor = factors[count]
        if not _slice(node.offset, model.axes[node.first : node.end], factor, used, work):
            log_probability += model.entries[logs + factor.offset]
            continue
        factor.kind, factor.posterior, factor.floor = TABLE, NONE, node.floor
        count, used = count + 1, factor.end

    for a in range(used):
        variables[work.axes[a].variable].active = True
    return count, log_probability


@inline
def _slice(offset: int, axes: Records, factor: Record, used: int, work: Work) -> bool:
    """Make `factor` the part of a table that agrees with the evidence. False if it is one entry."""
    end = used
    for a in range(len(axes)):
        axis = axes[a]
        code = work.variables[axis.variable].code
        # Written without branches, as which variables are observed is unpredictable.
        work.axes[end].variable, work.axes[end].stride = axis.variable, axis.stride
        end += code == UNKNOWN
        offset += max(code, 0) * axis.stride
    factor.offset, factor.first, factor.end = offset, used, end
    return end > used


@inline
def _mark_ancestors(model: Model, roles: NDArray[np.uint8], variables: Records) -> None:
    """Hand `needed` and `suspect` up to the unobserved parents.

    The suspects are then the findings whose tables can give them probability zero, with their
    unobserved ancestors. Whatever states make those possible extend to the whole network, so
    keeping their tables is enough to notice impossible evidence.
    """
    for rank in range(len(model.upward)):
        v = unsigned(model.upward[rank])
        node, variable = model.nodes[v], variables[v]
        needed = variable.needed & (roles[v] & FORCED == 0)
        suspect = needed & variable.suspect
        for a in range(node.first + 1, node.end):  # a table's first axis is its own variable
            parent = variables[model.axes[unsigned(a)].variable]
            parent.needed |= needed & (parent.code == UNKNOWN)
            parent.suspect |= suspect & (parent.code == UNKNOWN)


@inline
def _mark_joined(model: Model, roles: NDArray[np.uint8], probed: int, work: Work) -> None:
    """Find the needed tables that unobserved variables join to the first `probed` axes.

    The evidence separates all others from the probes. `work.order` is free, and holds a stack.
    """
    variables, waiting = work.variables, signed(0)
    for a in range(probed):
        waiting = _reach(work.axes[a].variable, waiting, work)
    while waiting:
        waiting -= 1
        reached = model.nodes[work.order[waiting]]
        for i in range(reached.first_mention, reached.end_mention):
            v = unsigned(model.mentions[unsigned(i)])
            node, variable = model.nodes[v], variables[v]
            if variable.needed & (not variable.joined) & (roles[v] & FORCED == 0):
                variable.joined = True
                for a in range(node.first, node.end):
                    waiting = _reach(model.axes[unsigned(a)].variable, waiting, work)


@inline
def _reach(v: int, waiting: int, work: Work) -> int:
    """Put `v` on the stack, if it is unobserved and has not been there. Returns the height."""
    variable = work.variables[v]
    new = (variable.code == UNKNOWN) & (not variable.active)
    variable.active |= new
    work.order[unsigned(waiting)] = v
    return int(waiting + new)

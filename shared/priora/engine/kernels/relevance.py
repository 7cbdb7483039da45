"""Step one: condition the tables on the evidence, and keep those relevant to the query."""

import numpy as np
from numpy.typing import NDArray

from priora.engine.kernels.structures import (
    HAS_LIKELIHOOD,
    INTERVENED,
    LIKELIHOOD,
    NO_FLAGS,
    NONE,
    TABLE,
    TARGET,
    UNKNOWN,
    NetworkArrays,
    QueryArrays,
    Record,
    Records,
    Workspace,
)
from priora.numerics.arrays import Codes, Floats
from priora.numerics.kernels import kernel, signed, unsigned


@kernel(refcount=False)
def set_evidence(
    nodes: Records, codes: Codes, flags: NDArray[np.uint8], variables: Records
) -> bool:
    """Reset the variables for a new row. False if one of its codes is out of range."""
    valid = True
    for v in range(len(nodes)):
        node, variable, code = nodes[v], variables[v], codes[v]
        valid &= (code >= UNKNOWN) & (code < node.states)
        variable.states = node.states
        variable.code = 0 if node.states == 1 else code
        variable.ancestral = (code != UNKNOWN) | (flags[v] != NO_FLAGS)
        zero_entry = (code != UNKNOWN) & (node.zeros >> (code & 63) & 1 != 0)
        variable.may_be_zero = zero_entry | (flags[v] & HAS_LIKELIHOOD != 0)
        variable.queried = variable.active = variable.connected = False
    return valid


@kernel(refcount=False)
def select_factors(
    network: NetworkArrays,
    query: QueryArrays,
    flags: NDArray[np.uint8],
    likelihoods: Floats,
    weight: float,
    answer: Floats,
    work: Workspace,
) -> tuple[int, float]:
    """List the factors in `work`. Returns their count, and the log of the fully observed tables.

    Barren nodes, which are no ancestor of a finding or a target, sum to one and are dropped. So are
    the tables d-separated from the targets, unless P(evidence) is wanted or they could make it
    zero. A fully observed target is answered at once.
    """
    variables, factors = work.variables, work.factors
    count, used, log_probability = signed(0), signed(0), 0.0
    for p in range(len(query.targets)):
        factor, target = factors[count], query.targets[p]
        if not _slice(target.offset, query.axes[target.first : target.end], factor, used, work):
            answer[factor.offset] += weight
            continue
        factor.kind, factor.posterior = TARGET, factor.offset
        for a in range(factor.first, factor.end):
            variable = variables[work.axes[a].variable]
            variable.ancestral = variable.queried = True
        count, used = count + 1, factor.end

    _mark_ancestors(network, flags, variables)
    if not query.exact_probability:
        _mark_connected(network, flags, used, work)
    logs = len(network.entries) // 2
    for rank in range(len(network.children_first)):
        v = unsigned(network.children_first[rank])
        node, variable = network.nodes[v], variables[v]
        if not (
            variable.ancestral
            & (query.exact_probability | variable.connected | variable.may_be_zero)
        ):
            continue
        if flags[v] & HAS_LIKELIHOOD and variable.code != UNKNOWN:
            log_probability += likelihoods[node.first_state + variable.code]
        elif flags[v] & HAS_LIKELIHOOD:
            factor = factors[count]
            factor.kind, factor.posterior = LIKELIHOOD, NONE
            factor.offset, factor.size = node.first_state, node.states
            factor.first, factor.end = used, used + 1
            work.axes[used].variable, work.axes[used].stride = v, 1
            count, used = count + 1, factor.end
        if flags[v] & INTERVENED:
            continue

        factor = factors[count]
        if not _slice(node.offset, network.axes[node.first : node.end], factor, used, work):
            log_probability += network.entries[logs + factor.offset]
            continue
        factor.kind, factor.posterior, factor.min_positive = TABLE, NONE, node.min_positive
        count, used = count + 1, factor.end

    for a in range(used):
        variables[work.axes[a].variable].active = True
    return count, log_probability


@kernel(inline=True)
def _slice(offset: int, axes: Records, factor: Record, used: int, work: Workspace) -> bool:
    """Make `factor` the table conditioned on the evidence. False if only a scalar is left."""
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


@kernel(inline=True)
def _mark_ancestors(network: NetworkArrays, flags: NDArray[np.uint8], variables: Records) -> None:
    """Propagate `ancestral` and `may_be_zero` to the unobserved parents.

    `may_be_zero` then marks the findings whose tables can give them probability zero, and their
    unobserved ancestors. Any assignment that makes those possible extends to the whole network, so
    their tables suffice to detect impossible evidence.
    """
    for rank in range(len(network.children_first)):
        v = unsigned(network.children_first[rank])
        node, variable = network.nodes[v], variables[v]
        ancestral = variable.ancestral & (flags[v] & INTERVENED == 0)
        may_be_zero = ancestral & variable.may_be_zero
        for a in range(node.first + 1, node.end):  # a table's first axis is its own variable
            parent = variables[network.axes[unsigned(a)].variable]
            parent.ancestral |= ancestral & (parent.code == UNKNOWN)
            parent.may_be_zero |= may_be_zero & (parent.code == UNKNOWN)


@kernel(inline=True)
def _mark_connected(
    network: NetworkArrays, flags: NDArray[np.uint8], target_axes: int, work: Workspace
) -> None:
    """Mark the ancestral tables that unobserved variables link to the first `target_axes` axes.

    This is a depth-first search, with `work.order` as its stack.
    """
    variables, height = work.variables, signed(0)
    for a in range(target_axes):
        height = _push(work.axes[a].variable, height, work)
    while height:
        height -= 1
        reached = network.nodes[work.order[height]]
        for i in range(reached.first_incidence, reached.end_incidence):
            v = unsigned(network.incidence[unsigned(i)])
            node, variable = network.nodes[v], variables[v]
            if variable.ancestral & (not variable.connected) & (flags[v] & INTERVENED == 0):
                variable.connected = True
                for a in range(node.first, node.end):
                    height = _push(network.axes[unsigned(a)].variable, height, work)


@kernel(inline=True)
def _push(v: int, height: int, work: Workspace) -> int:
    """Push `v` if it is unobserved and unvisited. Returns the stack's height."""
    variable = work.variables[v]
    new = (variable.code == UNKNOWN) & (not variable.active)
    variable.active |= new
    work.order[unsigned(height)] = v
    return int(height + new)

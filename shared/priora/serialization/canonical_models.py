"""GeNIe's deterministic and noisy-MAX nodes, expanded to full probability tables."""

import numpy as np

from priora.errors import suggestion
from priora.numerics.arrays import Floats
from priora.serialization.declarations import NodeFamily
from priora.serialization.probabilities import TextSpan, parse_rows


def deterministic(results: TextSpan, family: NodeFamily) -> Floats:
    """`results` names the node's state for each configuration of its parents."""
    codes = {state: code for code, state in enumerate(family.child.states)}
    states = results.words(family, family.row_count, "resulting states")
    for row, state in enumerate(states):
        if state not in codes:
            problem = f"{family.row_name(row)} results in the unknown state {state[:200]!r}."
            raise family.error(problem + suggestion(state, codes), results.line_of(row))
    rows = np.zeros((family.row_count, family.state_count))
    rows[np.arange(family.row_count), [codes[state] for state in states]] = 1
    return rows


def noisy_max(strengths: TextSpan, parameters: TextSpan, family: NodeFamily) -> Floats:
    """Each parent and the leak produce a state independently; the node takes the first listed.

    So P(Y >= y | parents) is the product over the causes of P(Y_cause >= y), with states numbered
    as listed. `parameters` has a row for each state of each parent, then one for the leak. They
    are net parameters, which exclude the leak (Díez, 1993). `strengths` gives the index of the
    parent state that each row belongs to.
    """
    orders = _state_orders(strengths, family)
    causes = [
        f"the row for {parent.name}={parent.states[code]}"
        for parent, order in zip(family.parents, orders, strict=True)
        for code in order
    ] + ["the leak"]
    effects = parse_rows(
        family,
        parameters.words(family, len(causes) * family.state_count, "parameters"),
        lambda row: (parameters.line_of(row * family.state_count), causes[row]),
    )
    tails = effects[:, ::-1].cumsum(axis=1)[:, ::-1]
    rows: Floats = tails[-1].copy()
    start = 0
    for order in orders:
        rows = rows[..., np.newaxis, :] * tails[start + np.argsort(order)]
        start += len(order)
    for state in range(family.state_count - 1):
        rows[..., state] -= rows[..., state + 1]
    return rows


def _state_orders(strengths: TextSpan, family: NodeFamily) -> list[list[int]]:
    sizes = family.shape[:-1]
    if not strengths.text.strip():
        return [list(range(size)) for size in sizes]
    words = strengths.words(family, sum(sizes), "strengths")
    orders = []
    for parent, size in zip(family.parents, sizes, strict=True):
        order, words = words[:size], words[size:]
        if set(order) != set(map(str, range(size))):
            problem = f"the strengths of {parent.name!r} must list 0 to {size - 1}, each once."
            raise family.error(problem, strengths.line)
        orders.append([int(word) for word in order])
    return orders

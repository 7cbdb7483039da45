"""A network as plain data, and the structural rules that the engine and the parsers share."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from priora.errors import InvalidInput
from priora.numerics.arrays import Floats

MAX_PARENTS = 32  # with this many binary parents, a table already takes 64 GB


class NetworkDefinition(NamedTuple):
    """The arguments of `Network`."""

    states: Mapping[str, tuple[str, ...]]
    parents: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, Floats]


def topological_order(parents: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The variables, parents before children. The error for a cycle has its members as `fields`."""
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise InvalidInput(
            f"The arcs form a cycle: {' -> '.join(cycle)}. Remove one of them.", fields=cycle[:-1]
        ) from None

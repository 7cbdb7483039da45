"""A network's structure, validated and laid out for the kernels."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from priora.engine.kernels.solver import find_default_order
from priora.engine.kernels.structures import (
    AXIS,
    NO_FLAGS,
    NODE,
    SCOPE,
    UNKNOWN,
    Integers,
    NetworkArrays,
    QueryArrays,
    Records,
)
from priora.errors import InvalidInput, TooLarge, suggestion
from priora.network_definition import MAX_PARENTS, topological_order
from priora.numerics.arrays import Floats

MAX_ENTRIES = 2**31 - 1  # the kernels index the tables with 32 bits


class Query(NamedTuple):
    """The fields of the kernels' `QueryArrays`, and the length of the answer."""

    targets: Records
    axes: Records
    exact_probability: bool
    maximise: bool
    size: int


class Graph:
    """A network without its probabilities. Variables are numbered in `states` order."""

    def __init__(
        self, states: Mapping[str, Sequence[str]], parents: Mapping[str, Sequence[str]]
    ) -> None:
        if not states:
            raise InvalidInput("A network needs at least one variable.")
        self.states = {name: _states(name, labels) for name, labels in states.items()}
        self.names = tuple(self.states)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        for name in parents:
            self.number(name)
        self.parents = {name: self._parents(name, parents.get(name, ())) for name in self.names}
        self.parents_first = topological_order(self.parents)
        self.shapes = {name: self.shape(self.family(name)) for name in self.names}
        self.offsets = [0, *accumulate(math.prod(shape) for shape in self.shapes.values())]
        if self.offsets[-1] > MAX_ENTRIES:
            largest = max(self.names, key=lambda name: math.prod(self.shapes[name]))
            raise TooLarge(
                f"The tables would hold more than {MAX_ENTRIES:,} entries. "
                f"Give {largest!r} fewer parents.",
                fields=[largest],
            )
        self.first_states = [0, *accumulate(map(len, self.states.values()))]
        self.marginals = lru_cache(maxsize=512)(self._marginals)  # building a query is slow

    def number(self, name: str) -> int:
        try:
            return self.numbers[name]
        except KeyError, TypeError:
            raise InvalidInput(
                f"The network has no variable {name!r}.{suggestion(name, self.names)}",
                fields=[str(name)],
            ) from None

    def distinct(self, names: str | Iterable[str]) -> tuple[str, ...]:
        """One variable or several, checked, without repeats."""
        listed = [names] if isinstance(names, str) else names
        return tuple(dict.fromkeys(self.names[self.number(name)] for name in listed))

    def family(self, name: str) -> tuple[str, ...]:
        return (*self.parents[name], name)

    def shape(self, names: Sequence[str]) -> tuple[int, ...]:
        return tuple(len(self.states[name]) for name in names)

    def span(self, name: str) -> slice:
        """Where a variable lies in an array over all variables' states."""
        number = self.number(name)
        return slice(self.first_states[number], self.first_states[number + 1])

    def ancestors(self, names: Iterable[str]) -> set[str]:
        """The variables themselves and their ancestors."""
        found = set(names)
        for name in reversed(self.parents_first):
            if name in found:
                found.update(self.parents[name])
        return found

    def split(self, entries: Floats) -> dict[str, Floats]:
        """Views, shaped like the tables, of an array over all their entries."""
        spans = zip(self.shapes.items(), self.offsets, self.offsets[1:], strict=False)
        return {name: entries[start:end].reshape(shape) for (name, shape), start, end in spans}

    def query(
        self,
        scopes: Sequence[Sequence[str]],
        *,
        exact_probability: bool = False,
        maximise: bool = False,
    ) -> Query:
        """A query for the joint posterior over each of `scopes`, concatenated."""
        targets: list[tuple[int, int, int]] = []
        axes: list[tuple[int, int]] = []
        size = 0
        for scope in scopes:
            targets.append((size, len(axes), len(axes) + len(scope)))
            stride = 1
            for name in reversed(scope):
                axes.append((self.number(name), stride))
                stride *= len(self.states[name])
            size += stride
        return Query(
            np.array(targets, SCOPE), np.array(axes, AXIS), exact_probability, maximise, size
        )

    def marginal(self, target: str) -> Query:
        try:
            return self.marginals(target)
        except TypeError:  # the cache cannot look up a list
            raise InvalidInput("Name one variable as the target.", fields=["target"]) from None

    def _marginals(self, *targets: str) -> Query:
        return self.query([[name] for name in targets])

    @cached_property
    def families(self) -> Query:
        return self.query([self.family(name) for name in self.names], exact_probability=True)

    @cached_property
    def probability(self) -> Query:
        return self.query([], exact_probability=True)

    @cached_property
    def default_plan(self) -> tuple[Integers, float]:
        """An elimination order for the whole network, and the entries of memory that it needs."""
        count, order, families = len(self.names), self.children_first, self.families
        entries = np.zeros(2 * families.size)
        network = NetworkArrays(self.nodes, families.axes, self.incidence, order, order, entries)
        codes, flags = np.full(count, UNKNOWN, np.int32), np.full(count, NO_FLAGS, np.uint8)
        return find_default_order(network, QueryArrays(*families[:-1]), codes, flags)

    @cached_property
    def nodes(self) -> Records:
        """The kernels' records, but for the fields that depend on the tables."""
        nodes = np.zeros(len(self.names), NODE)
        for field in ("offset", "first", "end"):
            nodes[field] = self.families.targets[field]
        nodes["states"] = np.diff(self.first_states)
        nodes["first_state"] = self.first_states[:-1]
        counts = np.bincount(self.families.axes["variable"])
        nodes["first_incidence"], nodes["end_incidence"] = counts.cumsum() - counts, counts.cumsum()
        return nodes

    @cached_property
    def incidence(self) -> Integers:
        """The table that each axis belongs to, sorted by the axis's variable."""
        scopes, axes = self.families.targets, self.families.axes
        owners = np.repeat(np.arange(len(scopes)), scopes["end"] - scopes["first"])
        return owners[np.argsort(axes["variable"], kind="stable")]

    @cached_property
    def children_first(self) -> Integers:
        return np.array([self.numbers[name] for name in reversed(self.parents_first)], np.int64)

    @cached_property
    def rows(self) -> Integers:
        """Where each distribution starts among all the tables' entries."""
        spans = zip(self.offsets, self.offsets[1:], self.states.values(), strict=False)
        return np.concatenate([np.arange(start, end, len(labels)) for start, end, labels in spans])

    def _parents(self, name: str, parents: Sequence[str]) -> tuple[str, ...]:
        if isinstance(parents, str | set | frozenset):
            raise InvalidInput(f"Give the parents of {name!r} as a list.", fields=[name])
        for parent in parents:
            if parent not in self.states:
                raise InvalidInput(
                    f"{name!r} has a parent {parent!r} that is not a variable."
                    f"{suggestion(parent, self.names)}",
                    fields=[name],
                )
        if len(set(parents)) < len(parents):
            raise InvalidInput(f"{name!r} has the same parent twice.", fields=[name])
        if len(parents) > MAX_PARENTS:
            raise TooLarge(f"{name!r} has more than {MAX_PARENTS} parents.", fields=[name])
        return tuple(map(str, parents))


def _states(name: str, labels: Sequence[str]) -> tuple[str, ...]:
    if isinstance(labels, str | set | frozenset) or len(labels) == 0:
        raise InvalidInput(f"Give {name!r} a list of at least one state.", fields=[str(name)])
    if not all(isinstance(text, str) for text in (name, *labels)):
        raise InvalidInput(f"The name and states of {name!r} must be text.", fields=[str(name)])
    if len(set(labels)) < len(labels):
        raise InvalidInput(f"{name!r} has the same state twice.", fields=[name])
    return tuple(map(str, labels))

"""A mutable DAG that respects a plan's required arcs, forbidden arcs and tiers."""

import math

import numpy as np

from priora.study.network import NetworkPlan
from priora_trainer.learning.discrete_data import DiscreteData, Mask

MAX_CELLS = 2**14  # of a table with a learned parent; few cohorts could fill a larger one


class ConstrainedGraph:
    """`arcs`, `required` and `allowed` are adjacency matrices, children by parents."""

    def __init__(self, data: DiscreteData, plan: NetworkPlan) -> None:
        count, position = len(data.names), data.position
        self._sizes, self._max_parents = data.sizes, plan.max_parents or count
        self.required = np.zeros((count, count), dtype=bool)
        self.allowed = ~np.eye(count, dtype=bool)
        for parent, child in plan.arcs:
            self.required[position[child], position[parent]] = True
        for parent, child in plan.forbidden:
            self.allowed[position[child], position[parent]] = False
        tier = np.full(count, np.nan)
        for rank, names in enumerate(plan.tiers):
            tier[[position[name] for name in names]] = rank
        self.allowed &= ~(tier > tier[:, None])
        self.arcs = self.required.copy()

    def parents(self, child: int) -> list[int]:
        return self.arcs[child].nonzero()[0].tolist()  # type: ignore[no-any-return]

    def parent_sets(self) -> list[list[int]]:
        return [self.parents(child) for child in range(len(self.arcs))]

    def candidates(self, child: int) -> Mask:
        """The variables that could become a parent of `child`, if they made no cycle."""
        parents = self.parents(child)
        free = self.allowed[child] & ~self.arcs[child] & (len(parents) < self._max_parents)
        if parents:
            free &= self._sizes <= MAX_CELLS // math.prod(self._sizes[[*parents, child]].tolist())
        return np.asarray(free)

    def add(self, parent: int, child: int) -> bool:
        """Adds the arc if the plan allows it and it makes no cycle, and tells whether it did."""
        if not self.candidates(child)[parent] or _ancestors(self.arcs, parent)[child]:
            return False
        self.arcs[child, parent] = True
        return True


def _ancestors(arcs: Mask, variable: int) -> Mask:
    found = frontier = arcs[variable]
    while frontier.any():
        frontier = arcs[frontier].any(axis=0) & ~found
        found = found | frontier
    return np.asarray(found)

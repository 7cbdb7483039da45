"""Searches for the subset of highest merit. Adding one is a function and a row of `_SEARCHES`."""

import heapq
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from priora.study.baselines import Selection

Subset = tuple[int, ...]
"""Findings' indices, ascending."""

Merit = Callable[[Subset], float]

_TIE = 1e-9
"""Merits this close count as equal, so that rounding cannot choose between subsets."""

_PATIENCE = 5
"""Expansions without improvement before best-first search stops, as in WEKA."""

_PARTICLES, _ITERATIONS = 20, 20
"""At most 400 subsets in all, which trades the swarm's convergence for time."""

_ACCELERATION = 2.0
"""Kennedy and Eberhart's constant, with which a particle overshoots its goal half the time."""

_MAX_VELOCITY = 4.0
"""Leaves every finding a chance of about 2% of flipping, so that the swarm keeps exploring."""


class _BudgetExhausted(Exception):
    """The search has scored as many subsets as the selection allows."""


class _SearchState:
    """The subsets tried so far and the `best` of them. Ties go to the smaller, then the earlier."""

    def __init__(self, merit: Merit, findings: int, selection: Selection) -> None:
        self.findings, self.selection, self._merit = findings, selection, merit
        self.max_size = min(selection.count or findings, findings)
        self.start: Subset = tuple(range(findings)) if selection.direction == "backward" else ()
        self.best: Subset = ()
        self.tried: dict[Subset, float] = {(): -math.inf}

    def merit(self, subset: Subset) -> float:
        if subset not in self.tried:
            if len(self.tried) > self.selection.subsets:
                raise _BudgetExhausted
            self.tried[subset] = self._merit(subset)
            lead = self.tried[subset] - self.tried[self.best]
            if lead > _TIE or (lead > -_TIE and len(subset) < len(self.best)):
                self.best = subset
        return self.tried[subset]

    def successors(self, subset: Subset) -> Iterator[Subset]:
        """The untried subsets with one finding added, or removed in a backward search."""
        for finding in range(self.findings):
            if (finding in subset) == bool(self.start):
                successor = tuple(sorted({*subset} ^ {finding}))
                if len(successor) <= self.max_size and successor not in self.tried:
                    yield successor


def search(merit: Merit, findings: int, selection: Selection, seed: int) -> Subset:
    """The best subset that the selection's search finds, within its budget. It is never empty."""
    state = _SearchState(merit, findings, selection)
    with suppress(_BudgetExhausted):
        _SEARCHES[selection.search or "best_first"](state, np.random.default_rng(seed))
    return state.best


def _best_first(state: _SearchState, _: np.random.Generator, patience: int = _PATIENCE) -> None:
    """Expands the best open subset, until `patience` expansions in a row bring no improvement."""
    frontier, failures = [(-state.merit(state.start), state.start)], 0
    while frontier and failures < patience:
        best = state.best
        for successor in state.successors(heapq.heappop(frontier)[1]):
            merit = round(state.merit(successor), 10)  # so that equal merits tie exactly
            heapq.heappush(frontier, (-merit, successor))
        failures = failures + 1 if state.best == best else 0


def _ranker(state: _SearchState, _: np.random.Generator) -> None:
    """Ranks findings by their merit alone, and keeps the first `count`, or else the best number."""
    ranked = sorted(range(state.findings), key=lambda finding: -state.merit((finding,)))
    if state.selection.count:
        state.best = tuple(sorted(ranked[: state.max_size]))
        return
    for size in range(2, state.findings + 1):
        state.merit(tuple(sorted(ranked[:size])))


def _particle_swarm(state: _SearchState, random: np.random.Generator) -> None:
    """Binary particle swarm optimisation, after Kennedy and Eberhart (1997).

    A particle's velocity is the log odds of its including each finding. It accelerates towards
    the particle's own best subset and the swarm's.
    """
    shape = _PARTICLES, state.findings
    velocities, own_best = np.zeros(shape), np.zeros(shape)
    own_merit = np.full(_PARTICLES, -math.inf)
    for _ in range(_ITERATIONS):
        positions = np.zeros(shape)
        for particle, draws in enumerate(random.logistic(velocities)):
            size = min(max(np.count_nonzero(draws > 0), 1), state.max_size)
            subset = np.sort(np.argsort(-draws)[:size])
            positions[particle, subset] = 1
            if (merit := state.merit(tuple(subset.tolist()))) > own_merit[particle]:
                own_best[particle], own_merit[particle] = positions[particle], merit
        for goal in (own_best, own_best[own_merit.argmax()]):
            velocities += _ACCELERATION * random.random(shape) * (goal - positions)
        velocities = velocities.clip(-_MAX_VELOCITY, _MAX_VELOCITY)


_SEARCHES: dict[str, Callable[[_SearchState, np.random.Generator], None]] = {
    "best_first": _best_first,
    "greedy_stepwise": partial(_best_first, patience=1),
    "particle_swarm": _particle_swarm,
    "ranker": _ranker,
}

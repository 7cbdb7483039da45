"""Hill climbing and tabu search over DAGs, by adding, removing and reversing one arc at a time."""

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel
from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.discrete_data import Mask
from priora_trainer.learning.family_scores import FamilyScorer

type _Best = tuple[float, Mask]

_TIE = 1e-6  # so that rounding does not choose between Markov equivalent graphs

# Tenure is how many moves an arc stays tabu, and patience how many may fail to beat the best graph.
# These and the restarts around each variable trade score against time.
_TENURE, _PATIENCE = 10, 10
_FIRST_TENURE, _FIRST_PATIENCE = 30, 200
_ROUNDS = 3
_RESTART_WORK = 40_000  # the limit on restarts times variables


class LocalSearch:
    """Changes a graph's arcs to raise its score.

    `_gains[child, parent]` is what adding that arc gains, or removing it if it is there, and
    `_value` is the sum of the gains made. Each family is scored once, for all its neighbours.
    """

    def __init__(self, graph: ConstrainedGraph, scorer: FamilyScorer) -> None:
        self._graph, self._scorer = graph, scorer
        self._families: dict[tuple[int, ...], Floats] = {}
        self._gains = np.array([self._gains_of(child) for child in range(len(graph.arcs))])
        self._reachable = np.empty_like(graph.arcs)
        self._tabu_until = np.zeros(graph.arcs.shape, dtype=np.int32)
        self._step, self._value = 0, 0.0

    def climb(self) -> None:
        """Makes the best move until none gains."""
        # With unknown values each gain uses different rows, so moves could cycle.
        for _ in range(30 * len(self._gains)):
            if not self._move(_TIE, tenure=0):
                return

    def climb_sideways(self) -> None:
        """Hill climbing with sideways moves, since an equivalent graph may have a removable arc."""
        for _ in range(3 * len(self._gains)):
            if not self._move(-_TIE, _TENURE):
                break
        self._step += _TENURE
        self.climb()

    def tabu(self, random: np.random.Generator) -> None:
        """Tabu search from a local optimum, which ends at the best graph seen.

        It cannot reverse many arcs at once, so it also restarts around each variable.
        """
        self.climb()
        count = len(self._gains)
        best = self._walk((self._value, self._graph.arcs.copy()), _FIRST_TENURE, _FIRST_PATIENCE)
        centres = np.concatenate([random.permutation(count) for _ in range(_ROUNDS)])
        for centre in centres[: _RESTART_WORK // count]:
            tenure = int(random.integers(1, 2 * _TENURE))
            self._clear_around(centre, tenure)
            self.climb()
            self._step += tenure
            self.climb()
            best = self._walk(best, _TENURE, _PATIENCE)
        self.climb()

    def _clear_around(self, centre: int, tenure: int) -> None:
        """Removes the arcs into a variable and into its neighbours, and makes them tabu."""
        arcs, required = self._graph.arcs, self._graph.required
        for child in [centre, *np.flatnonzero(arcs[centre] | arcs[:, centre])]:
            for parent in np.flatnonzero(arcs[child] & ~required[child]).tolist():
                self._toggle(child, parent, tenure)

    def _walk(self, best: _Best, tenure: int, patience: int) -> _Best:
        """Moves until `patience` moves in a row fail to beat `best`, then returns to the best."""
        left = patience
        while left >= 0:
            if self._value > best[0] + _TIE:
                best, left = (self._value, self._graph.arcs.copy()), patience
            left = left - 1 if left and self._move(-np.inf, tenure) else -1
        self._value, arcs = best
        changed = np.flatnonzero((arcs != self._graph.arcs).any(axis=1))
        self._graph.arcs[:] = arcs
        for child in changed.tolist():
            self._gains[child] = self._gains_of(child)
        self._step += tenure
        return best

    def _move(self, min_gain: float, tenure: int) -> bool:
        """Makes the best legal move if it gains more than `min_gain`, and tells whether it did."""
        arcs = self._graph.arcs
        links = np.flatnonzero(arcs)
        _transitive_closure(links, self._reachable)
        child, parent, reverse = _best_move(
            arcs, links, self._reachable, self._gains, self._tabu_until, self._step, min_gain
        )
        if child < 0:
            return False
        self._step += 1
        self._toggle(child, parent, tenure)
        if reverse:
            self._toggle(parent, child, tenure)
        return True

    def _toggle(self, child: int, parent: int, tenure: int) -> None:
        self._value += self._gains[child, parent]
        self._graph.arcs[child, parent] ^= True
        self._tabu_until[child, parent] = self._step + tenure
        self._gains[child] = self._gains_of(child)

    def _gains_of(self, child: int) -> Floats:
        parents = self._graph.parents(child)
        if (gains := self._families.get(family := (*parents, child))) is None:
            gains = self._families[family] = np.full(len(self._graph.arcs), -np.inf)
            candidates = self._graph.candidates(child).nonzero()[0]
            gains[candidates] = self._scorer.gains(child, parents, candidates)
            for parent in parents:
                if not self._graph.required[child, parent]:
                    gains[parent] = -self._scorer.arc_gain(child, parents, parent)
        return gains


@kernel
def _transitive_closure(links: Indices, reachable: Mask) -> None:
    """Sets `reachable[a, b]` where `b` is `a` or descends from it.

    `links` are the arcs' sorted flat indices in the adjacency matrix.
    """
    count = len(reachable)
    starts, waiting = np.zeros(count + 1, np.intp), np.zeros(count, np.intp)
    for link in links:
        starts[link // count + 1] += 1
        waiting[link % count] += 1
    ready, found = np.zeros(count, np.intp), 0
    for variable in range(count):
        starts[variable + 1] += starts[variable]
        for other in range(count):
            reachable[variable, other] = other == variable
        if waiting[variable] == 0:
            ready[found] = variable
            found += 1
    for turn in range(count):
        child = ready[turn]
        for at in range(starts[child], starts[child + 1]):
            parent = links[at] % count
            above, below = reachable[parent], reachable[child]
            for other in range(count):
                above[other] |= below[other]
            waiting[parent] -= 1
            if waiting[parent] == 0:
                ready[found] = parent
                found += 1


@kernel
def _best_move(
    arcs: Mask,
    links: Indices,
    reachable: Mask,
    gains: Floats,
    tabu_until: NDArray[np.int32],
    step: int,
    min_gain: float,
) -> tuple[int, int, bool]:
    """The child and parent of the best move that gains more than `min_gain`, or -1 for none.

    The last value tells a reversal from an addition or a removal.
    """
    count, best = len(arcs), (-1, -1, False)
    for child in range(count):
        for parent in range(count):
            gain = gains[child, parent]
            if (
                gain > min_gain
                and not reachable[child, parent]
                and tabu_until[child, parent] <= step
            ):
                best, min_gain = (child, parent, False), gain + _TIE
    for link in links:
        child, parent = link // count, link % count
        gain = gains[child, parent] + gains[parent, child]
        if gain > min_gain and max(tabu_until[child, parent], tabu_until[parent, child]) <= step:
            for other in range(count):
                if other != child and arcs[other, parent] and reachable[other, child]:
                    break
            else:
                best, min_gain = (child, parent, True), gain + _TIE
    return best

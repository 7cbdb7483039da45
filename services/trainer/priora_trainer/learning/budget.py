"""Keeps a graph's tables, and the memory that exact inference needs, within limits."""

import math
from bisect import bisect_left

import networkx as nx
import numpy as np
from networkx.algorithms.approximation import treewidth_min_degree

from priora.errors import TooLarge
from priora.network import MEMORY_BUDGET, Network
from priora.text.phrases import listed
from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.discrete_data import DiscreteData, Mask
from priora_trainer.learning.family_scores import FamilyScorer

MAX_ENTRIES = 2**22  # 32 MiB for one table, of which smoothing makes several copies


def refuse_if_too_large(data: DiscreteData, arcs: Mask) -> None:
    """Names the variables at fault if these arcs, children by parents, could not be served."""
    for name, size, parents in zip(data.names, data.sizes.tolist(), arcs, strict=True):
        if (entries := size * math.prod(data.sizes[parents].tolist())) > MAX_ENTRIES:
            raise TooLarge(
                f"With its {parents.sum()} parents, the table of {name!r} would have {entries:,} "
                f"entries, and the limit is {MAX_ENTRIES:,}. Give it fewer parents or states.",
                fields=[name],
            )
    if _bytes_needed(data, arcs) > MEMORY_BUDGET:
        moral = nx.moral_graph(nx.from_numpy_array(arcs.T, create_using=nx.DiGraph))
        clique = max(
            treewidth_min_degree(moral)[1], key=lambda bag: sum(np.log(data.sizes[[*bag]]))
        )
        names = sorted(data.names[variable] for variable in clique)
        raise TooLarge(
            f"The arcs tie {len(names)} variables together ({listed(names, 12)}), so that a "
            f"question could need more than {MEMORY_BUDGET >> 20} MiB. Remove arcs among them, or "
            "merge states.",
            fields=names,
        )


def prune(graph: ConstrainedGraph, data: DiscreteData, budget: int) -> None:
    """Drops learned arcs in order of their BIC gain, until no query needs over `budget` bytes."""
    learned = np.argwhere(graph.arcs & ~graph.required)
    if not len(learned) or _bytes_needed(data, graph.arcs) <= budget:
        return
    budget = max(budget, _bytes_needed(data, graph.required))
    scorer = FamilyScorer(data, "bic")
    gains = [scorer.arc_gain(child, graph.parents(child), parent) for child, parent in learned]
    weakest = learned[np.argsort(np.round(gains, 6), kind="stable")]

    def without(count: int) -> Mask:
        arcs = graph.arcs.copy()
        arcs[tuple(weakest[:count].T)] = False
        return arcs

    def fits(count: int) -> bool:
        return _bytes_needed(data, without(count)) <= budget

    graph.arcs = without(bisect_left(range(len(weakest)), True, key=fits))


def _bytes_needed(data: DiscreteData, arcs: Mask) -> int:
    states, parents, tables = {}, {}, {}
    for name, size, row in zip(data.names, data.sizes, arcs, strict=True):
        states[name] = list(map(str, range(size)))
        parents[name] = [data.names[parent] for parent in row.nonzero()[0]]
        tables[name] = np.full((*data.sizes[row], size), 1 / size)
    return Network(states, parents, tables).worst_case_bytes()

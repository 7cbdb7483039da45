"""Keeps a graph small enough for every question to be answered within the serving budget."""

import math
from bisect import bisect_left

import networkx as nx
import numpy as np
from networkx.algorithms.approximation import treewidth_min_degree

from priora.errors import TooLarge
from priora.network import MEMORY_BUDGET, Network
from priora.text.phrases import listed
from priora_trainer.learning.counts import Flags, Sample
from priora_trainer.learning.draft import Draft
from priora_trainer.learning.scores import Scorer

MOST_ENTRIES = 2**22
"""In one table. Smoothing makes several copies of it."""


def refuse_if_too_large(sample: Sample, arcs: Flags) -> None:
    """Names the variables at fault if these arcs, children by parents, could not be served."""
    for name, size, parents in zip(sample.names, sample.sizes.tolist(), arcs, strict=True):
        if (entries := size * math.prod(sample.sizes[parents].tolist())) > MOST_ENTRIES:
            raise TooLarge(
                f"With its {parents.sum()} parents, the table of {name!r} would have {entries:,} "
                f"entries, and the limit is {MOST_ENTRIES:,}. Give it fewer parents or states.",
                fields=[name],
            )
    if _bytes_needed(sample, arcs) > MEMORY_BUDGET:
        moral = nx.moral_graph(nx.from_numpy_array(arcs.T, create_using=nx.DiGraph))
        knot = max(
            treewidth_min_degree(moral)[1], key=lambda bag: sum(np.log(sample.sizes[[*bag]]))
        )
        names = sorted(sample.names[variable] for variable in knot)
        raise TooLarge(
            f"The arcs tie {len(names)} variables together ({listed(names, 12)}), so that a "
            f"question could need more than {MEMORY_BUDGET >> 20} MiB. Remove arcs among them, or "
            "merge states.",
            fields=names,
        )


def prune(draft: Draft, sample: Sample, budget: int) -> None:
    """Drops learned arcs, the weakest first, until no question needs more than `budget` bytes."""
    learned = np.argwhere(draft.arcs & ~draft.required)
    if not len(learned) or _bytes_needed(sample, draft.arcs) <= budget:
        return
    budget = max(budget, _bytes_needed(sample, draft.required))
    scorer = Scorer(sample, "bic")
    support = [scorer.support(child, draft.parents(child), parent) for child, parent in learned]
    weakest = learned[np.argsort(np.round(support, 6), kind="stable")]

    def without(count: int) -> Flags:
        arcs = draft.arcs.copy()
        arcs[tuple(weakest[:count].T)] = False
        return arcs

    def fits(count: int) -> bool:
        return _bytes_needed(sample, without(count)) <= budget

    draft.arcs = without(bisect_left(range(len(weakest)), True, key=fits))


def _bytes_needed(sample: Sample, arcs: Flags) -> int:
    states, parents, tables = {}, {}, {}
    for name, size, row in zip(sample.names, sample.sizes, arcs, strict=True):
        states[name] = list(map(str, range(size)))
        parents[name] = [sample.names[parent] for parent in row.nonzero()[0]]
        tables[name] = np.full((*sample.sizes[row], size), 1 / size)
    return Network(states, parents, tables).worst_case_bytes()

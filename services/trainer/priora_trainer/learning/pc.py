"""pgmpy's PC algorithm, with a chi-squared test that allows unknown values."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from priora.errors import TooLarge
from priora_trainer.learning.constrained_graph import MAX_CELLS, ConstrainedGraph
from priora_trainer.learning.discrete_data import DiscreteData

MAX_TESTS = 200_000  # bounds the time, which is exponential in the worst case
_MAX_GIVEN = 3  # larger conditioning sets leave too few rows in each stratum


def add_pc_arcs(graph: ConstrainedGraph, data: DiscreteData, significance: float) -> None:
    """Adds the arcs that no test removes. The plan decides directions before the tests do."""
    from pgmpy.causal_discovery import PC

    variables, made = len(data.names), count(1)

    def separated(one: int, other: int, given: Sequence[int], significance_level: float) -> bool:
        if max(next(made), math.comb(variables, 2)) > MAX_TESTS:
            raise TooLarge(
                f"PC would need more than {MAX_TESTS:,} independence tests on these {variables} "
                "variables. Use `structure: search`, or fewer variables.",
                fields=["network.structure"],
            )
        if graph.required[one, other] or graph.required[other, one]:
            return False
        return p_value(data, one, other, given) > significance_level

    # pgmpy takes only the names from the frame. As numbers, they hash alike in every process.
    names = pd.DataFrame(np.zeros((2, variables)))
    search = PC(
        variant="orig",
        ci_test=separated,
        significance_level=significance,
        max_cond_vars=_MAX_GIVEN,
        show_progress=False,
    )
    pattern = search.fit(names).causal_graph_

    def settled(parent: int, child: int) -> bool:
        return bool(graph.required[child, parent] or not graph.allowed[parent, child])

    while undecided := sorted(pattern.undirected_edges):
        ways = (arc for edge in undecided for arc in (edge, edge[::-1]) if settled(*arc))
        pattern.orient_undirected_edge(*next(ways, undecided[0]), inplace=True)
        pattern.apply_meeks_rules(apply_r4=True, inplace=True)
    for parent, child in sorted(pattern.directed_edges):
        if not graph.add(parent, child) and not graph.arcs[child, parent]:
            graph.add(child, parent)


def p_value(data: DiscreteData, one: int, other: int, given: Sequence[int]) -> float:
    """Pearson's test, stratified by `given`, on the rows in which all these variables are known.

    A table that is too large to test counts as dependent.
    """
    family = [*given, one, other]
    if len(given) and math.prod(data.sizes[family].tolist()) > MAX_CELLS:
        return 0.0
    counts = data.count(family).reshape(-1, data.sizes[one], data.sizes[other])
    counts = counts[counts.any(axis=(1, 2))]
    rows, columns = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    expected = rows * columns / rows.sum(axis=1, keepdims=True)
    degrees = (((rows > 0).sum(axis=1) - 1) * ((columns > 0).sum(axis=2) - 1)).sum()
    statistic = ((counts - expected) ** 2 / expected.clip(1e-300)).sum()
    return float(chdtrc(degrees, statistic)) if degrees else 1.0

"""Conditional independence that follows from the graph alone.

X and Y are d-separated by Z exactly when Z separates them in the moral graph of the ancestors of
X, Y and Z (Lauritzen, Dawid, Larsen and Leimer, "Independence properties of directed Markov
fields", 1990). `networkx.is_d_separator` revisits nodes, and takes exponential time on a grid.
"""

from collections.abc import Iterable, Sequence

import networkx as nx

from priora.engine.graph import Graph
from priora.errors import InvalidInput


def markov_blanket(graph: Graph, name: str) -> list[str]:
    graph.number(name)
    return sorted(nx.moral_graph(_dag(graph))[name], key=graph.number)


def d_separated(
    graph: Graph, first: Sequence[str], second: Sequence[str], given: Sequence[str]
) -> bool:
    """A variable in `given` is separated from everything. Any other is connected to itself."""
    moral = nx.moral_graph(_dag(graph).subgraph(graph.ancestors([*first, *second, *given])))
    moral.remove_nodes_from(given)
    return all(
        component.isdisjoint(first) or component.isdisjoint(second)
        for component in nx.connected_components(moral)
    )


def adjustment_set(
    graph: Graph, treatment: str, outcome: str, unmeasured: Iterable[str]
) -> list[str] | None:
    """A minimal set that meets the back-door criterion.

    If any set does, so do all the eligible ancestors of the two variables, and dropping them one
    at a time leaves a minimal one (Tian, Paz and Pearl, "Finding minimal d-separators", 1998).
    They are tried in order of name, which decides between several minimal sets.
    """
    if len(graph.distinct([treatment, outcome])) < 2:
        raise InvalidInput("The treatment and the outcome must differ.", fields=[outcome])
    dag = _dag(graph)
    ineligible = {treatment, outcome, *unmeasured, *nx.descendants(dag, treatment)}
    dag.remove_edges_from(list(dag.out_edges(treatment)))  # leaves only the back-door paths
    moral = nx.moral_graph(dag.subgraph(graph.ancestors([treatment, outcome])))

    def blocks(names: set[str]) -> bool:
        return not nx.has_path(nx.restricted_view(moral, names, []), treatment, outcome)

    chosen = set(moral) - ineligible
    if not blocks(chosen):
        return None
    for name in sorted(chosen):
        if blocks(chosen - {name}):
            chosen.remove(name)
    return sorted(chosen, key=graph.number)


def _dag(graph: Graph) -> nx.DiGraph[str]:
    return nx.DiGraph({name: list(graph.parents[name]) for name in graph.names}).reverse()

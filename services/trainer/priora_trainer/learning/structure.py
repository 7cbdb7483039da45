"""Runs the structure learning algorithm that a plan asks for."""

import numpy as np

from priora.study.network import NetworkPlan
from priora_trainer.learning.budget import prune, refuse_if_too_large
from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.discrete_data import DiscreteData, Parents
from priora_trainer.learning.family_scores import FamilyScorer
from priora_trainer.learning.imputation import gibbs_impute
from priora_trainer.learning.local_search import LocalSearch
from priora_trainer.learning.pc import add_pc_arcs
from priora_trainer.learning.tan import add_naive_arcs, add_tan_arcs

MODEL_BUDGET = 4 * 2**20
"""Bytes for one query of a learned graph. It is far below the serving limit, because time grows
with memory and validation runs thousands of queries."""


def learn_graph(
    data: DiscreteData, plan: NetworkPlan, target: str | None, seed: int, budget: int = MODEL_BUDGET
) -> Parents:
    graph = ConstrainedGraph(data, plan)
    if plan.arcs:
        refuse_if_too_large(data, graph.required)
    add_learned_arcs(graph, data, plan, target, seed)
    prune(graph, data, budget)
    names = data.names
    return {names[c]: [names[p] for p in parents] for c, parents in enumerate(graph.parent_sets())}


def add_learned_arcs(
    graph: ConstrainedGraph, data: DiscreteData, plan: NetworkPlan, target: str | None, seed: int
) -> None:
    if plan.structure == "search":
        _search(graph, data, plan, np.random.default_rng(seed))
    elif plan.structure == "pc":
        add_pc_arcs(graph, data, plan.significance)
    elif plan.structure != "fixed" and target is not None:
        # Under `auto`, an expert's network keeps its graph, and only other columns are linked.
        elicited = plan.probabilities if plan.structure == "auto" and plan.arcs else ()
        add_naive_arcs(graph, data, data.position[target], [data.position[n] for n in elicited])
        if plan.structure == "tan":
            add_tan_arcs(graph, data, data.position[target])


def _search(
    graph: ConstrainedGraph, data: DiscreteData, plan: NetworkPlan, random: np.random.Generator
) -> None:
    """Hill climbing needs only each move's gain, on the available cases. Tabu search compares whole
    graphs, so it runs on rows imputed from the climbed graph: one step of structural EM."""
    # A variable of one state would cost nothing as a parent, yet drop the rows that lack it.
    varied = data.sizes > 1
    graph.allowed &= varied & varied[:, None]
    search = LocalSearch(graph, FamilyScorer(data, plan.score))
    search.climb()
    if plan.search == "hill_climb":
        return
    if data.complete.all():
        search.tabu(random)
    else:
        imputed = gibbs_impute(data, graph.parent_sets(), random)
        LocalSearch(graph, FamilyScorer(imputed, plan.score)).tabu(random)
        LocalSearch(graph, FamilyScorer(data, plan.score)).climb_sideways()

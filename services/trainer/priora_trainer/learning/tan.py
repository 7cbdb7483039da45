"""Naive Bayes and tree-augmented naive Bayes (TAN) graphs."""

from collections.abc import Collection

import numpy as np

from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.family_scores import FamilyScorer


def add_naive_arcs(
    graph: ConstrainedGraph, data: DiscreteData, target: int, settled: Collection[int]
) -> None:
    """Makes the target a parent of every variable, or its child where the plan forbids that.

    `settled` variables get no more parents.
    """
    graph.allowed[list(settled)] = False
    for variable in range(len(data.names)):
        graph.add(target, variable)
    causes = np.flatnonzero(~graph.allowed[:, target] & graph.allowed[target])
    causes = np.setdiff1d(causes, list(settled)).astype(np.intp)
    if len(causes):
        # The target's table may not have room for all of them, so the strongest go first.
        gains = FamilyScorer(data, "bic").gains(target, [], causes)
        for cause in causes[np.argsort(-gains.round(6), kind="stable")]:
            graph.add(cause, target)


def add_tan_arcs(graph: ConstrainedGraph, data: DiscreteData, target: int) -> None:
    """Adds the maximum spanning tree of mutual information given the target (Friedman, Geiger and
    Goldszmidt, 1997). Prim's algorithm grows it, so that directions can respect the plan."""
    scorer, count = FamilyScorer(data, "likelihood"), len(data.names)
    outside = data.sizes > 1
    outside[target] = False
    weights = np.full((count, count), -np.inf)
    for child in np.flatnonzero(outside).tolist():
        if (required := graph.required[child] & outside).any():
            weights[child, required] = np.inf
        else:
            free = np.flatnonzero(graph.candidates(child) & outside)
            weights[child, free] = scorer.gains(child, [target], free).round(6)

    # A root gets no parent, so choose the finding with the fewest candidate parents.
    choices = (weights > -np.inf).sum(axis=1) + count * (weights == np.inf).any(axis=1)
    best, source = np.full(count, -np.inf), np.zeros(count, dtype=np.intp)
    while len(left := np.flatnonzero(outside)):
        child = left[best[left].argmax()]
        if best[child] == -np.inf:
            child = left[choices[left].argmin()]
        else:
            graph.add(source[child], child)
        outside[child] = False
        closer = weights[:, child] > best
        best[closer], source[closer] = weights[closer, child], child

"""The risk score as log potentials, and the conditional probability tables that they imply."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import networkx as nx
import numpy as np
from scipy.special import log_softmax

from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.monotone import isotonic
from priora_trainer.learning.default.terms import Pair
from priora_trainer.learning.default.training_set import TrainingSet

_MAX_LOG_ODDS = 24.0  # from one state, so that the product over a tree cannot underflow


@dataclass(frozen=True)
class RiskPotentials:
    """P(class | complete record) is the softmax of the sum of these terms.

    `main` is states by classes. `pairs` has, for each (parent, child) with children first, the
    parent's states by the child's by classes.
    """

    intercepts: Floats
    main: Floats
    pairs: Mapping[Pair, Floats]

    @classmethod
    def of(cls, fit: Regression, data: TrainingSet) -> Self:
        intercepts, main, pairs = fit.by_state(data.states)
        arcs = {
            arc: pairs[arc] if arc in pairs else pairs[arc[::-1]].swapaxes(0, 1)
            for arc in _children_first(list(pairs))
        }
        intercepts += np.log(data.base_rate)
        main = isotonic(data, _bounded(main))
        return cls(intercepts, main, {arc: _bounded(term) for arc, term in arcs.items()})


def _bounded(scores: Floats) -> Floats:
    return np.maximum(scores - scores.max(axis=-1, keepdims=True), -_MAX_LOG_ODDS)


def _children_first(pairs: list[Pair]) -> list[Pair]:
    """The forest's arcs, directed away from the finding of each tree that has the most partners."""
    forest = nx.Graph(pairs)
    trees = ([node for node in forest if node in tree] for tree in nx.connected_components(forest))
    roots = [max(tree, key=forest.degree) for tree in trees]
    return [arc for root in roots for arc in nx.bfs_edges(forest, root)][::-1]


class Conditionals(NamedTuple):
    """A network's tables, each with classes by subtypes as its last axes.

    `marginals` is P(state | class, subtype), which is the table of a finding that has no other
    finding as a parent. `arcs` has the others' tables. `classes` is P(class | subtype).
    """

    marginals: Floats
    arcs: dict[Pair, Floats]
    classes: Floats


def conditionals(states: StateIndex, risk: RiskPotentials, effects: Floats) -> Conditionals:
    """The tables of the joint proportional to exp(risk + effects), by sum-product on the forest.

    `effects` is g, states by subtypes, and so cannot change the diagnosis of a complete record.
    """
    tables, arcs = np.exp(risk.main)[:, :, None] * np.exp(effects)[:, None], {}
    for (parent, child), term in risk.pairs.items():
        table = np.exp(term)[..., None] * tables[states.of(child)]
        totals = table.sum(axis=1)
        arcs[parent, child] = table / totals[:, None]
        tables[states.of(parent)] *= totals
    totals = states.by_finding(tables)
    tables /= totals.repeat(states.sizes, axis=0)
    logs = np.log(totals)
    logs[[child for _, child in arcs]] = 0
    for (parent, child), table in reversed(arcs.items()):
        tables[states.of(child)] = np.einsum("pkh,pskh->skh", tables[states.of(parent)], table)
    classes = np.exp(log_softmax(risk.intercepts[:, None] + logs.sum(axis=0), axis=0))
    return Conditionals(tables, arcs, np.maximum(classes, 1e-200))  # no class may underflow to 0

"""The risk score as a number for each state and class, and the tables that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import networkx as nx
import numpy as np
from scipy.special import log_softmax

from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.monotone import projected
from priora_trainer.learning.default.sample import TrainingSet
from priora_trainer.learning.default.terms import Pair

_MOST_BEHIND = 24.0
"""The most that one state can set a class's log score behind another's."""


@dataclass(frozen=True)
class Risk:
    """P(class | complete record) is the softmax of the sum of these terms.

    `main` is states by classes. `pairs` has, for each (parent, child) with children first, the
    parent's states by the child's by classes.
    """

    intercepts: Floats
    main: Floats
    pairs: Mapping[Pair, Floats]

    @classmethod
    def of(cls, fit: Regression, sample: TrainingSet) -> Self:
        intercepts, main, pairs = fit.by_state(sample.states)
        arcs = {
            arc: pairs[arc] if arc in pairs else pairs[arc[::-1]].swapaxes(0, 1)
            for arc in _children_first(list(pairs))
        }
        intercepts += np.log(sample.base_rate)
        main = projected(sample, _bounded(main))
        return cls(intercepts, main, {arc: _bounded(term) for arc, term in arcs.items()})


def _bounded(scores: Floats) -> Floats:
    behind: Floats = scores - scores.max(axis=-1, keepdims=True)
    return behind.clip(min=-_MOST_BEHIND)


def _children_first(pairs: list[Pair]) -> list[Pair]:
    """The forest's arcs, directed away from the finding of each tree that has the most partners."""
    forest = nx.Graph(pairs)
    trees = ([node for node in forest if node in tree] for tree in nx.connected_components(forest))
    roots = [max(tree, key=forest.degree) for tree in trees]
    return [arc for root in roots for arc in nx.bfs_edges(forest, root)][::-1]


class Conditionals(NamedTuple):
    """A network's tables, each with classes by subtypes as its last axes.

    `marginals` is P(state | class, subtype), which for a finding with no parent among the findings
    is its table. `arcs` has the others' tables. `classes` is P(class | subtype).
    """

    marginals: Floats
    arcs: dict[Pair, Floats]
    classes: Floats


def conditionals(states: StateIndex, risk: Risk, shape: Floats) -> Conditionals:
    """The tables of the network whose joint is proportional to exp(risk + shape).

    `shape` is states by subtypes, and so cannot change the diagnosis of a complete record.
    """
    tables, arcs = np.exp(risk.main)[:, :, None] * np.exp(shape)[:, None], {}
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
    return Conditionals(tables, arcs, np.maximum(classes, 1e-200))

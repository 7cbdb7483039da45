"""How firmly the cohort supports each arc, by the bootstrap."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort, Rows
from priora_trainer.learning.counts import Sample
from priora_trainer.learning.default import default_strengths
from priora_trainer.learning.draft import Draft
from priora_trainer.learning.learner import prepare
from priora_trainer.learning.scores import Scorer
from priora_trainer.learning.structure import grow, learn_graph

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 10, 100
_WORK = 2e8
"""Cells that the resamples may visit between them, unless the plan says how many to take."""

_PASSES = {"tan": 1, "search": 2, "pc": 50}
"""Roughly how often each structure goes over every pair of variables."""


def arc_strengths(cohort: Cohort, plan: NetworkPlan, seed: int) -> dict[Arc, float]:
    """For each arc of the graph that `learn_model` gives, the share of resamples that support it.

    A learned arc is supported when it is learned again, in either direction, since data alone
    often cannot tell the two apart. An imposed arc would always come back, so it is supported when
    BIC favours it, alone or beside the other parents. Arcs of latent variables get no strength.
    """
    if plan.bootstrap == 0:
        return {}
    if plan.is_default:
        return default_strengths(cohort, plan, seed)
    codebook, _, sample = prepare(cohort, plan)
    target = codebook.target.name
    graph = [
        [sample.position[name] for name in parents if not plan.latent.keys() & {name, child}]
        for child, parents in learn_graph(sample, plan, target, seed).items()
    ]
    imposed = Draft(sample, plan).required
    if plan.structure not in ("search", "pc"):
        imposed[sample.position[target]] = imposed[:, sample.position[target]] = True
    arcs = [(parent, child) for child, parents in enumerate(graph) for parent in parents]

    random, resamples = np.random.default_rng(seed), plan.bootstrap or _affordable(sample, plan)
    groups = np.unique(cohort.groups, return_inverse=True)[1]
    support = np.zeros(len(arcs))
    for _ in range(resamples):
        resample = sample.take(_resampled(groups, random))
        draft, scorer = Draft(resample, plan), Scorer(resample, "bic")
        if plan.structure in _PASSES:
            grow(draft, resample, replace(plan, search="hill_climb"), target, seed)
        support += [
            any(scorer.support(c, beside, p) > 0 for beside in {(p,), tuple(graph[c])})
            if imposed[c, p]
            else draft.arcs[c, p] or draft.arcs[p, c]
            for p, c in arcs
        ]
    names = ((sample.names[parent], sample.names[child]) for parent, child in arcs)
    return dict(zip(names, (support / resamples).tolist(), strict=True))


def _affordable(sample: Sample, plan: NetworkPlan) -> int:
    variables = len(sample.names)
    passes = 1 + _PASSES.get(plan.structure, 0) * variables / 4
    work = passes * variables * (len(sample) + 5000)
    return int(np.clip(_WORK / work, _FEWEST_RESAMPLES, _MOST_RESAMPLES))


def _resampled(groups: NDArray[np.intp], random: np.random.Generator) -> Rows:
    """The rows of as many groups as there are, drawn with replacement."""
    count = int(groups.max()) + 1
    times = np.bincount(random.integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(groups)), times[groups])

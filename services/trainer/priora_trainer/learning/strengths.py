"""Arc strength: how often an arc is supported in a cluster bootstrap of the cohort."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from priora.model import Model
from priora.numerics.arrays import Indices
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.default.fit import default_model, default_strengths, fit_risk_score
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.family_scores import FamilyScorer
from priora_trainer.learning.learner import learn_model, prepare, with_conflict_limit
from priora_trainer.learning.structure import add_learned_arcs, learn_graph

# By default, resamples may visit `_WORK` cells in all, which trades precision against time.
_WORK, _MIN_RESAMPLES, _MAX_RESAMPLES = 2e8, 10, 100

_PASSES = {"tan": 1, "search": 2, "pc": 50}  # rough passes over all pairs of variables


def learn_with_strengths(
    cohort: Cohort, plan: NetworkPlan, seed: int, unselected: Collection[str] = ()
) -> tuple[Model, dict[Arc, float]]:
    """`learn_model` and `arc_strengths`, which share one fit of the risk score where they can."""
    if plan.is_default and plan.bootstrap != 0 and not unselected:
        risk = fit_risk_score(cohort, plan, seed)
        return with_conflict_limit(default_model(risk, seed), cohort), default_strengths(risk)
    active = cohort.narrowed([name for name in cohort.codebook.position if name not in unselected])
    return learn_model(cohort, plan, seed, unselected), arc_strengths(active, plan, seed)


def arc_strengths(cohort: Cohort, plan: NetworkPlan, seed: int) -> dict[Arc, float]:
    """For each arc of the graph that `learn_model` gives, the share of resamples that support it.

    A learned arc is supported when it is learned again, in either direction, since data alone
    often cannot tell the two apart. An imposed arc would always come back, so it is supported when
    BIC favours it, alone or beside the other parents. Arcs of latent variables get no strength.
    """
    if plan.bootstrap == 0:
        return {}
    if plan.is_default:
        return default_strengths(fit_risk_score(cohort, plan, seed))
    codebook, _, data = prepare(cohort, plan)
    target = codebook.target.name
    learned = [
        [data.position[name] for name in parents if not plan.latent.keys() & {name, child}]
        for child, parents in learn_graph(data, plan, target, seed).items()
    ]
    imposed = ConstrainedGraph(data, plan).required
    if plan.structure not in ("search", "pc"):
        imposed[data.position[target]] = imposed[:, data.position[target]] = True
    arcs = [(parent, child) for child, parents in enumerate(learned) for parent in parents]

    random, resamples = np.random.default_rng(seed), plan.bootstrap or _affordable(data, plan)
    groups = np.unique(cohort.groups, return_inverse=True)[1]
    support = np.zeros(len(arcs))
    for _ in range(resamples):
        resample = data.take(_resampled(groups, random))
        graph, scorer = ConstrainedGraph(resample, plan), FamilyScorer(resample, "bic")
        if plan.structure in _PASSES:
            add_learned_arcs(graph, resample, replace(plan, search="hill_climb"), target, seed)
        support += [
            any(scorer.arc_gain(c, others, p) > 0 for others in {(p,), tuple(learned[c])})
            if imposed[c, p]
            else graph.arcs[c, p] or graph.arcs[p, c]
            for p, c in arcs
        ]
    names = ((data.names[parent], data.names[child]) for parent, child in arcs)
    return dict(zip(names, (support / resamples).tolist(), strict=True))


def _affordable(data: DiscreteData, plan: NetworkPlan) -> int:
    variables = len(data.names)
    passes = 1 + _PASSES.get(plan.structure, 0) * variables / 4
    work = passes * variables * (len(data) + 5000)  # a pass has a fixed cost too
    return int(np.clip(_WORK / work, _MIN_RESAMPLES, _MAX_RESAMPLES))


def _resampled(groups: Indices, random: np.random.Generator) -> Indices:
    """The rows of as many groups as there are, drawn with replacement."""
    count = int(groups.max()) + 1
    times = np.bincount(random.integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(groups)), times[groups])

"""Fits cuts, structure and tables on a cohort's rows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from priora.codebook import Codebook
from priora.diagnosis.warnings import conflict
from priora.model import CONFLICT_LIMIT, CountedModel, Model
from priora.network import Network
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.counts import Sample
from priora_trainer.learning.cuts import BINS, fit_cuts
from priora_trainer.learning.default import fit_default_model
from priora_trainer.learning.em import fit_counts
from priora_trainer.learning.knowledge import Knowledge, check_names
from priora_trainer.learning.structure import learn_graph
from priora_trainer.learning.tempering import calibrate

_MOST_CHECKED = 2000


def learn_model(cohort: Cohort, plan: NetworkPlan, seed: int, idle: Collection[str] = ()) -> Model:
    """The model that `plan` describes, fitted on these rows alone.

    Findings that are `idle` stay in it, independent of all else, since baselines read records
    through the same codebook.
    """
    model: Model
    if plan.is_default:
        model = fit_default_model(cohort, plan, seed, idle)
    else:
        active = cohort.narrowed([name for name in cohort.codebook.position if name not in idle])
        model = counted = _fit(active, plan, seed)
        if plan.is_calibrated:
            # The inner folds only have to be as overconfident as the model, not as well searched.
            inner = replace(plan, search="hill_climb")
            model = counted = calibrate(counted, active, lambda rows: _fit(rows, inner, seed), seed)
        if idle:
            unlinked = NetworkPlan(structure="fixed", bins=plan.bins)
            model = _joined(counted, _fit(cohort.narrowed(idle), unlinked, seed), cohort.codebook)
    return replace(model, conflict_limit=_conflict_limit(model, cohort))


def prepare(cohort: Cohort, plan: NetworkPlan) -> tuple[Codebook, Knowledge, Sample]:
    """The cohort cut into bins, and the plan checked against it."""
    check_names(plan, cohort.codebook)
    codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    knowledge = Knowledge(plan, codebook, plan.latent)
    sample = Sample.of_cohort(cohort, codebook, knowledge.states)
    knowledge.refuse_contradictions(sample)
    return codebook, knowledge, sample


def _fit(cohort: Cohort, plan: NetworkPlan, seed: int) -> CountedModel:
    codebook, knowledge, sample = prepare(cohort, plan)
    parents = learn_graph(sample, plan, codebook.target.name, seed)
    priors = knowledge.priors(parents)
    counts = fit_counts(sample, parents, priors, seed)
    tables = {name: prior.table(counts[name]) for name, prior in priors.items()}
    network = Network(knowledge.states, parents, tables)
    return CountedModel(codebook, network, counts, cohort.rows_per_patient)


def _joined(model: CountedModel, rest: CountedModel, order: Codebook) -> CountedModel:
    variables = {v.name: v for part in (rest, model) for v in part.codebook.findings}
    findings = tuple(variables[name] for name in order.position)
    return replace(
        model,
        codebook=replace(model.codebook, findings=findings),
        network=Network(
            {**rest.network.states, **model.network.states},
            {**rest.network.parents, **model.network.parents},
            {**rest.network.tables, **model.network.tables},
        ),
        counts={**rest.counts, **model.counts},
    )


def _conflict_limit(model: Model, cohort: Cohort) -> float:
    """The conflict that only one in a hundred of the cohort's own patients passes."""
    most = _MOST_CHECKED if cohort.values.shape[1] <= 100 else _MOST_CHECKED // 10
    measures = conflict(model, model.spans(cohort.values[:: len(cohort) // most + 1]))
    possible = measures[np.isfinite(measures)]
    usual = np.quantile(possible, 0.99, method="higher") if len(possible) else 0
    return max(round(float(usual), 6), CONFLICT_LIMIT)

"""Fits the default model, or else cuts, a graph, its tables and a tempering power."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from priora.codebook import Codebook
from priora.diagnosis.warnings import conflict
from priora.model import CONFLICT_LIMIT, CountedModel, Model
from priora.network import Network
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import BINS, fit_cuts
from priora_trainer.learning.default.fit import default_model, fit_risk_score
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.em import fit_counts
from priora_trainer.learning.knowledge import ExpertKnowledge, check_names
from priora_trainer.learning.structure import learn_graph
from priora_trainer.learning.tempering import calibrate

_CONFLICT_ROWS = 2000  # leaves 20 rows above the 99th percentile


def learn_model(
    cohort: Cohort, plan: NetworkPlan, seed: int, unselected: Collection[str] = ()
) -> Model:
    """The model that `plan` describes, fitted on these rows alone.

    `unselected` findings get no arcs. They stay in the codebook, which the baselines share.
    """
    model: Model
    if plan.is_default:
        model = default_model(fit_risk_score(cohort, plan, seed, unselected), seed)
    else:
        active = cohort.narrowed(
            [name for name in cohort.codebook.position if name not in unselected]
        )
        model = counted = _fit(active, plan, seed)
        if plan.is_calibrated:
            # Hill climbing is quicker than tabu search, and its graphs are as overconfident.
            inner = replace(plan, search="hill_climb")
            model = counted = calibrate(counted, active, lambda rows: _fit(rows, inner, seed), seed)
        if unselected:
            unlinked = NetworkPlan(structure="fixed", bins=plan.bins)
            model = _joined(
                counted, _fit(cohort.narrowed(unselected), unlinked, seed), cohort.codebook
            )
    return with_conflict_limit(model, cohort)


def prepare(cohort: Cohort, plan: NetworkPlan) -> tuple[Codebook, ExpertKnowledge, DiscreteData]:
    """The cohort cut into bins, and the plan checked against it."""
    check_names(plan, cohort.codebook)
    codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    knowledge = ExpertKnowledge(plan, codebook, plan.latent)
    data = DiscreteData.of_cohort(cohort, codebook, knowledge.states)
    knowledge.refuse_contradictions(data)
    return codebook, knowledge, data


def _fit(cohort: Cohort, plan: NetworkPlan, seed: int) -> CountedModel:
    codebook, knowledge, data = prepare(cohort, plan)
    parents = learn_graph(data, plan, codebook.target.name, seed)
    priors = knowledge.priors(parents)
    counts = fit_counts(data, parents, priors, seed)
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


def with_conflict_limit(model: Model, cohort: Cohort) -> Model:
    """The limit is the 99th percentile of the conflict measure among the cohort's own rows."""
    # A wide table's rows are slow.
    most = _CONFLICT_ROWS if cohort.values.shape[1] <= 100 else _CONFLICT_ROWS // 10
    measures = conflict(model, model.spans(cohort.values[:: len(cohort) // most + 1]))
    possible = measures[np.isfinite(measures)]
    percentile = np.quantile(possible, 0.99, method="higher") if len(possible) else 0
    return replace(model, conflict_limit=max(round(float(percentile), 6), CONFLICT_LIMIT))

"""Fits cuts, structure and tables on a cohort's rows."""

from dataclasses import replace

from priora.codebook import Codebook
from priora.model import Model
from priora.network import Network
from priora.study.network import NetworkPlan
from priora_trainer import default_model
from priora_trainer.calibration import calibrate, conflict_limit
from priora_trainer.cohort import Cohort
from priora_trainer.learning.counts import Sample
from priora_trainer.learning.cuts import BINS, fit_cuts
from priora_trainer.learning.em import fit_counts
from priora_trainer.learning.knowledge import Knowledge, check_names
from priora_trainer.learning.structure import learn_graph


def learn_model(cohort: Cohort, plan: NetworkPlan, seed: int) -> Model:
    """The model that `plan` describes, fitted on these rows alone."""
    if plan.is_default:
        return default_model.fit_default_model(cohort, plan, seed)
    model = _fit(cohort, plan, seed)
    if plan.is_calibrated:
        # The inner folds only have to be as overconfident as the model, not as well searched.
        inner = replace(plan, search="hill_climb")
        return calibrate(model, cohort, lambda rows: _fit(rows, inner, seed), seed)
    limit = conflict_limit(model, model.codebook.encode(cohort.values))
    return replace(model, conflict_limit=limit, rows_per_patient=cohort.rows_per_patient)


def prepare(cohort: Cohort, plan: NetworkPlan) -> tuple[Codebook, Knowledge, Sample]:
    """The cohort cut into bins, and the plan checked against it."""
    check_names(plan, cohort.codebook)
    codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    knowledge = Knowledge(plan, codebook, plan.latent)
    sample = Sample.of_cohort(cohort, codebook, knowledge.states)
    knowledge.refuse_contradictions(sample)
    return codebook, knowledge, sample


def _fit(cohort: Cohort, plan: NetworkPlan, seed: int) -> Model:
    codebook, knowledge, sample = prepare(cohort, plan)
    parents = learn_graph(sample, plan, codebook.target.name, seed)
    priors = knowledge.priors(parents)
    counts = fit_counts(sample, parents, priors, seed)
    tables = {name: prior.table(counts[name]) for name, prior in priors.items()}
    return Model(codebook, Network(knowledge.states, parents, tables), counts)

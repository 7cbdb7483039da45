"""Bayesian updating of a model with new rows, without the rows that it was learned from."""

from dataclasses import fields, replace

import numpy as np

from priora.codebook import Codebook, Measurement
from priora.errors import Conflict, InvalidInput
from priora.model import CountedModel, Model, SubtypeModel
from priora.numerics.arrays import Floats
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import with_ranges
from priora_trainer.learning.default.incremental import update_default_model
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.em import fit_counts
from priora_trainer.learning.knowledge import ExpertKnowledge, check_names
from priora_trainer.learning.smoothing import TablePrior
from priora_trainer.learning.tempering import tempered


def update_model(model: Model, cohort: Cohort, plan: NetworkPlan) -> Model:
    """The model with the cohort's rows added to its counts. Its graph, states and power stay.

    The cohort is read through the model's codebook, and `plan` is the one that made the model.
    """
    if _signature(cohort.codebook) != _signature(model.codebook):
        raise InvalidInput("The new rows must be read through the model's own codebook.")
    if model.has_posthoc_calibration:
        raise Conflict(
            "This version is of an earlier format, whose calibration cannot take new rows. "
            "Retrain it on the whole cohort instead, which also upgrades it."
        )
    model = replace(model, codebook=with_ranges(model.codebook, cohort.values))
    if isinstance(model, SubtypeModel):
        return update_default_model(model, cohort)
    if not isinstance(model, CountedModel):
        model = CountedModel(counts={}, **{f.name: getattr(model, f.name) for f in fields(model)})

    network, codebook = model.network, model.codebook
    hidden = network.states.keys() - {codebook.target.name, *codebook.position}
    check_names(plan, codebook)
    knowledge = ExpertKnowledge(plan, codebook, {name: network.states[name] for name in hidden})
    data = DiscreteData.of_cohort(cohort, codebook, network.states)
    knowledge.refuse_contradictions(data)
    priors = {
        name: replace(stated, counts=model.counts[name])
        if model.power != 1  # tempered tables always came from their counts
        else _current_prior(stated, network.tables[name], model.counts.get(name), plan)
        for name, stated in knowledge.priors(network.parents).items()
    }
    counts = fit_counts(data, network.parents, priors, seed=0)
    tables = {name: prior.table(counts[name]) for name, prior in priors.items()}

    earlier = float(priors[codebook.target.name].counts.sum())
    patients = earlier / model.rows_per_patient + len(cohort) / cohort.rows_per_patient
    design_effect = (earlier + len(cohort)) / patients
    network = network.with_tables(tables)
    plain = replace(
        model, network=network, counts=counts, rows_per_patient=design_effect, power=1.0
    )
    return tempered(plain, model.power)


def _current_prior(
    stated: TablePrior, table: Floats, counts: Floats | None, plan: NetworkPlan
) -> TablePrior:
    """The plan's prior with the model's counts, if together they reproduce its table.

    Otherwise the table was imported or edited, and is treated as elicited. A row's equivalent
    sample size is then its count, or else the plan's.
    """
    if counts is not None and np.allclose(stated.table(counts), table, rtol=1e-9, atol=0):
        return replace(stated, counts=counts)
    patients = 0 if counts is None else counts.sum(axis=-1, keepdims=True)
    sizes = np.where(patients > 0, patients, plan.equivalent_sample_size)
    return replace(
        stated, counts=sizes * table * stated.possible, elicited=np.ones_like(stated.elicited)
    )


def _signature(codebook: Codebook) -> list[tuple[str, tuple[str, ...]]]:
    """What a cohort's values and labels mean. A measurement is itself, whatever its cuts."""
    variables = (codebook.target, *codebook.findings)
    return [(v.name, () if isinstance(v, Measurement) else v.states) for v in variables]

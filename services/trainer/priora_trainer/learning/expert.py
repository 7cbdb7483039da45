"""A model built from elicited knowledge alone, with no cohort."""

from dataclasses import replace

from priora.codebook import Category, Codebook, Variable
from priora.codebook.declarations import Declaration
from priora.errors import InvalidInput
from priora.model import CountedModel
from priora.network import Network
from priora.study import Study
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.knowledge import ExpertKnowledge, check_names
from priora_trainer.learning.structure import learn_graph


def expert_model(study: Study) -> CountedModel:
    """The network of the study's `variables`, `arcs`, `impossible` and `probabilities` alone."""
    unused = dict.fromkeys(study.ignore, "The study ignores it.")
    declared = {study.target: Declaration(), **study.variables}
    variables = {n: _variable(n, declared[n]) for n in declared if n not in unused}
    target = variables.pop(study.target, None)
    if not isinstance(target, Category):
        raise InvalidInput(
            f"The target {study.target!r} needs `states`.", fields=[f"variables.{study.target}"]
        )
    codebook, plan = Codebook(target, tuple(variables.values()), unused), study.network
    check_names(plan, codebook)
    knowledge = ExpertKnowledge(plan, codebook, plan.latent)
    sizes = {name: len(states) for name, states in knowledge.states.items()}
    given = plan if plan.structure == "naive" else replace(plan, structure="fixed")
    parents = learn_graph(DiscreteData.of_columns(sizes, {}, rows=0), given, target.name, seed=0)
    priors = knowledge.priors(parents)
    for name, prior in priors.items():
        knowledge.refuse_gaps([*parents[name], name], prior)
    tables = {name: prior.normalise(prior.counts) for name, prior in priors.items()}
    counts = {name: prior.counts for name, prior in priors.items()}
    return CountedModel(codebook, Network(knowledge.states, parents, tables), counts)


def _variable(name: str, declared: Declaration) -> Variable:
    if declared.cuts is not None:
        return declared.measurement(name)
    if not declared.states:
        raise InvalidInput(
            f"With no cohort, {name!r} needs its `states` or its `cuts` under `variables`.",
            fields=[f"variables.{name}"],
        )
    return declared.category(name, declared.states)

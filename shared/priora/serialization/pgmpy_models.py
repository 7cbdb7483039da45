"""Conversion to and from pgmpy, which is imported on first use because that takes seconds."""

from typing import TYPE_CHECKING

import numpy as np

from priora.errors import InvalidInput
from priora.network_definition import NetworkDefinition
from priora.numerics.arrays import normalised

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(network: NetworkDefinition) -> DiscreteBayesianNetwork:
    """The same network as a pgmpy model, with its own copy of the tables."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.states)
    for name, parents in network.parents.items():
        model.add_edges_from((parent, name) for parent in parents)
        table = network.tables[name]
        model.add_cpds(
            TabularCPD(
                name,
                table.shape[-1],
                table.reshape(-1, table.shape[-1]).T.copy(),
                evidence=list(parents),
                evidence_card=table.shape[:-1],
                state_names={member: list(network.states[member]) for member in (name, *parents)},
            )
        )
    return model


def from_pgmpy(model: DiscreteBayesianNetwork) -> NetworkDefinition:
    """A pgmpy model as a network. Names and states that are not text become text."""
    from pgmpy.models import DiscreteBayesianNetwork

    if not isinstance(model, DiscreteBayesianNetwork):
        raise InvalidInput(f"Expected a DiscreteBayesianNetwork, not a {type(model).__name__}.")
    try:
        model.check_model()
    except ValueError as error:
        raise InvalidInput(f"pgmpy finds its model incomplete or inconsistent: {error}") from error
    cpds = {str(cpd.variable): cpd for cpd in model.get_cpds()}
    if len(cpds) < len(model):
        raise InvalidInput("Two of the model's variables are spelled alike as text. Rename one.")
    states, parents, tables = {}, {}, {}
    for name in map(str, model):
        cpd = cpds[name]
        states[name] = tuple(map(str, cpd.state_names[cpd.variable]))
        parents[name] = tuple(map(str, cpd.variables[1:]))
        # pgmpy keeps a file's rounded numbers as they are, and allows them to be off by 0.01.
        tables[name] = normalised(np.moveaxis(np.asarray(cpd.values), 0, -1))
    return NetworkDefinition(states, parents, tables)

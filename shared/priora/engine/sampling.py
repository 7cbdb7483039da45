"""Forward sampling."""

from collections.abc import Mapping

import numpy as np

from priora.engine.graph import Graph
from priora.engine.kernels.structures import UNKNOWN
from priora.numerics.arrays import Codes, Floats


def sample(
    graph: Graph, tables: Mapping[str, Floats], n: int, seed: int, interventions: Codes
) -> Codes:
    """Rows by variables. Each variable has its own random stream, so that neither the order of
    the variables nor an intervention changes another variable's draws."""
    generators = np.random.default_rng(seed).spawn(len(graph.names))
    streams = dict(zip(sorted(graph.names), generators, strict=True))
    columns = np.zeros((len(graph.names), n), np.int32)
    for name in graph.parents_first:
        number = graph.numbers[name]
        if interventions[number] != UNKNOWN:
            columns[number] = interventions[number]
            continue
        row = np.zeros(n, np.intp)
        for parent in graph.parents[name]:
            row = row * len(graph.states[parent]) + columns[graph.numbers[parent]]
        bounds = tables[name].reshape(-1, len(graph.states[name])).cumsum(axis=1)
        bounds /= bounds[:, -1:]  # or rounding could leave room for a last state of probability 0
        draws = streams[name].random(n)
        for bound in bounds.T[:-1]:
            columns[number] += draws >= bound[row]
    return np.ascontiguousarray(columns.T)

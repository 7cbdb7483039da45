"""Exact inference by variable elimination, behind `priora.Network`."""

from priora.engine.core import Engine
from priora.engine.cpts import flatten
from priora.engine.evidence import Encoder
from priora.engine.graph import Graph


def warm() -> None:
    """Compile the kernels, or load them from numba's cache, so that no query has to wait."""
    graph = Graph({"coin": ["heads", "tails"]}, {})
    engine = Engine(Encoder(graph), flatten(graph, {"coin": [0.5, 0.5]}), memory_budget=1024)
    engine.solve(graph.probability, engine.encoder.no_evidence)

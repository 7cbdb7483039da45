"""Sensitivity analysis: the derivative of a posterior with respect to each table entry.

P(e) is linear in each entry t = P(x | u), and dP(e)/dt = P(x, u, e) / t (Darwiche, "A differential
approach to inference in Bayesian networks", 2003). A posterior is P(y, e) / P(e), so the quotient
rule gives its derivative.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from priora.engine.core import Engine
from priora.engine.evidence import Evidence
from priora.engine.kernels.structures import INTERVENED
from priora.numerics.arrays import Floats

_MAX_LOG = 700.0  # a derivative beyond the range of a float is reported as about 1e304
_MIN_DIVISOR = 1e-100  # a posterior over a smaller entry may have lost digits, or overflow
_ROUNDING_ERROR = 1e-13  # relative to the terms that cancel in a derivative


@dataclass(frozen=True)
class Sensitivity:
    """The entry P(variable = state | parents) = value, and the posterior's derivative by it."""

    variable: str
    state: str
    parents: dict[str, str]
    value: float
    derivative: float


def sensitivity(
    engine: Engine, target: str, state: int, evidence: Evidence, limit: int
) -> list[Sensitivity]:
    """The `limit` entries with the steepest derivatives other than zero."""
    graph, number = engine.graph, engine.graph.number(target)
    query = graph.query([[target]], exact_probability=True)
    posterior, log_evidence = engine.answer(query, evidence)
    if evidence.codes[0, number] >= 0:
        return []
    both = evidence.take([0, 0])
    both.codes[1, number] = state

    found = []
    for name, of_evidence, of_both in _gradients(engine, both, target, log_evidence):
        table = engine.tables[name]
        slopes = _covaried(table, of_both - posterior[state] * of_evidence)
        slopes[np.abs(slopes) <= _ROUNDING_ERROR * of_both.max(axis=-1, keepdims=True)] = 0.0
        if table.shape[-1] == 2:  # the two entries of a row are one parameter
            slopes[slopes < 0] = 0.0
        for place in np.argsort(-np.abs(slopes), axis=None, kind="stable")[:limit]:
            codes = np.unravel_index(place, table.shape)
            row = {v: graph.states[v][c] for v, c in zip(graph.family(name), codes, strict=True)}
            if slope := float(slopes[codes]):
                found.append(Sensitivity(name, row.pop(name), row, float(table[codes]), slope))
    return heapq.nsmallest(limit, found, key=lambda entry: (-abs(entry.derivative), entry.variable))


def _gradients(
    engine: Engine, both: Evidence, target: str, log_evidence: float
) -> Iterator[tuple[str, Floats, Floats]]:
    """For each relevant table, the gradients of P(e) and P(y, e), both divided by P(e).

    One pass serves all the tables that are safe to divide by. A table with an entry at or near
    zero gets its own pass, which leaves it out of the product instead.
    """
    graph = engine.graph
    relevant = graph.ancestors([target, *(graph.names[v] for v in both.given())])
    names = [
        name
        for name, flag in zip(graph.names, both.flags, strict=True)
        if name in relevant and flag != INTERVENED and len(graph.states[name]) > 1
    ]

    def families(names: list[str], evidence: Evidence) -> list[Floats]:
        query = graph.query([graph.family(name) for name in names], exact_probability=True)
        answers, logs = engine.solve(query, evidence)
        scales = np.exp(np.minimum(logs - log_evidence, _MAX_LOG))
        ends = np.cumsum([math.prod(graph.shapes[name]) for name in names], dtype=int)
        parts = np.split(np.nan_to_num(answers) * scales[:, None], ends, axis=1)
        return [part.reshape(2, *graph.shapes[v]) for v, part in zip(names, parts, strict=False)]

    positive = [name for name in names if engine.tables[name].min() > _MIN_DIVISOR]
    for name, rows in zip(positive, families(positive, both), strict=True):
        yield name, rows[0] / engine.tables[name], rows[1] / engine.tables[name]
    for name in sorted(set(names) - set(positive)):
        flags = both.flags.copy()
        flags[graph.number(name)] |= INTERVENED
        (rows,) = families([name], replace(both, flags=flags))
        yield name, rows[0], rows[1]


def _covaried(table: Floats, partial: Floats) -> Floats:
    """Derivatives under proportional covariation, or uniform if the rest of the row is zero."""
    rest = _sum_of_others(table)
    even = _sum_of_others(partial) / (table.shape[-1] - 1)
    lost: Floats = np.divide(_sum_of_others(table * partial), rest, out=even, where=rest > 0)
    return partial - lost


def _sum_of_others(rows: Floats) -> Floats:
    """For each entry, the sum of the rest of its row. Subtraction would lose the small ones."""
    sums = np.zeros_like(rows)
    sums[..., 1:] += rows[..., :-1].cumsum(axis=-1)
    sums[..., -2::-1] += rows[..., :0:-1].cumsum(axis=-1)
    return sums

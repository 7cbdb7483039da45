"""A finding's risk curve: the diagnosis that a model serves at each value of that finding."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from priora.codebook import Measurement, Variable
from priora.codebook.records import Record
from priora.diagnosis.inputs import spans_of
from priora.diagnosis.prevalence import Prevalence, read_prevalence
from priora.errors import ImpossibleEvidence, InvalidInput, suggestion
from priora.model import Model
from priora.numerics.arrays import Floats

Value = float | str

STEPS = 4  # trades a smooth curve against the reply's size

_LOW_MIDDLE_HIGH = (0.1, 0.5, 0.9)
_MINORITY = 1 / 3
"""With no positive class, the second of two is plotted, unless the first is rarer than this."""
_CENTRAL_95 = (0.025, 0.975)
_MAX_LINES, _MAX_CLASSES = 4, 6
"""As many as a small plot can tell apart."""


def risk_curve(
    model: Model,
    finding: str,
    *,
    by: str | None = None,
    record: Record | None = None,
    prevalence: Prevalence | None = None,
    steps: int = STEPS,
) -> dict[str, Any]:
    """Each class's probability along a finding, given the other findings in `record`.

    The `values` are numbers, with `steps` from each knot to the next, and then names of states.
    There is one of `lines`, or one for each of a few values of the finding `by`. A probability is
    None where the findings contradict each other. `axis` and `plotted` are the numbers and the
    classes that are worth plotting.
    """
    variable = _finding(model, finding, "finding")
    if by == finding:
        raise InvalidInput("A curve is split by another finding, not by its own.", fields=["by"])
    givens = [None] if by is None else _typical_values(model, _finding(model, by, "by"))
    shares = None if prevalence is None else read_prevalence(model, prevalence)
    others = {name: raw for name, raw in (record or {}).items() if name not in (finding, by)}
    if isinstance(parsed := model.record_schema.parse(others), InvalidInput):
        raise parsed

    values, position = _values(variable, steps), model.codebook.position
    spans = spans_of(model, [parsed]).repeat(len(values), axis=0)
    spans[:, position[finding]] = _spans(model, finding, values)
    lines = []
    for given in givens:
        if by is not None and given is not None:
            spans[:, position[by]] = _spans(model, by, [given])
        lines.append(model.at_prevalence(model.posteriors(spans), shares).T)
    if np.isnan(lines).all():
        raise ImpossibleEvidence("The other findings contradict each other.", fields=list(others))
    classes = model.codebook.target.states
    base_rate = model.base_rate if shares is None else shares
    return {
        "target": model.codebook.target.name,
        "finding": finding,
        "unit": variable.unit,
        "values": values,
        "axis": usual_range(model, variable),
        "by": by,
        "lines": [
            {"given": given, "probabilities": dict(zip(classes, map(_listed, line), strict=True))}
            for given, line in zip(givens, lines, strict=True)
        ],
        "plotted": _plotted(model, np.array(lines)),
        "base_rate": dict(zip(classes, base_rate.tolist(), strict=True)),
    }


def knots_of(variable: Variable) -> tuple[float, ...]:
    return (variable.knots or ()) if isinstance(variable, Measurement) else ()


def usual_range(model: Model, variable: Variable) -> tuple[float, float] | None:
    """The first and last knot that are not outliers, if there are several.

    A knot is an outlier if it lies more than one width beyond the central 95% range, like a
    mistyped blood pressure of 16020.
    """
    knots = knots_of(variable)
    if len(knots) < 2:
        return None
    low, high = (
        knots[at] for at in _quantiles(_shares(model, variable)[: len(knots)], _CENTRAL_95)
    )
    width = high - low or math.inf
    near = [knot for knot in knots if low - width <= knot <= high + width]
    return near[0], near[-1]


def _finding(model: Model, name: str, field: str) -> Variable:
    position = model.codebook.position
    if name not in position:
        hint = suggestion(name, position)
        raise InvalidInput(f"The model has no finding {name!r}.{hint}", fields=[field])
    return model.codebook.findings[position[name]]


def _values(variable: Variable, steps: int) -> list[Value]:
    knots = knots_of(variable)
    if len(knots) < 2:
        return list(variable.states)
    between = {
        float(f"{low * (1 - step / steps) + high * step / steps:.12g}")
        for low, high in pairwise(knots)
        for step in range(1, steps)
    }
    return [*sorted({*knots, *between}), *variable.states[len(knots) :]]


def _typical_values(model: Model, variable: Variable) -> Sequence[Value]:
    """Every state if there are few. Otherwise three quantiles if ordered, else the commonest."""
    values = _values(variable, 1)
    if len(values) <= _MAX_LINES:
        return values
    shares = _shares(model, variable)
    if not isinstance(variable, Measurement) and not variable.ordered:
        return [values[at] for at in sorted((-shares).argsort(kind="stable")[:_MAX_LINES])]
    scale = len(variable.bins) if isinstance(variable, Measurement) else len(values)
    chosen = set(_quantiles(shares[:scale], _LOW_MIDDLE_HIGH))
    if len(chosen) == 1:  # nearly everyone is in one state
        chosen |= {0, scale - 1}
    return [values[at] for at in sorted(chosen)] + values[scale:]


def _spans(model: Model, name: str, values: Sequence[Value]) -> Floats:
    """Each value as evidence."""
    column, findings = model.codebook.position[name], model.codebook.findings
    numbers = np.full((len(values), len(findings)), np.nan)
    numbers[:, column] = [math.nan if isinstance(value, str) else value for value in values]
    spans = model.spans(numbers)[:, column]
    for row, value in enumerate(values):
        if isinstance(value, str):
            spans[row] = findings[column].states.index(value) + np.arange(2)
    return spans


def _shares(model: Model, variable: Variable) -> Floats:
    own = model.states.of(model.codebook.position[variable.name])
    return model.likelihoods[own] @ model.base_rate


def _quantiles(shares: Floats, levels: Sequence[float]) -> list[int]:
    return [int(at) for at in shares.cumsum().searchsorted(np.multiply(levels, shares.sum()))]


def _plotted(model: Model, lines: Floats) -> list[str]:
    """One class if the target is binary or there are several lines, else those that vary most.

    `lines` is lines by classes by values.
    """
    classes, positive = model.codebook.target.states, model.decision.positive
    if len(classes) == 2 or (positive is not None and len(lines) > 1):
        return [positive or classes[0 if model.base_rate[0] < _MINORITY else 1]]
    moves = np.nanmax(lines, axis=(0, 2)) - np.nanmin(lines, axis=(0, 2))
    moves[[name == positive for name in classes]] = math.inf
    most = (-moves).argsort(kind="stable")[: 1 if len(lines) > 1 else _MAX_CLASSES]
    return [classes[at] for at in sorted(most)]


def _listed(probabilities: Floats) -> list[float | None]:
    return [None if math.isnan(p) else p for p in probabilities.tolist()]

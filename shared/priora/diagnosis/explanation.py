"""Explains a diagnosis by each finding's Shapley value, which replies call its `push`.

The value v(S) of a set of findings is the probability that would be served if only they were known.
Finding j's Shapley value is v(S + j) - v(S), where S is the findings before it, averaged over all
orders. The differences along any order sum to v(all) - v(none), so the values do too, even when
orders are sampled.
"""

from functools import lru_cache
from itertools import compress
from math import comb
from typing import Any

import numpy as np

from priora.diagnosis.posterior import Diagnosis, by_class
from priora.numerics.arrays import Floats, Indices
from priora.text.phrases import percent
from priora.text.spelling import text

MAX_EXACT = 10
"""Up to this many findings, all 2^n subsets are evaluated."""

_SUBSETS = 1 << MAX_EXACT
"""Sampling evaluates about as many subsets as the largest exact case."""
_MIN_ORDERS = 8  # trades variance against time when there are hundreds of findings
_NAMED_FINDINGS = 3  # keeps the sentence short
_NEGLIGIBLE = 0.0005
"""A smaller value would be printed as 0.0 points."""


def explain(diagnosis: Diagnosis) -> dict[str, Any]:
    codebook, focus = diagnosis.model.codebook, diagnosis.focus
    classes = codebook.target.states
    names = sorted(compress(codebook.position, (diagnosis.evidence.spans[:, 1] > 0).tolist()))
    columns = np.array([codebook.position[name] for name in names], dtype=np.intp)
    exact = len(columns) <= MAX_EXACT
    pushes = (_exact_values if exact else _sampled_values)(diagnosis, columns).tolist()
    values = {int(column): text(value[2]) for column, value in diagnosis.record.items() if value}
    findings: list[dict[str, Any]] = [
        {"field": name, "value": values[column], "push": push[focus], "pushes": named}
        for name, column, push, named in zip(
            names, columns.tolist(), pushes, by_class(classes, pushes), strict=True
        )
    ]
    findings.sort(key=lambda finding: -abs(finding["push"]))
    start, end = float(diagnosis.base_rate[focus]), float(diagnosis.probabilities[focus])
    return {
        "class": classes[focus],
        "base_rate": start,
        "probability": end,
        "findings": findings,
        "exact": exact,
        "sentence": _sentence(classes[focus], start, end, findings),
    }


def _exact_values(diagnosis: Diagnosis, columns: Indices) -> Floats:
    toggles, coefficients = _subsets(len(columns))
    pushes: Floats = coefficients.dot(_coalition_values(diagnosis, columns, toggles))
    return pushes


def _sampled_values(diagnosis: Diagnosis, columns: Indices) -> Floats:
    toggles, steps, signs = _orders(len(columns))
    values = _coalition_values(diagnosis, columns, toggles)
    gains = (values[1:] - values[:-1]).take(steps, axis=0)
    pushes: Floats = signs.dot(gains.reshape(len(signs), -1)).reshape(len(columns), -1)
    return pushes


def _coalition_values(diagnosis: Diagnosis, columns: Indices, toggles: Indices) -> Floats:
    """v(all findings), and then v after each toggle, which hides or restores one finding."""
    posteriors = diagnosis.model.posteriors_after_toggles(
        diagnosis.evidence.spans, columns.take(toggles)
    )
    return diagnosis.model.at_prevalence(posteriors, diagnosis.prevalence)


@lru_cache
def _subsets(count: int) -> tuple[Indices, Floats]:
    """Toggles that visit every subset (a Gray code), and each subset's Shapley coefficients."""
    numbers = np.arange(1 << count)
    members = (numbers ^ numbers >> 1)[:, None] >> np.arange(count) & 1 == 0
    _, toggles = np.nonzero(members[1:] != members[:-1])
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])
    sizes = members.sum(axis=1)
    coefficients = np.where(members.T, weights[sizes - 1], -weights[sizes])
    return toggles.copy(), coefficients


@lru_cache
def _orders(count: int) -> tuple[Indices, Indices, Floats]:
    """Toggles that hide the findings in each order and then restore them, the step at which each
    finding toggles in each pass, and each pass's signed weight.

    Orders are rows of Latin squares, so that each finding has each position equally often. Hiding
    them in an order is adding them in its reverse, which gives antithetic pairs.
    """
    random = np.random.default_rng(count)
    pairs = max(_SUBSETS // count, _MIN_ORDERS) // 2
    rows: list[Indices] = []
    while len(rows) < pairs:
        start, turns, symbols = (random.permutation(count) for _ in range(3))
        rows.extend(symbols[(start + turns[:pairs, None]) % count])
    orders = np.array(rows[: count * (pairs // count) or pairs])
    toggles = orders.repeat(2, axis=0)
    steps = toggles.argsort(axis=1) + count * np.arange(len(toggles))[:, None]
    return toggles.ravel(), steps.ravel(), np.tile([-1, 1], len(orders)) / len(toggles)


def _sentence(name: str, start: float, end: float, findings: list[dict[str, Any]]) -> str:
    if not findings:
        return (
            f"No finding is known, so the probability of {name} is its base rate, {percent(end)}."
        )
    sentence = f"The findings take {name!r} from a base rate of {percent(start)} to {percent(end)}."
    for side, sign in (("For", 1), ("Against", -1)):
        strongest = [f for f in findings if sign * f["push"] >= _NEGLIGIBLE][:_NAMED_FINDINGS]
        listed = (f"{f['field']} = {f['value']} ({100 * f['push']:+.1f} points)" for f in strongest)
        if strongest:
            sentence += f" {side}: {', '.join(listed)}."
    return sentence

"""Why: each finding's Shapley value in the move from the base rate to the served probability.

A set of findings is worth the probability that would be served if only they were known. A
finding's push is what it adds to those before it, averaged over the orders in which they could
have come. Every order adds up to the whole move, so the pushes do even when orders are sampled.
"""

from functools import lru_cache
from itertools import compress
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priora.diagnosis.case import Case, by_class
from priora.numerics.arrays import Floats
from priora.text.phrases import percent
from priora.text.spelling import text

MOST_EXACT = 10
"""Up to this many findings, every subset is tried."""

_SUBSETS = 1 << MOST_EXACT
_FEWEST_ORDERS = 8
_NAMED = 3
_NEGLIGIBLE = 0.0005


def explain(case: Case) -> dict[str, Any]:
    codebook, focus = case.model.codebook, case.focus
    classes = codebook.target.states
    names = sorted(compress(codebook.position, (case.patient.spans[:, 1] > 0).tolist()))
    columns = np.array([codebook.position[name] for name in names], dtype=np.intp)
    exact = len(columns) <= MOST_EXACT
    pushes = (_over_subsets if exact else _over_orders)(case, columns).tolist()
    values = {int(column): text(value[2]) for column, value in case.record.items() if value}
    findings: list[dict[str, Any]] = [
        {"field": name, "value": values[column], "push": push[focus], "pushes": named}
        for name, column, push, named in zip(
            names, columns.tolist(), pushes, by_class(classes, pushes), strict=True
        )
    ]
    findings.sort(key=lambda finding: -abs(finding["push"]))
    start, end = float(case.base_rate[focus]), float(case.probabilities[focus])
    return {
        "class": classes[focus],
        "base_rate": start,
        "probability": end,
        "findings": findings,
        "exact": exact,
        "sentence": _sentence(classes[focus], start, end, findings),
    }


def _over_subsets(case: Case, columns: NDArray[np.intp]) -> Floats:
    moves, coefficients = _subsets(len(columns))
    pushes: Floats = coefficients.dot(_worth(case, columns, moves))
    return pushes


def _over_orders(case: Case, columns: NDArray[np.intp]) -> Floats:
    moves, steps, signs = _orders(len(columns))
    worth = _worth(case, columns, moves)
    gains = (worth[1:] - worth[:-1]).take(steps, axis=0)
    pushes: Floats = signs.dot(gains.reshape(len(signs), -1)).reshape(len(columns), -1)
    return pushes


def _worth(case: Case, columns: NDArray[np.intp], moves: NDArray[np.intp]) -> Floats:
    """Of all the findings, and after each move, which hides the kth or shows it again."""
    posteriors = case.model.posteriors_along(case.patient.spans, columns.take(moves))
    return case.model.at_prevalence(posteriors, case.prevalence)


@lru_cache
def _subsets(count: int) -> tuple[NDArray[np.intp], Floats]:
    """Moves that visit every subset (a Gray code), and what each counts towards each push."""
    numbers = np.arange(1 << count)
    members = (numbers ^ numbers >> 1)[:, None] >> np.arange(count) & 1 == 0
    _, moves = np.nonzero(members[1:] != members[:-1])
    chances = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])
    sizes = members.sum(axis=1)
    coefficients = np.where(members.T, chances[sizes - 1], -chances[sizes])
    return moves.copy(), coefficients


@lru_cache
def _orders(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Moves that hide the findings in each order and show them again, the step at which each
    finding moves in each pass, and what each pass counts towards the pushes.

    Orders are rows of Latin squares, so that findings take turns at each place. Hiding them in an
    order is showing them in its reverse.
    """
    random = np.random.default_rng(count)
    pairs = max(_SUBSETS // count, _FEWEST_ORDERS) // 2
    rows: list[NDArray[np.intp]] = []
    while len(rows) < pairs:
        start, turns, symbols = (random.permutation(count) for _ in range(3))
        rows.extend(symbols[(start + turns[:pairs, None]) % count])
    orders = np.array(rows[: count * (pairs // count) or pairs])
    moves = orders.repeat(2, axis=0)
    steps = moves.argsort(axis=1) + count * np.arange(len(moves))[:, None]
    return moves.ravel(), steps.ravel(), np.tile([-1, 1], len(orders)) / len(moves)


def _sentence(name: str, start: float, end: float, findings: list[dict[str, Any]]) -> str:
    if not findings:
        return (
            f"No finding is known, so the probability of {name} is its base rate, {percent(end)}."
        )
    sentence = f"The findings take {name!r} from a base rate of {percent(start)} to {percent(end)}."
    for side, sign in (("For", 1), ("Against", -1)):
        strongest = [f for f in findings if sign * f["push"] >= _NEGLIGIBLE][:_NAMED]
        listed = (f"{f['field']} = {f['value']} ({100 * f['push']:+.1f} points)" for f in strongest)
        if strongest:
            sentence += f" {side}: {', '.join(listed)}."
    return sentence

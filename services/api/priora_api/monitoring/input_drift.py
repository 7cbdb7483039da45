"""Drift in the records that callers send, field by field."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Codebook, Variable
from priora.errors import InvalidInput
from priora.registry.database import Document
from priora.scores.design_effect import rows_per_patient
from priora_api.monitoring.drift import Distribution, drift
from priora_api.monitoring.reference import DriftReference

MIN_PATIENTS = 20
"""Proportions of fewer are too noisy, and could disclose one patient's values."""

_SEVERAL, _UNKNOWN = -2, -1
"""The codes of a bound that spans several states, which is not counted, and of an unknown."""


def field_figures(
    codebook: Codebook, reference: DriftReference, records: Sequence[Document], group: str | None
) -> list[Document]:
    """Sorted by the lower limit of drift, largest first. `group` is the study's column."""
    if len(records) < MIN_PATIENTS or not codebook.findings:
        return []
    comparisons = 2 * len(codebook.findings)
    codes = np.array([_codes(finding, records) for finding in codebook.findings])
    each = rows_per_patient(np.where(codes < 0, np.nan, codes).T, None, _groups(records, group))
    figures = [
        _field(finding, reference, its_codes, each, comparisons)
        for finding, its_codes in zip(codebook.findings, codes, strict=True)
    ]
    return sorted(figures, key=_rank)


def _field(
    finding: Variable,
    reference: DriftReference,
    codes: NDArray[np.intp],
    rows_each: float,
    comparisons: int,
) -> Document:
    _, unknown, *counts = np.bincount(codes - _SEVERAL, minlength=len(finding.states) + 2).tolist()
    states = Distribution.of(counts, rows_each) if sum(counts) >= MIN_PATIENTS else None
    absence = Distribution.of([unknown, len(codes) - unknown], rows_each)
    expected, expected_absence = (
        samples.get(finding.name) for samples in (reference.states, reference.unknown)
    )
    return {
        "field": finding.name,
        "states": [
            {"state": state, "live": _share(states, at), "reference": _share(expected, at)}
            for at, state in enumerate(finding.states)
        ],
        "drift": states and expected and drift(states, expected, comparisons),
        "unknown": {"live": _share(absence, 0), "reference": _share(expected_absence, 0)},
        "unknown_drift": (
            absence and expected_absence and drift(absence, expected_absence, comparisons)
        ),
    }


def _codes(finding: Variable, records: Sequence[Document]) -> list[int]:
    # The type keeps `true` apart from 1.
    cells = [(type(raw := record.get(finding.name)), raw) for record in records]
    codes = {cell: _code(finding, cell[1]) for cell in set(cells)}
    return [codes[cell] for cell in cells]


def _code(finding: Variable, raw: object) -> int:
    try:
        if math.isnan(finding.read(raw)):
            return _UNKNOWN
    except InvalidInput:  # it was sent to another version
        return _UNKNOWN
    return allowed[0] if len(allowed := finding.allowed(raw)) == 1 else _SEVERAL


def _groups(records: Sequence[Document], group: str | None) -> NDArray[np.intp]:
    """Each record's group, as its first record's index. Ungrouped records are singletons."""
    firsts: dict[object, int] = {}
    names = enumerate(record.get(group) if group else None for record in records)
    return np.array([at if name is None else firsts.setdefault(name, at) for at, name in names])


def _share(sample: Distribution | None, state: int) -> float | None:
    return None if sample is None else float(sample.shares[state])


def _rank(field: Document) -> tuple[float, float]:
    moved = field["drift"]
    return (-moved.at_least, -moved.distance) if moved else (1, 1)

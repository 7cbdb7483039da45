"""Reads raw records into evidence, a batch at a time."""

import math
from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from priora.codebook import BLANK, Category, Codebook, Measurement
from priora.errors import InvalidInput, PrioraError, suggestion
from priora.model import Model
from priora.numerics.arrays import Floats

Record = Mapping[str, object]

_FAULTS_SHOWN = 10
_NOTHING = array("d", [math.nan])


class Reading(NamedTuple):
    """`spans` is records by findings by 2. The mappings hold, by row, what only a few records have.

    `outside` lists the findings that are beyond the training rows' range.
    """

    spans: Floats
    outside: Mapping[int, list[Measurement]]
    errors: Mapping[int, PrioraError]


def read_records(model: Model, records: Sequence[Record]) -> Reading:
    codebook, position = model.codebook, model.codebook.position
    findings, width = codebook.findings, len(position)
    cells = len(records) * width
    lows, highs = _NOTHING * cells, _NOTHING * cells
    outside: dict[int, list[Measurement]] = {}
    errors: dict[int, PrioraError] = {}
    for row, record in enumerate(records):
        faults, start = [], row * width
        for name, raw in record.items():
            if (column := position.get(name)) is None:
                if name != codebook.target.name and name not in codebook.unused:
                    faults.append(_unknown_field(name, codebook))
            elif raw is not None:
                finding = findings[column]
                try:
                    if isinstance(finding, Category):
                        lows[start + column] = finding.read(raw)
                        continue
                    plain = finding.plain(raw)
                    low, high = finding.extent(raw) if plain is None else (plain, plain)
                    lows[start + column], highs[start + column] = low, high
                    if _is_outside(finding, low, high):
                        outside.setdefault(row, []).append(finding)
                except InvalidInput as fault:
                    faults.append(fault)
            if len(faults) == _FAULTS_SHOWN:
                break
        if faults:
            fields = [field for fault in faults for field in fault.fields]
            errors[row] = InvalidInput(" ".join(map(str, faults)), fields=fields)
    shape = len(records), width
    spans = model.spans(np.ndarray(shape, float, lows), np.ndarray(shape, float, highs))
    return Reading(spans, outside, errors)


def read_values(codebook: Codebook, records: Sequence[Record], spans: Floats) -> Floats:
    """What a baseline takes. A finding without a span is unknown."""
    values = np.full(spans.shape[:2], np.nan)
    for row, column in np.argwhere(spans[:, :, 1] > 0).tolist():
        finding = codebook.findings[column]
        values[row, column] = finding.read(records[row][finding.name])
    return values


def _is_outside(finding: Measurement, low: float, high: float) -> bool:
    seen = finding.seen
    return seen is not None and (high < seen[0] or seen[1] < low < BLANK)


def _unknown_field(name: str, codebook: Codebook) -> InvalidInput:
    shown = str(name)[:100]
    remedy = suggestion(shown, [*codebook.position, *codebook.unused])
    return InvalidInput(
        f"The model has no field {shown!r}.{remedy or ' Leave it out of the record.'}",
        fields=[shown],
    )

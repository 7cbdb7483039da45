"""Reads raw records into codes, a batch at a time."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from priora.calibration import Floats
from priora.codebook import BLANK, Codebook, Measurement
from priora.errors import InvalidInput, PrioraError, suggestion
from priora.model import Codes, Model

Record = Mapping[str, object]

_FAULTS_SHOWN = 10


class Reading(NamedTuple):
    """`codes` is records by findings. The mappings hold, by row, what only a few records have.

    `bounds` gives the bins that a finding such as `>60` allows, where they are several, and its
    code is then -1. `outside` lists the findings that are beyond the training rows' range.
    """

    codes: Codes
    bounds: Mapping[int, Mapping[int, range]]
    outside: Mapping[int, list[Measurement]]
    errors: Mapping[int, PrioraError]


def read_records(model: Model, records: Sequence[Record]) -> Reading:
    codebook, spellings = model.codebook, model.exact_spellings
    blank = array("i", [-1]) * len(codebook.findings)
    rows = []
    bounds: dict[int, dict[int, range]] = {}
    outside: dict[int, list[Measurement]] = {}
    errors: dict[int, PrioraError] = {}
    for row, record in enumerate(records):
        codes, faults = blank[:], []
        for name, raw in record.items():
            if name not in spellings:
                if name != codebook.target.name and name not in codebook.unused:
                    faults.append(_unknown_field(name, codebook))
            elif raw is not None:
                column, known = spellings[name]
                if type(raw) is str and raw in known:
                    codes[column] = known[raw]
                    continue
                finding = codebook.findings[column]
                if type(finding) is Measurement and (value := finding.plain(raw)) is not None:
                    codes[column] = bisect_right(finding.cuts or (), value)
                    if _is_outside(finding, value):
                        outside.setdefault(row, []).append(finding)
                    continue
                try:
                    allowed, value = finding.allowed(raw), finding.read(raw)
                except InvalidInput as fault:
                    faults.append(fault)
                else:
                    if len(allowed) == 1 and not math.isnan(value):
                        codes[column] = allowed[0]
                        if type(finding) is Measurement and _is_outside(finding, value):
                            outside.setdefault(row, []).append(finding)
                    elif len(allowed) < len(finding.states):
                        bounds.setdefault(row, {})[column] = allowed
            if len(faults) == _FAULTS_SHOWN:
                break
        if faults:
            fields = [field for fault in faults for field in fault.fields]
            errors[row] = InvalidInput(" ".join(map(str, faults)), fields=fields)
        rows.append(blank if faults else codes)
    stacked: Codes = np.ndarray((len(records), len(blank)), np.int32, bytearray().join(rows))
    return Reading(stacked, bounds, outside, errors)


def read_values(codebook: Codebook, records: Sequence[Record], codes: Codes) -> Floats:
    """What a baseline takes. A finding without one code, as with a wide bound, is unknown."""
    values = np.full(codes.shape, np.nan)
    for row, column in np.argwhere(codes >= 0).tolist():
        finding = codebook.findings[column]
        values[row, column] = finding.read(records[row][finding.name])
    return values


def _is_outside(finding: Measurement, value: float) -> bool:
    seen = finding.seen
    return seen is not None and value != BLANK and not seen[0] <= value <= seen[1]


def _unknown_field(name: str, codebook: Codebook) -> InvalidInput:
    shown = str(name)[:100]
    remedy = suggestion(shown, [*codebook.position, *codebook.unused])
    return InvalidInput(
        f"The model has no field {shown!r}.{remedy or ' Leave it out of the record.'}",
        fields=[shown],
    )

"""Parsed records as the arrays that a model and a baseline take."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from priora.codebook.records import ParsedRecord
from priora.codebook.variables import point_value
from priora.model import Model
from priora.numerics.arrays import Floats

_UNKNOWN = array("d", [math.nan])


def spans_of(model: Model, records: Sequence[ParsedRecord]) -> Floats:
    """The model's evidence: records by findings by 2."""
    shape = len(records), len(model.codebook.findings)
    # Setting one element of an `array` is several times faster than in NumPy.
    lows, highs = _UNKNOWN * math.prod(shape), _UNKNOWN * math.prod(shape)
    for row, record in enumerate(records):
        start = row * shape[1]
        for column, value in record.items():
            if value:
                at = start + int(column)
                lows[at], highs[at], _ = value
    return model.spans(np.ndarray(shape, float, lows), np.ndarray(shape, float, highs))


def values_of(records: Sequence[ParsedRecord], spans: Floats) -> Floats:
    """A baseline's input: records by findings. A finding without a span is unknown."""
    values = np.full(spans.shape[:2], np.nan)
    for row, column in np.argwhere(spans[:, :, 1] > 0).tolist():
        if value := records[row][str(column)]:
            values[row, column] = point_value(*value[:2])
    return values

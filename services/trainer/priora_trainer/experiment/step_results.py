"""A step's result as an npz file, which passes between workers."""

import io
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
import orjson

from priora_trainer.report.builder import npz
from priora_trainer.report.held_out import HeldOutPredictions
from priora_trainer.report.results import FitSummary

_FOLD_KEYS = "probabilities", "probed_labels", "thinned", "importance", "refused"
"""The stored names of the fields of `HeldOutPredictions`, in order."""


def pack(summary: FitSummary, contents: Mapping[str, Any]) -> bytes:
    """`contents` holds arrays, numbers or bytes."""
    items = {**contents, "choices": orjson.dumps(summary, option=orjson.OPT_SERIALIZE_NUMPY)}
    return npz(
        {k: np.frombuffer(v, np.uint8) if isinstance(v, bytes) else v for k, v in items.items()}
    )


def unpack(result: bytes) -> tuple[FitSummary, dict[str, Any]]:
    arrays = dict(np.load(io.BytesIO(result), allow_pickle=False))
    contents = {k: v.tobytes() if v.dtype == np.uint8 else v for k, v in arrays.items()}
    return FitSummary(**orjson.loads(contents.pop("choices"))), contents


def pack_fold(summary: FitSummary, predictions: HeldOutPredictions) -> bytes:
    return pack(summary, dict(zip(_FOLD_KEYS, astuple(predictions), strict=True)))


def unpack_fold(result: bytes) -> tuple[FitSummary, HeldOutPredictions]:
    summary, arrays = unpack(result)
    return summary, HeldOutPredictions(*(arrays[key] for key in _FOLD_KEYS))

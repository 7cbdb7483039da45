"""A step's result as bytes: plain arrays, beside what the fit chose."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import orjson


@dataclass(frozen=True)
class Choices:
    """What one fit chose, and a `note` on how its cost was bounded."""

    findings: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None


def npz(arrays: Mapping[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def pack(choices: Choices, contents: Mapping[str, Any]) -> bytes:
    """`contents` holds arrays, numbers or bytes."""
    chosen = orjson.dumps(asdict(choices), option=orjson.OPT_SERIALIZE_NUMPY)
    everything = {**contents, "choices": chosen}
    return npz(
        {
            k: np.frombuffer(v, np.uint8) if isinstance(v, bytes) else v
            for k, v in everything.items()
        }
    )


def unpack(result: bytes) -> tuple[Choices, dict[str, Any]]:
    arrays = dict(np.load(io.BytesIO(result), allow_pickle=False))
    contents = {k: v.tobytes() if v.dtype == np.uint8 else v for k, v in arrays.items()}
    return Choices(**orjson.loads(contents.pop("choices"))), contents

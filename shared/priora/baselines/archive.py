"""Stores frozen dataclasses of arrays and JSON values as a zip file.

`baseline.json` has an object for each dataclass, with its `kind` and its fields. An array is
`{"kind": "array", "file": NAME}`, where NAME is a .npy member. Nothing names a Python class, so
classes may be moved or renamed. Their kinds and their fields' names are the format.
"""

import io
import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

_DOCUMENT = "baseline.json"


def write(root: object) -> bytes:
    """Equal objects give equal bytes."""

    def describe(value: Any) -> dict[str, Any]:
        if not isinstance(value, np.ndarray):
            return {"kind": value.kind} | {f.name: getattr(value, f.name) for f in fields(value)}
        with file.open(name := f"{len(file.namelist())}.npy", "w") as member:
            np.save(member, value, allow_pickle=False)
        return {"kind": "array", "file": name}

    data = io.BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED, compresslevel=1) as file:  # the fastest level
        document = json.dumps(root, default=describe)
        with file.open(_DOCUMENT, "w") as member:  # `writestr` would record the time
            member.write(document.encode())
    return data.getvalue()


def read(file: ZipFile) -> Any:
    """The JSON document, with its arrays loaded in place."""
    return json.loads(
        file.read(_DOCUMENT),
        object_hook=lambda node: (
            read_array(file, node["file"]) if node.get("kind") == "array" else node
        ),
    )


def read_array(file: ZipFile, name: str) -> Any:
    return np.load(io.BytesIO(file.read(name)), allow_pickle=False)


def build(document: Any, classes: Iterable[Any]) -> Any:
    """The objects that a document describes, from `classes` only. Lists become tuples."""
    by_kind = {each.kind: each for each in classes}

    def built(node: Any) -> Any:
        if isinstance(node, dict) and "kind" in node:
            members = {name: built(value) for name, value in node.items() if name != "kind"}
            return by_kind[node["kind"]](**members)
        return tuple(map(built, node)) if isinstance(node, list) else node

    return built(document)

"""A model as a version's files. Nothing is pickled."""

import io
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from priora.codebook import Codebook
from priora.errors import Conflict
from priora.model.base import Decision, Model
from priora.model.counted import CountedModel, flat
from priora.model.format1 import format_1_model
from priora.model.regression import Regression
from priora.model.subtypes import SubtypeModel
from priora.network import Network
from priora.numerics.arrays import Floats

Arrays = Mapping[str, Any]

_KINDS: Mapping[str, tuple[type[Model], Callable[..., Arrays], Callable[..., tuple[Any, ...]]]] = {
    Model.kind: (Model, lambda model: {}, lambda arrays, network: ()),
    CountedModel.kind: (
        CountedModel,
        lambda model: {
            "counts": flat(model.counts, model.network),
            "rows_per_patient": model.rows_per_patient,
            "power": model.power,
        },
        lambda arrays, network: (
            _shaped(arrays["counts"], network.states, network.parents),
            arrays["rows_per_patient"],
            arrays["power"],
        ),
    ),
    SubtypeModel.kind: (
        SubtypeModel,
        lambda model: {**vars(model.regression), "unexplained": model.unexplained},
        lambda arrays, _: (
            Regression(*(arrays[field.name] for field in fields(Regression))),
            arrays["unexplained"],
        ),
    ),
}
"""For each kind: its class, the arrays that it stores, and its own fields from those arrays."""


def model_files(model: Model) -> dict[str, bytes]:
    if model.kind not in _KINDS:
        raise Conflict("A model of an earlier format cannot be stored again. Retrain it.")
    network, archive = model.network, io.BytesIO()
    document = {
        "kind": model.kind,
        "states": dict(network.states),
        "parents": dict(network.parents),
        "decision": asdict(model.decision),
        "conflict_limit": model.conflict_limit,
    }
    arrays = _KINDS[model.kind][1](model)
    np.savez(archive, allow_pickle=False, tables=flat(network.tables, network), **arrays)
    return {
        "codebook.json": json.dumps(model.codebook.to_json()).encode(),
        "model.json": json.dumps(document).encode(),
        "arrays.npz": archive.getvalue(),
    }


def load_model(read: Callable[[str], bytes]) -> Model:
    """From the files that `model_files` wrote, in this release or an earlier one."""
    document = json.loads(read("model.json"))
    archive = np.load(io.BytesIO(read("arrays.npz")), allow_pickle=False)
    arrays = {name: array if array.ndim else array.item() for name, array in archive.items()}
    states, parents, decision = document["states"], document["parents"], document["decision"]
    decision["undecided"] = decision["undecided"] and tuple(decision["undecided"])
    codebook = Codebook.from_json(json.loads(read("codebook.json")))
    network = Network(states, parents, _shaped(arrays["tables"], states, parents))
    keys = {"decision": Decision(**decision), "conflict_limit": document["conflict_limit"]}
    if "kind" not in document:
        counts = _shaped(arrays["counts"], states, parents) if "counts" in arrays else {}
        return format_1_model(document, counts, codebook, network, **keys)
    kind, _, own_fields = _KINDS[document["kind"]]
    return kind(codebook, network, *own_fields(arrays, network), **keys)


def _shaped(entries: Floats, states: Arrays, parents: Arrays) -> dict[str, Floats]:
    shapes = {name: [len(states[v]) for v in (*parents[name], name)] for name in states}
    parts = np.split(entries, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}

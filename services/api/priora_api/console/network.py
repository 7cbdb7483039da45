"""A version's graph, laid out for drawing, and its tables."""

import math
from itertools import islice, product
from threading import Lock
from typing import Any

import numpy as np
import orjson
from cachetools import LRUCache, cached
from marshmallow import Schema, fields, validate

from priora.codebook import Measurement
from priora.diagnosis.risk_curves import knots_of, usual_range
from priora.errors import InvalidInput, suggestion
from priora.model import Model, SubtypeModel
from priora.registry.versions import Version
from priora.study.sections import Strict, about
from priora_api.access import allow
from priora_api.routing import Blueprint
from priora_api.wiring import gateway

blueprint = Blueprint("networks", "What a version's network is made of.")

_WIDTH, _TITLE, _BAR, _MOST_BARS, _CHART = 208, 36, 20, 8, 68
"""A box has room for a title and for a bar for each state, as in `static/styles/network.css`.
Knots and subtypes share one chart."""


class BoxSchema(Schema):
    left = fields.Float()
    top = fields.Float()
    width = fields.Float()
    height = fields.Float()


class NodeSchema(Schema):
    name = fields.String(required=True)
    states = fields.List(fields.String(), required=True)
    parents = fields.List(fields.String(), required=True)
    box = fields.Nested(BoxSchema, metadata=about("In pixels, with room for a bar chart."))
    measurement = fields.Boolean(metadata=about("Whether it takes any number or bound."))
    unit = fields.String(allow_none=True)
    knots = fields.List(fields.Float(), metadata=about("What its first states stand for, if any."))
    axis = fields.List(
        fields.Float(), allow_none=True, metadata=about("The knots' range, but for far-out ones.")
    )
    latent = fields.Boolean(metadata=about("Whether it is neither the target nor a finding."))


class ArrowSchema(Schema):
    line = fields.String(metadata=about("SVG path data. An arc that a plate stands for has none."))
    head = fields.String(metadata=about("The same for the arrow's head."))


class PlateSchema(Schema):
    variables = fields.List(fields.String())
    parents = fields.List(fields.String(), metadata=about("Each is a parent of all `variables`."))
    caption = fields.String()
    box = fields.Nested(BoxSchema)
    arrows = fields.List(fields.Nested(ArrowSchema), metadata=about("One from each of `parents`."))


class ArcSchema(ArrowSchema):
    parent = fields.String(required=True)
    child = fields.String(required=True)
    strength = fields.Float(
        allow_none=True,
        metadata=about("The share of resampled cohorts that gave the arc, if any were drawn."),
    )
    influence = fields.Float(
        metadata=about("How far the parent can move the child's distribution, from 0 to 1.")
    )


class GraphSchema(Schema):
    target = fields.String(required=True)
    variables = fields.List(fields.Nested(NodeSchema), required=True)
    subtype = fields.String(allow_none=True, metadata=about("The default model's latent variable."))
    arcs = fields.List(
        fields.Nested(ArcSchema), required=True, metadata=about("All but those from the subtype.")
    )
    interactions = fields.List(
        fields.Nested(ArcSchema),
        allow_none=True,
        metadata=about("The default model's arcs between findings. Other models have null."),
    )
    plates = fields.List(fields.Nested(PlateSchema))
    width = fields.Integer()
    height = fields.Integer()


class TableRequestSchema(Strict):
    variable = fields.String(required=True)
    subtype = fields.String(metadata=about("List only the rows for this state of the subtype."))
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))
    after = fields.Integer(
        load_default=0,
        validate=validate.Range(0, 2**31 - 1),
        metadata=about("The `next` of the page before."),
    )


class TableRowSchema(Schema):
    given = fields.List(fields.String(), metadata=about("A state for each of `parents`."))
    probabilities = fields.List(fields.Float(), metadata=about("One for each of `states`."))


class TablePageSchema(Schema):
    items = fields.List(fields.Nested(TableRowSchema), required=True)
    next = fields.Integer(allow_none=True)


@blueprint.get("/models/<ref>/network")
@allow("predict", "train")
@blueprint.response(200, GraphSchema)
def show_graph(ref: str) -> Any:
    """Get a version's variables and arcs, with a layout from causes on the left to effects."""
    return _graph(gateway().resolve(ref))


@blueprint.get("/models/<ref>/network/table")
@allow("predict", "train")
@blueprint.arguments(TableRequestSchema, location="query", as_kwargs=True)
@blueprint.response(200, TablePageSchema)
def show_table(ref: str, variable: str, limit: int, after: int, subtype: str | None = None) -> Any:
    """List the rows of a variable's table. The last parent's state changes fastest."""
    model = gateway().model(gateway().resolve(ref))
    network = model.network
    if variable not in network.states:
        hint = suggestion(variable, network.states)
        raise InvalidInput(f"The network has no variable {variable!r}.{hint}", fields=["variable"])
    table, parents = network.tables[variable], network.parents[variable]
    states = [network.states[parent] for parent in parents]
    if subtype is not None:
        if model.subtype not in parents or subtype not in states[-1]:  # it is the last parent
            message = f"The table of {variable!r} has no subtype {subtype!r}."
            raise InvalidInput(message, fields=["subtype"])
        table, states[-1] = table[..., states[-1].index(subtype), :], (subtype,)
    rows, end = table.reshape(-1, table.shape[-1]), after + limit
    page = zip(islice(product(*states), after, end), rows[after:end].tolist(), strict=True)
    items = [{"given": given, "probabilities": row} for given, row in page]
    return {"items": items, "next": end if end < len(rows) else None}


@cached(LRUCache(32), key=lambda version: version.origin, lock=Lock())
def _graph(version: Version) -> dict[str, Any]:
    from priora import drawing  # it brings in networkx and SciPy, as predictions do not

    model, strengths = gateway().model(version), _strengths(version)
    network, target, subtype = model.network, model.codebook.target.name, model.subtype
    nodes = {name: _node(model, name) for name in network.states}
    sizes = {name: (_WIDTH, _height(node, name == subtype)) for name, node in nodes.items()}
    if subtype is None:
        side = math.sqrt(sum(width * height for width, height in sizes.values()))
        layout = drawing.lay_out(network.arcs, sizes, tallest=max(side, 500))
    else:
        layout = drawing.lay_out_in_plates(network.arcs, sizes, target, subtype)
    paths = {arc: {"line": arrow.line, "head": arrow.head} for arc, arrow in layout.arrows.items()}
    arcs = {
        (parent, child): {
            "parent": parent,
            "child": child,
            "strength": strengths.get((parent, child)),
            "influence": _influence(model, parent, child),
            **paths.get((parent, child), {}),
        }
        for parent, child in network.arcs
        if parent != subtype
    }
    pairs = model.interactions if isinstance(model, SubtypeModel) else None
    return {
        "target": target,
        "subtype": subtype,
        "variables": [nodes[name] | {"box": box} for name, box in layout.boxes.items()],
        "arcs": list(arcs.values()),
        "interactions": pairs and [arcs[pair] for pair in pairs],
        "plates": layout.plates,
        "width": layout.width,
        "height": layout.height,
    }


def _node(model: Model, name: str) -> dict[str, Any]:
    network, codebook = model.network, model.codebook
    finding = codebook.findings[codebook.position[name]] if name in codebook.position else None
    axis = finding and usual_range(model, finding)
    return {
        "name": name,
        "states": network.states[name],
        "parents": network.parents[name],
        "measurement": isinstance(finding, Measurement),
        "unit": finding and finding.unit,
        "knots": knots_of(finding) if finding and axis else (),
        "axis": axis,
        "latent": finding is None and name != codebook.target.name,
    }


def _height(node: dict[str, Any], is_subtype: bool) -> int:
    charted = len(node["states" if is_subtype else "knots"])
    return _TITLE + _CHART * bool(charted) + _BAR * min(len(node["states"]) - charted, _MOST_BARS)


def _strengths(version: Version) -> dict[tuple[str, str], float | None]:
    if "report.json" not in version.files:
        return {}
    report = orjson.loads(gateway().registry.versions.read(version, "report.json"))
    arcs = report["graph"]["arcs"]
    return {(arc["from"], arc["to"]): arc["strength"] for arc in arcs}


def _influence(model: Model, parent: str, child: str) -> float:
    """The greatest total variation distance between the child's distributions under two states of
    the parent, averaged over the states of the other parents.

    The class acts through the subtype too, so for its arcs the other parents are summed out.
    """
    network, position = model.network, model.codebook.position
    if parent not in position and model.subtype in network.parents[child]:
        by_state = model.likelihoods[model.states.of(position[child])].T
    else:
        by_state = np.moveaxis(network.tables[child], network.parents[child].index(parent), 0)
    distances = [np.abs(by_state - rows).sum(axis=-1).max(axis=0) / 2 for rows in by_state]
    return float(np.max(distances, axis=0).mean())

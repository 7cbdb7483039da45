"""A version's graph, laid out for drawing, and its tables."""

import math
from itertools import islice, product
from threading import Lock
from typing import Any

import numpy as np
import orjson
from cachetools import LRUCache, cached
from marshmallow import Schema, fields, validate

from priora.arrays import Floats
from priora.errors import InvalidInput, suggestion
from priora.registry.versions import Version
from priora.study.sections import Strict, about
from priora_api.access import allow
from priora_api.routing import Blueprint
from priora_api.wiring import gateway

blueprint = Blueprint("networks", "What a version's network is made of.")

_WIDTH, _TITLE, _BAR, _MOST_BARS = 208, 36, 20, 8
"""A box has room for a title and for a bar for each state, as in `static/styles/network.css`."""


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


class ArcSchema(Schema):
    parent = fields.String(required=True)
    child = fields.String(required=True)
    strength = fields.Float(
        allow_none=True,
        metadata=about("The share of resampled cohorts that gave the arc, if any were drawn."),
    )
    influence = fields.Float(
        metadata=about("How far the parent can move the child's distribution, from 0 to 1.")
    )
    line = fields.String(metadata=about("SVG path data."))
    head = fields.String(metadata=about("The same for the arrow's head."))


class GraphSchema(Schema):
    target = fields.String(required=True)
    variables = fields.List(fields.Nested(NodeSchema), required=True)
    arcs = fields.List(fields.Nested(ArcSchema), required=True)
    width = fields.Integer()
    height = fields.Integer()


class TableRequestSchema(Strict):
    variable = fields.String(required=True)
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
def show_table(ref: str, variable: str, limit: int, after: int) -> Any:
    """List the rows of a variable's table. The last parent's state changes fastest."""
    network = gateway().model(gateway().resolve(ref)).network
    if variable not in network.states:
        hint = suggestion(variable, network.states)
        raise InvalidInput(f"The network has no variable {variable!r}.{hint}", fields=["variable"])
    rows, end = network.tables[variable].reshape(-1, len(network.states[variable])), after + limit
    given = product(*(network.states[parent] for parent in network.parents[variable]))
    page = zip(islice(given, after, end), rows[after:end].tolist(), strict=True)
    items = [{"given": states, "probabilities": row} for states, row in page]
    return {"items": items, "next": end if end < len(rows) else None}


@cached(LRUCache(32), key=lambda version: version.origin, lock=Lock())
def _graph(version: Version) -> dict[str, Any]:
    from priora.drawing import lay_out  # it brings in networkx and SciPy, as predictions do not

    network, strengths = gateway().model(version).network, _strengths(version)
    sizes = {
        name: (_WIDTH, _TITLE + _BAR * min(len(states), _MOST_BARS))
        for name, states in network.states.items()
    }
    side = math.sqrt(sum(width * height for width, height in sizes.values()))
    layout = lay_out(network.arcs, sizes, tallest=max(side, 500))
    variables = [
        {"name": name, "states": network.states[name], "parents": network.parents[name], "box": box}
        for name, box in layout.boxes.items()
    ]
    arcs = [
        {
            "parent": parent,
            "child": child,
            "strength": strengths.get((parent, child)),
            "influence": _influence(network.tables[child], network.parents[child].index(parent)),
            **vars(arrow),
        }
        for (parent, child), arrow in layout.arrows.items()
    ]
    size = {"width": layout.width, "height": layout.height}
    return {"target": version.summary["target"], "variables": variables, "arcs": arcs, **size}


def _strengths(version: Version) -> dict[tuple[str, str], float | None]:
    if "report.json" not in version.files:
        return {}
    report = orjson.loads(gateway().registry.versions.read(version, "report.json"))
    arcs = report["graph"]["arcs"]
    return {(arc["from"], arc["to"]): arc["strength"] for arc in arcs}


def _influence(table: Floats, parent: int) -> float:
    """The greatest total variation distance between the child's distributions under two states of
    the parent, averaged over the states of the other parents."""
    by_state = np.moveaxis(table, parent, 0)
    distances = [np.abs(by_state - rows).sum(axis=-1).max(axis=0) / 2 for rows in by_state]
    return float(np.max(distances, axis=0).mean())

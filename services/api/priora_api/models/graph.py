"""HTTP routes for a version's graph, laid out for drawing, and its probability tables."""

from typing import Any

import orjson
from marshmallow import Schema, fields, validate

from priora.registry.versions import Version
from priora.study.schemas import StrictSchema, about
from priora_api.auth.access import allow
from priora_api.web.context import Gateway, gateway, resolve
from priora_api.web.routing import Blueprint

blueprint = Blueprint("networks", "What a version's network is made of.")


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


class TableRequestSchema(StrictSchema):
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
    return gateway().cached(_graph, resolve(ref))


@blueprint.get("/models/<ref>/network/table")
@allow("predict", "train")
@blueprint.arguments(TableRequestSchema, location="query", as_kwargs=True)
@blueprint.response(200, TablePageSchema)
def show_table(ref: str, **query: Any) -> Any:
    """List the rows of a variable's table. The last parent's state changes fastest."""
    return gateway().inference.ask(resolve(ref), "table", query)


def _graph(gateway: Gateway, version: Version) -> Any:
    arcs = []
    if "report.json" in version.files:
        report = orjson.loads(gateway.registry.versions.read(version, "report.json"))
        arcs = report["graph"]["arcs"]
    strengths = [(arc["from"], arc["to"], arc["strength"]) for arc in arcs]
    return gateway.inference.ask(version, "graph", {"strengths": strengths})

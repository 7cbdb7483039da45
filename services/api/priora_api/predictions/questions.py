"""HTTP routes for exact queries of a version's network. Nothing is stored."""

import math
from typing import Any

from marshmallow import Schema, fields, validate

from priora.errors import InvalidInput
from priora.runtime.web import json_reply
from priora.study.schemas import NameField, StrictSchema, about
from priora_api.admission import acquire_heavy_slot
from priora_api.auth.access import allow, current_principal
from priora_api.predictions.context import prediction_service
from priora_api.predictions.schemas import PrevalenceSchema
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint

blueprint = Blueprint("questions", "Exact answers from a version's network, in any direction.")


def _names(description: str, **options: Any) -> fields.List[str]:
    return fields.List(NameField(), metadata=about(description), **options)


def _refuse_infinite(values: dict[str, Any]) -> None:
    """The network would take NaN for unknown."""
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, float) and not math.isfinite(each):
                raise InvalidInput(f"{name!r} takes a finite number, or null.", fields=[name])


def _values(description: str) -> fields.Dict:
    return fields.Dict(validate=_refuse_infinite, metadata=about(description))


class InterventionSchema(StrictSchema):
    do = _values("Variables that are set, and so cut off from their causes.")


class EvidenceSchema(InterventionSchema):
    evidence = _values("Raw values, or lists of which one holds, by variable.")
    likelihoods = fields.Dict(
        fields.String(),
        fields.Dict(fields.String(), fields.Float()),
        metadata=about("For a variable, a weight for each of its states."),
    )


class EvidenceAtSiteSchema(EvidenceSchema, PrevalenceSchema):
    pass


class QuerySchema(EvidenceAtSiteSchema):
    targets = _names("By default, every variable.")


class JointSchema(EvidenceAtSiteSchema):
    targets = _names("A few variables.", required=True)


class MostProbableSchema(EvidenceAtSiteSchema):
    targets = _names("By default, every variable that is not observed.")


class TargetedSchema(EvidenceSchema):
    target = NameField(metadata=about("By default, the diagnosis."))


class InformationSchema(TargetedSchema, PrevalenceSchema):
    candidates = _names("By default, every other unobserved variable but the subtype.")


class SensitivitySchema(TargetedSchema):
    state = NameField(
        required=True, metadata=about("The target's state whose posterior is studied.")
    )
    limit = fields.Integer(load_default=10, validate=validate.Range(1, 1000))


class RiskCurveSchema(PrevalenceSchema):
    finding = NameField(required=True)
    by = NameField(metadata=about("Another finding, at a few of whose values to give the curve."))
    record = _values("The other findings that are known, as for `predict`.")
    steps = fields.Integer(
        validate=validate.Range(1, 20),
        metadata=about("Steps from each knot to the next. By default, 4."),
    )


class SampleSchema(InterventionSchema):
    rows = fields.Integer(required=True, validate=validate.Range(1, 10**6))
    seed = fields.Integer(load_default=0, validate=validate.Range(0, 2**63 - 1))


class BlanketSchema(StrictSchema):
    variable = NameField(required=True)


class SeparationSchema(StrictSchema):
    first = _names("Some variables.", required=True)
    second = _names("Others.", required=True)
    given = _names("Those that are known.", load_default=())


class AdjustmentSchema(StrictSchema):
    treatment = NameField(required=True)
    outcome = NameField(required=True)
    unmeasured = _names("Those that cannot be adjusted for.", load_default=())


class AssignmentSchema(Schema):
    states = fields.Dict(fields.String(), fields.String())
    probability = fields.Float()


class PosteriorsSchema(Schema):
    posteriors = fields.Dict(fields.String(), fields.Dict(fields.String(), fields.Float()))
    base_rate = fields.Dict(
        fields.String(), fields.Float(), metadata=about("The prevalence that was assumed.")
    )


class LineSchema(Schema):
    given = fields.Raw(allow_none=True, metadata=about("The value of `by`."))
    probabilities = fields.Dict(
        fields.String(),
        fields.List(fields.Float(allow_none=True)),
        metadata=about("By class, one for each of `values`. An impossible value has null."),
    )


class CurveSchema(Schema):
    target = fields.String()
    finding = fields.String()
    unit = fields.String(allow_none=True)
    values = fields.List(fields.Raw(), metadata=about("Numbers, and then names of states."))
    axis = fields.List(
        fields.Float(), allow_none=True, metadata=about("The numbers' range, but for far-out ones.")
    )
    by = fields.String(allow_none=True)
    lines = fields.List(fields.Nested(LineSchema))
    plotted = _names("The classes that are worth plotting.")
    base_rate = fields.Dict(fields.String(), fields.Float())


_QUESTIONS: dict[str, tuple[str, type[Schema], dict[str, Any]]] = {
    "query": ("Get each target's posterior.", QuerySchema, PosteriorsSchema().declared_fields),
    "joint": (
        "Get the joint posterior of a few variables.",
        JointSchema,
        {"joint": fields.List(fields.Nested(AssignmentSchema))},
    ),
    "most-probable": (
        "Get the most probable explanation, or the likeliest states of chosen targets together.",
        MostProbableSchema,
        AssignmentSchema().declared_fields,
    ),
    "probability": (
        "Get the probability of the evidence.",
        EvidenceAtSiteSchema,
        {"probability": fields.Float(), "log_probability": fields.Float(allow_none=True)},
    ),
    "conflict": (
        "Get the log of the product of each finding's probability over that of all together.",
        EvidenceSchema,
        {"conflict": fields.Float()},
    ),
    "value-of-information": (
        "Rank variables by the bits of a target's entropy that observing them should remove.",
        InformationSchema,
        {"target": fields.String(), "values": fields.List(fields.Dict())},
    ),
    "sensitivity": (
        "Find the table entries that move a posterior most.",
        SensitivitySchema,
        {"target": fields.String(), "entries": fields.List(fields.Dict())},
    ),
    "risk-curve": (
        "Get the diagnosis at each value of one finding. It is no causal effect.",
        RiskCurveSchema,
        CurveSchema().declared_fields,
    ),
    "sample": ("Draw synthetic patients.", SampleSchema, {"records": fields.List(fields.Dict())}),
    "markov-blanket": (
        "Find the variables that screen one off from all the rest.",
        BlanketSchema,
        {"markov_blanket": fields.List(fields.String())},
    ),
    "d-separated": (
        "Tell whether the arcs alone make two sets of variables independent.",
        SeparationSchema,
        {"d_separated": fields.Boolean()},
    ),
    "adjustment-set": (
        "Find a minimal set that blocks every back door. It is null if there is none.",
        AdjustmentSchema,
        {"adjustment_set": fields.List(fields.String(), allow_none=True)},
    ),
}


def _route(question: str, summary: str, schema: type[Schema], answer: dict[str, Any]) -> None:
    name = question.replace("-", "_")
    parts = {"model": fields.String(), "version": fields.Integer(), **answer}
    reply = Schema.from_dict(parts, name=f"{name.title().replace('_', '')}Answer")

    @blueprint.post(f"/models/<ref>/{question}", endpoint=name)
    @allow("predict", "train")
    @blueprint.doc(summary=summary)
    @blueprint.arguments(schema)
    @blueprint.response(200, reply)
    def view(arguments: dict[str, Any], ref: str) -> Any:
        version = resolve(ref)
        if issubclass(schema, PrevalenceSchema):
            given, site = arguments.get("prevalence"), arguments.pop("site", None)
            principal = current_principal()
            arguments["prevalence"] = prediction_service().prevalence(
                principal, version, given, site
            )
        if question in ("joint", "sample"):  # a small request for these can get a large reply
            acquire_heavy_slot()
        found = gateway().inference.ask(version, question, arguments)
        return json_reply({"model": version.model, "version": version.number, **found})


for _question, _terms in _QUESTIONS.items():
    _route(_question, *_terms)

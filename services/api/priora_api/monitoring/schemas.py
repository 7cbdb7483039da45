"""The schemas of the monitoring reply. A figure from too few patients is null."""

from typing import Any

from marshmallow import Schema, fields, validate

from priora.study.schemas import about
from priora_api.web.schemas import Timestamp


def _number(description: str | None = None) -> fields.Float:
    return fields.Float(allow_none=True, metadata=about(description) if description else {})


def _maybe(part: type[Schema]) -> fields.Nested:
    return fields.Nested(part, allow_none=True)


def _many(part: type[Schema]) -> fields.List[Any]:
    return fields.List(fields.Nested(part))


class EstimateSchema(Schema):
    """With its 95% interval."""

    value = _number()
    low = _number()
    high = _number()


class LiveScoresSchema(Schema):
    auc = _maybe(EstimateSchema)
    accuracy = _maybe(EstimateSchema)
    log_loss = _maybe(EstimateSchema)


class DriftSchema(Schema):
    distance = _number("The share of patients who would have to change state for a match.")
    at_least = _number("A lower limit on the true distance, 99% sure for all fields together.")
    drifted = fields.Boolean(metadata=about("Whether `at_least` is over 0.05."))


class ShareSchema(Schema):
    live = _number()
    reference = _number()


class StateShareSchema(ShareSchema):
    state = fields.String()


class FieldFiguresSchema(Schema):
    field = fields.String()
    states = _many(StateShareSchema)
    drift = _maybe(DriftSchema)
    # Marshmallow reserves `unknown`.
    absence = fields.Nested(ShareSchema, data_key="unknown", attribute="unknown")
    unknown_drift = _maybe(DriftSchema)


class ClassShareSchema(Schema):
    name = fields.String(data_key="class", attribute="class")
    predicted = _number("How often it was the likeliest class.")
    expected = _number("Its mean probability.")
    reference = _number()


class ClassMixSchema(Schema):
    patients = fields.Integer()
    shares = _many(ClassShareSchema)


class CalibrationPointSchema(Schema):
    predicted = _number()
    observed = _number()
    cases = fields.Integer()


class LiveCalibrationSchema(Schema):
    name = fields.String(data_key="class", attribute="class")
    slope = _maybe(EstimateSchema)
    intercept = _maybe(EstimateSchema)
    curve = _many(CalibrationPointSchema)


class OutcomeFiguresSchema(Schema):
    cases = fields.Integer()
    live = _maybe(LiveScoresSchema)
    validated = _maybe(LiveScoresSchema)
    calibration = _many(LiveCalibrationSchema)


class ShadowScoresSchema(Schema):
    """On the same cases. The `difference` is the shadow's score minus the served one."""

    served = fields.Nested(LiveScoresSchema)
    shadow = fields.Nested(LiveScoresSchema)
    difference = fields.Nested(LiveScoresSchema)


class ShadowFiguresSchema(Schema):
    version = fields.Integer()
    patients = fields.Integer(metadata=about("Those whom both versions answered."))
    refused = fields.Integer(metadata=about("Those whose records the shadow could not answer."))
    agreement = _number("How often both chose the same class.")
    distance = _number("The mean share of probability on which they differ.")
    cases = fields.Integer()
    scores = _maybe(ShadowScoresSchema)


class PeriodSchema(Schema):
    start = Timestamp()
    predictions = fields.Integer()


class TrafficSchema(Schema):
    step_seconds = fields.Integer()
    periods = _many(PeriodSchema)


class ReferenceSchema(Schema):
    kind = fields.String(validate=validate.OneOf(["cohort", "network", "none"]))
    patients = fields.Integer(allow_none=True)


class WindowSchema(Schema):
    days = fields.Float()
    patients = fields.Integer()


class MonitorSchema(Schema):
    model = fields.String()
    version = fields.Integer()
    reference = fields.Nested(ReferenceSchema)
    window = fields.Nested(WindowSchema)
    traffic = fields.Nested(TrafficSchema)
    classes = fields.Nested(ClassMixSchema)
    outcomes = fields.Nested(OutcomeFiguresSchema)
    shadow = _maybe(ShadowFiguresSchema)
    # Marshmallow reserves `fields`.
    findings = fields.List(fields.Nested(FieldFiguresSchema), data_key="fields", attribute="fields")

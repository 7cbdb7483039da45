"""The request and reply schemas of predictions. `priora.codebook.records` has a record's own."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from priora.study.schemas import StrictSchema, about
from priora_api.predictions.service import EXTRAS
from priora_api.web.schemas import one_line


class Prevalence(fields.Field[Any]):
    """A probability for each class, or one number for the study's positive class."""

    _one = fields.Float(validate=validate.Range(0, 1))
    _each = fields.Dict(fields.String(), _one)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        return (self._each if isinstance(value, dict) else self._one).deserialize(value)


class JsonContainer(fields.Field[Any]):
    """A value of one JSON type, whose contents are checked later."""

    def __init__(self, kind: type, description: str) -> None:
        self._kind, self._named = kind, "object" if kind is dict else "array"
        super().__init__(metadata={"type": self._named, "description": description})

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        if not isinstance(value, self._kind):
            raise ValidationError(f"Must be an {self._named}.")
        return value


class PrevalenceSchema(StrictSchema):
    prevalence = Prevalence(
        allow_none=True,
        metadata=about("A probability for each class, or one number for the positive class."),
    )
    site = fields.String(
        validate=one_line, metadata=about("Whose stored prevalence to use, if not the key's site.")
    )


class PredictionRequestSchema(PrevalenceSchema):
    record = JsonContainer(dict, "One patient's raw values, by column. Null or absent is unknown.")
    records = JsonContainer(list, "Many records. A bad one has its own `error` in `results`.")
    subject = fields.String(
        allow_none=True,
        validate=one_line,
        metadata=about("Your name for the patient, by which to post an outcome or erase them."),
    )
    subjects = fields.List(
        fields.String(allow_none=True, validate=one_line),
        metadata=about("The same for `records`, in their order."),
    )
    include = fields.List(fields.String(validate=validate.OneOf(list(EXTRAS))))
    classifier = fields.String(
        allow_none=True, metadata=about("A baseline to answer in the network's place.")
    )

    @validates_schema
    def require_one_or_many(self, data: dict[str, Any], **_: Any) -> None:
        if ("record" in data) == ("records" in data):
            raise ValidationError("Send either `record` or `records`.", "record")
        if "subjects" in data and len(data["subjects"]) != len(data.get("records", ())):
            raise ValidationError("Give one subject, or null, for each of `records`.", "subjects")


class AnswerSchema(Schema):
    prediction = fields.String(metadata=about("The class that is decided on."))
    probabilities = fields.Dict(fields.String(), fields.Float())
    base_rate = fields.Dict(
        fields.String(), fields.Float(), metadata=about("The prevalence that was assumed.")
    )
    missing = fields.List(fields.String(), metadata=about("The fields that were unknown."))
    warnings = fields.List(fields.Dict())
    decision = fields.Raw(metadata=about("Present if the study sets a threshold."))
    interval = fields.Raw(allow_none=True)
    explanation = fields.Raw()
    next_test = fields.Raw()


class ResultSchema(AnswerSchema):
    id = fields.String(metadata=about("The stored prediction."))
    error = fields.Dict(metadata=about("A problem document, in place of all the rest."))


class PredictionReplySchema(AnswerSchema):
    id = fields.String(metadata=about("The stored prediction."))
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    results = fields.List(fields.Nested(ResultSchema), metadata=about("For `records`, in order."))

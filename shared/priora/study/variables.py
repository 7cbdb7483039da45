"""The schema of one entry under a study's `variables`."""

from typing import Any

from marshmallow import ValidationError, fields, post_load, validate

from priora.codebook.declarations import DIRECTIONS, Declaration
from priora.study.fhir import FhirSourceSchema
from priora.study.schemas import DataclassSchema, NameField, about


class StatesField(fields.Field[list[str] | dict[str, str]]):
    """A list of states, or a mapping from the cohort's codes to states."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        if not value or not isinstance(value, list | dict):
            raise ValidationError("Must be a list of states, or a mapping from codes to states.")
        shape = (
            fields.List(NameField())
            if isinstance(value, list)
            else fields.Dict(NameField(), NameField())
        )
        return shape.deserialize(value)


class DeclarationSchema(DataclassSchema):
    builds = Declaration

    kind = fields.String(
        validate=validate.OneOf(["category", "measurement"]),
        metadata=about("Overrides the kind inferred from the column."),
    )
    states = StatesField(
        metadata=about("A category's states, or a mapping from its codes to states.")
    )
    ordered = fields.Boolean(metadata=about("Whether a category's states form a scale."))
    cuts = fields.List(
        fields.Float(),
        validate=validate.Length(max=200),
        metadata=about("Where a measurement's bins meet. A value on a cut is in the bin above."),
    )
    range = fields.List(
        fields.Float(),
        validate=validate.Length(equal=2),
        metadata=about("The lowest and highest plausible values."),
    )
    missing = fields.List(NameField(), metadata=about("Codes that mean unknown."))
    blank = NameField(metadata=about("The state that an empty cell of a table stands for."))
    monotone = fields.String(
        validate=validate.OneOf(list(DIRECTIONS)),
        metadata=about("The only way that the positive class's risk may move as the value rises."),
    )
    unit = fields.String(metadata=about("The unit of the cohort's values, in UCUM."))
    cost = fields.Float(
        validate=validate.Range(min=0, min_inclusive=False),
        metadata=about("What it costs to measure, in any one unit. It ranks the next test."),
    )
    fhir = fields.Nested(FhirSourceSchema, metadata=about("Where FHIR records hold it."))

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Any:
        if isinstance(codes := data.get("states"), dict):
            data |= {"codes": codes, "states": list(dict.fromkeys(codes.values()))}
        return super().build(data)

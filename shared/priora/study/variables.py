"""The schema of one entry under a study's `variables`."""

from typing import Any

from marshmallow import ValidationError, fields, post_load, validate

from priora.codebook.declarations import DIRECTIONS, Declaration
from priora.codebook.fhir_source import FhirSource
from priora.study.schemas import DataclassSchema, NameField, about, list_field, positive_field


def _codes(description: str) -> fields.List[str]:
    form = validate.Regexp(
        r"[A-Za-z][A-Za-z0-9+.-]*:[^\s|]{1,200}\|[^\s|]([^\x00-\x1f|]{0,200}[^\s|])?\Z",
        error="Write the system's URI, a bar and the code, as in http://loinc.org|2339-0.",
    )
    return list_field(fields.String(validate=form), description, min=1, max=200)


class FhirSourceSchema(DataclassSchema):
    builds = FhirSource

    patient = fields.String(
        validate=validate.OneOf(["age", "gender"]), metadata=about("A fact about the Patient.")
    )
    observation = _codes("Codes of Observations or their components, the preferred one first.")
    condition = _codes("Codes of Conditions, any of which counts.")
    values = fields.Dict(
        NameField(),
        NameField(allow_none=True),
        metadata=about("The state for each code, text, gender or status, or null for unknown."),
    )
    max_age_days = fields.Float(
        validate=validate.Range(min=0), metadata=about("An older value is taken as unknown.")
    )
    molar_mass = positive_field("In g/mol, to convert between moles and mass.")
    valence = fields.Integer(
        validate=validate.Range(1, 8),
        metadata=about("The ion's charge, to convert to or from equivalents."),
    )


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
    cuts = list_field(
        fields.Float(),
        "Where a measurement's bins meet. A value on a cut is in the bin above.",
        max=200,
    )
    range = list_field(fields.Float(), "The lowest and highest plausible values.", equal=2)
    missing = list_field(NameField(), "Codes that mean unknown.")
    blank = NameField(metadata=about("The state that an empty cell of a table stands for."))
    monotone = fields.String(
        validate=validate.OneOf(list(DIRECTIONS)),
        metadata=about("The only way that the positive class's risk may move as the value rises."),
    )
    unit = fields.String(metadata=about("The unit of the cohort's values, in UCUM."))
    cost = positive_field("What it costs to measure, in any one unit. It ranks the next test.")
    fhir = fields.Nested(FhirSourceSchema, metadata=about("Where FHIR records hold it."))

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Any:
        if isinstance(codes := data.get("states"), dict):
            data |= {"codes": codes, "states": list(dict.fromkeys(codes.values()))}
        return super().build(data)

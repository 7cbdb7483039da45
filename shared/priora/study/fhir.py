"""The schema of a variable's `fhir` key."""

from marshmallow import fields, validate

from priora.codebook.fhir_source import FhirSource
from priora.study.schemas import DataclassSchema, NameField, about


def _codes(description: str) -> fields.List[str]:
    form = validate.Regexp(
        r"[A-Za-z][A-Za-z0-9+.-]*:[^\s|]{1,200}\|[^\s|]([^\x00-\x1f|]{0,200}[^\s|])?\Z",
        error="Write the system's URI, a bar and the code, as in http://loinc.org|2339-0.",
    )
    return fields.List(
        fields.String(validate=form), validate=validate.Length(1, 200), metadata=about(description)
    )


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
    molar_mass = fields.Float(
        validate=validate.Range(min=0, min_inclusive=False),
        metadata=about("In g/mol, to convert between moles and mass."),
    )
    valence = fields.Integer(
        validate=validate.Range(1, 8),
        metadata=about("The ion's charge, to convert to or from equivalents."),
    )

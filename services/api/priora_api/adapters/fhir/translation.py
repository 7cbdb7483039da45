"""Translates a FHIR resource into chart entries."""

from collections.abc import Iterator

from msgspec.structs import replace

from priora.chart import entries
from priora_api.adapters.fhir import resources as fhir

UCUM = "http://unitsofmeasure.org"

_NULL_SYSTEMS = (
    "http://terminology.hl7.org/CodeSystem/data-absent-reason|",
    "http://terminology.hl7.org/CodeSystem/v3-NullFlavor|",
)
_NO_RESULT = ("registered", "cancelled", "entered-in-error")
_STATUSES: dict[str, entries.Status] = {
    "preliminary": "preliminary",
    "amended": "corrected",
    "corrected": "corrected",
}
_VERIFICATIONS = (  # of several, the first counts
    *("entered-in-error", "confirmed", "refuted"),
    *("unconfirmed", "provisional", "differential"),
)
_INACTIVE = ("resolved", "inactive", "remission")
_MODIFIED = "it has a modifierExtension, which may change its meaning"
_DATA_ABSENT = "it has a dataAbsentReason"
_COMPONENT_MODIFIED = "its component has a modifierExtension"


def demographics(patient: fhir.Patient, path: str, url: str | None) -> entries.Demographics:
    origin = _origin("Patient", patient.id, path, url)
    invalid = _MODIFIED if patient.modifier_extension else None
    return entries.Demographics(origin, invalid, patient.birth_date, patient.gender)


def clinical_entries(
    resource: fhir.Observation | fhir.Condition, codes: frozenset[str], path: str, url: str | None
) -> Iterator[entries.Observation | entries.Condition]:
    """An entry for each of the `codes` that the resource, or one of its components, has."""
    if isinstance(resource, fhir.Observation):
        for part in (resource, *resource.component):
            for code in codes.intersection(part.code.tokens):
                origin = _origin("Observation", resource.id, path, url)
                yield _observation(resource, part, origin, code)
    else:
        for code in codes.intersection(resource.code.tokens):
            yield _condition(resource, _origin("Condition", resource.id, path, url), code)


def not_about_patient[T: entries.ChartEntry](entry: T) -> T:
    """Invalidates the entry. A reason from its status or `focus` is kept, as the more basic one."""
    if entry.invalid in (None, _MODIFIED, _DATA_ABSENT, _COMPONENT_MODIFIED):
        return replace(entry, invalid="its subject is not a patient")
    return entry


def _origin(kind: str, id: str | None, path: str, url: str | None) -> entries.Origin:
    return entries.Origin(path, f"{kind}/{id}" if id else url, kind)


def _observation(
    resource: fhir.Observation, part: fhir.ObservationComponent, origin: entries.Origin, code: str
) -> entries.Observation:
    invalid = None
    if resource.status in _NO_RESULT:
        invalid = f"its status is {resource.status}"
    elif resource.focus:
        invalid = "it has a `focus`, so it is not about the patient"
    elif resource.modifier_extension:
        invalid = _MODIFIED
    elif resource.data_absent_reason or part.data_absent_reason:
        invalid = _DATA_ABSENT
    elif part.modifier_extension:
        invalid = _COMPONENT_MODIFIED
    period, issued = resource.effective_period, resource.issued
    effective = resource.effective_date_time or resource.effective_instant
    time = effective or (period.latest if period else None) or issued
    status = _STATUSES.get(resource.status, "final")
    return entries.Observation(origin, invalid, code, _value(part), time, issued, status)


def _value(part: fhir.ObservationComponent) -> entries.Value | None:
    """The one `value[x]`. A Quantity that gives only a unit is no value."""
    value: entries.Value | None = _quantity(part.value_quantity)
    others = (
        part.value_range,
        part.value_codeable_concept,
        part.value_boolean,
        part.value_integer,
        part.value_string,
        part.value_ratio,
        part.value_sampled_data,
        part.value_time,
        part.value_date_time,
        part.value_period,
    )
    if not (count := len(others) - others.count(None)):
        return value
    if count == 1 and value is None:
        if ends := part.value_range:
            return entries.Range(_quantity(ends.low), _quantity(ends.high))
        if concept := part.value_codeable_concept:
            is_null = any(token.startswith(_NULL_SYSTEMS) for token in concept.tokens)
            return entries.CodedValue(concept.coding, concept.text, is_null)
        if part.value_integer is not None:
            return entries.Quantity(part.value_integer)
        if part.value_boolean is not None:
            return part.value_boolean
        if part.value_string is not None:
            return part.value_string
    return entries.UnsupportedValue(
        "It needs one value: a Quantity, Range, CodeableConcept, boolean, integer or string."
    )


def _quantity(quantity: fhir.Quantity | None) -> entries.Quantity | None:
    if quantity is None or quantity.value is None:
        return None
    code = quantity.code if quantity.system in (UCUM, None) else None
    return entries.Quantity(quantity.value, code or quantity.unit, quantity.comparator)


def _condition(resource: fhir.Condition, origin: entries.Origin, code: str) -> entries.Condition:
    invalid = _MODIFIED if resource.modifier_extension else None
    verification = _first_code(resource.verification_status, _VERIFICATIONS)
    if resource.verification_status and verification not in ("confirmed", "refuted"):
        invalid = f"its verificationStatus is {verification or 'not one that FHIR defines'}"
    onset, abatement = resource.onset_period, resource.abatement_period
    undated = (resource.abatement_age, resource.abatement_range, resource.abatement_string)
    return entries.Condition(
        origin,
        invalid,
        code,
        refuted=verification == "refuted",
        onset=resource.onset_date_time or (onset.start if onset else None),
        recorded=resource.recorded_date,
        abatement=resource.abatement_date_time or (abatement.latest if abatement else None),
        inactive=any(undated) or bool(_first_code(resource.clinical_status, _INACTIVE)),
    )


def _first_code(concept: fhir.CodeableConcept | None, wanted: tuple[str, ...]) -> str | None:
    codes = [coding.code for coding in concept.coding] if concept else []
    return next((code for code in wanted if code in codes), None)

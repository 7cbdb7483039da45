"""Parses a request's resources, and any Bundles among them, into one patient's chart."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from priora.chart.entries import Chart, ChartWarning
from priora.chart.extraction import MAX_LISTED
from priora.errors import InvalidInput
from priora_api.adapters.fhir import resources as fhir
from priora_api.adapters.fhir.identity import PatientIdentity
from priora_api.adapters.fhir.resources import parse
from priora_api.adapters.fhir.translation import clinical_entries, demographics, not_about_patient

_CLINICAL: dict[str, type[fhir.Observation | fhir.Condition]] = {
    "Observation": fhir.Observation,
    "Condition": fhir.Condition,
}


def parse_chart(
    documents: Mapping[str, Any], codes: frozenset[str], patient_id: str | None = None
) -> Chart:
    """`documents` holds resources by their path in the request. Only `codes` are kept."""
    identity, paged = PatientIdentity(), list[str]()
    entries, subjects = [], []
    person = last_found = last_kind = subject = None
    if patient_id is not None:
        identity.add_target(f"Patient/{patient_id}", "context.patientId")
    top_level = [(path, document, None) for path, document in documents.items()]
    for kind, document, path, url in _flatten(top_level, paged):
        if kind == "Patient":
            patient = parse(fhir.Patient, document, path)
            identity.add_patient(patient, url, path)
            person = demographics(patient, path, url)
            continue
        if url:
            identity.add_non_patient(url)
        # Most resources repeat the references of the one before, which need no second check.
        found = document.get("subject"), document.get("patient"), document.get("beneficiary")
        if found != last_found or kind != last_kind:
            subject = _add_references(identity, found, path, single=kind in _CLINICAL)
            last_found, last_kind = found, kind
        if kind in _CLINICAL and (resource := _parse_clinical(kind, document, path, codes)):
            for entry in clinical_entries(resource, codes, path, url):
                entries.append(entry)
                subjects.append(subject)
    name = identity.resolve()
    if name is None and person is None:
        raise InvalidInput(
            "Nothing says which patient this is about. Add the Patient, or give each resource "
            "its `subject`.",
            fields=list(documents),
        )
    # A subject may be the fullUrl of a later entry, so only now is it known which are patients.
    if others := {each for each in set(subjects) if each and not identity.is_patient(each)}:
        pairs = zip(entries, subjects, strict=True)
        entries = [not_about_patient(entry) if each in others else entry for entry, each in pairs]
    return Chart(entries, person, name, [_incomplete(path) for path in paged[:MAX_LISTED]])


def _flatten(
    documents: Iterable[tuple[str, Any, str | None]], paged: list[str]
) -> Iterator[tuple[str, Any, str, str | None]]:
    """Each resource's type, JSON, path and `fullUrl`. Bundles with other pages go in `paged`."""
    for path, document, url in documents:
        kind = document.get("resourceType") if isinstance(document, dict) else None
        if kind not in ("Observation", "Condition"):  # these are validated when they are parsed
            kind = parse(fhir.Resource, document, path).resource_type
        if kind != "Bundle":
            yield kind, document, path, url
            continue
        bundle = parse(fhir.Bundle, document, path)
        if bundle.type == "history":
            raise InvalidInput(
                f"{path} is a history, which may hold values that were since withdrawn. "
                "Send the current resources, as a search gives them.",
                fields=[f"{path}.type"],
            )
        if any(link.relation in ("next", "previous", "prev") for link in bundle.link):
            paged.append(path)
        nested = (
            (f"{path}.entry[{index}].resource", entry.resource, entry.full_url)
            for index, entry in enumerate(bundle.entry)
            if entry.resource is not None
        )
        yield from _flatten(nested, paged)


def _parse_clinical(
    kind: str, document: Any, path: str, codes: frozenset[str]
) -> fhir.Observation | fhir.Condition | None:
    """A malformed resource is refused only if it has one of the `codes`."""
    try:
        return parse(_CLINICAL[kind], document, path)
    except InvalidInput:
        if codes.isdisjoint(parse(fhir.ResourceCodes, document, path).tokens):
            return None
        raise


def _add_references(
    identity: PatientIdentity, elements: tuple[Any, ...], path: str, *, single: bool
) -> str | None:
    """Returns the resource's subject. A few types, such as Account, have a list of them."""
    subject = None
    for key, found in zip(("subject", "patient", "beneficiary"), elements, strict=True):
        if found is not None:
            for one in found if isinstance(found, list) and not single else [found]:
                at = f"{path}.{key}"
                target = identity.add_reference(parse(fhir.Reference, one, at), at)
                subject = subject or target
    return subject


def _incomplete(path: str) -> ChartWarning:
    message = f"{path} is one page of several, so the latest values may be missing."
    return ChartWarning(code="incomplete_bundle", fields=[], message=message)

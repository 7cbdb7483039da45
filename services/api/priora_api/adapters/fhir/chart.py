"""One patient's chart: those of a request's resources that a model wants, wherever they lie."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from priora.errors import InvalidInput
from priora_api.adapters.fhir.identity import Identity
from priora_api.adapters.fhir.resources import (
    Bundle,
    Condition,
    Heading,
    Observation,
    Patient,
    Reference,
    Resource,
    Result,
    parse,
)

_POINTING_AT_PATIENTS = ("subject", "patient", "beneficiary")
_CLINICAL: dict[str, type[Observation | Condition]] = {
    "Observation": Observation,
    "Condition": Condition,
}


class Filed[Kind: Patient | Observation | Condition](Struct, frozen=True, gc=False):
    """A resource, its place in the request, its `fullUrl`, and whom it is about."""

    resource: Kind
    place: str
    url: str | None = None
    subject: str | None = None

    @property
    def reference(self) -> str | None:
        return f"{self.kind}/{self.resource.id}" if self.resource.id else self.url

    @property
    def kind(self) -> str:
        return type(self.resource).__name__


AnyFiled = Filed[Patient | Observation | Condition]


class Coded(Struct, frozen=True, gc=False):
    """A resource, and the part of it that has a code: itself, or one of its components."""

    filed: Filed[Observation | Condition]
    part: Result | Condition


@dataclass(frozen=True)
class Chart:
    """`subject` is what references call the patient. `coded` lists resources under their codes.

    `strangers` are subjects that are no patient, and `gaps` the places of Bundles with more pages.
    """

    subject: str | None
    patient: Filed[Patient] | None
    coded: Mapping[str, Sequence[Coded]]
    strangers: Collection[str | None]
    gaps: Sequence[str]


def read_chart(
    documents: Mapping[str, Any], codes: frozenset[str], patient_id: str | None = None
) -> Chart:
    """`documents` holds resources or Bundles of them, by their place in the request."""
    identity, gaps, patient = Identity(), list[str](), None
    coded: dict[str, list[Coded]] = defaultdict(list)
    last_pointers = subject = None
    if patient_id is not None:
        identity.mention(f"Patient/{patient_id}", "context.patientId")
    entries = [(place, document, None) for place, document in documents.items()]
    for kind, document, place, url in _resources(entries, gaps):
        if kind == "Patient":
            patient = Filed(parse(Patient, document, place), place, url)
            identity.add_patient(patient.resource, url, place)
            continue
        if url:
            identity.add_other(url)
        # Most resources point where the one before them did.
        if (pointers := (kind, *map(document.get, _POINTING_AT_PATIENTS))) != last_pointers:
            subject = _note_references(identity, document, place, single=kind in _CLINICAL)
            last_pointers = pointers
        if kind in _CLINICAL and (resource := _clinical(kind, document, place, codes)):
            filed = Filed(resource, place, url, subject)
            for part in resource.parts:
                for token in codes.intersection(part.code.tokens):
                    coded[token].append(Coded(filed, part))
    name = identity.settle()
    if name is None and patient is None:
        raise InvalidInput(
            "Nothing says which patient this is about. Add the Patient, or give each resource "
            "its `subject`.",
            fields=list(documents),
        )
    subjects = {each.filed.subject for listed in coded.values() for each in listed}
    strangers = {subject for subject in subjects if subject and not identity.is_patient(subject)}
    return Chart(name, patient, dict(coded), strangers, gaps)


def _resources(
    entries: Iterable[tuple[str, Any, str | None]], gaps: list[str]
) -> Iterator[tuple[str, Any, str, str | None]]:
    """Each entry is a place, a document and its `fullUrl`."""
    for place, document, url in entries:
        kind = document.get("resourceType") if isinstance(document, dict) else None
        if kind not in ("Observation", "Condition"):  # these are checked when they are read
            kind = parse(Resource, document, place).resource_type
        if kind != "Bundle":
            yield kind, document, place, url
            continue
        bundle = parse(Bundle, document, place)
        if bundle.type == "history":
            raise InvalidInput(
                f"{place} is a history, which may hold values that were since withdrawn. "
                "Send the current resources, as a search gives them.",
                fields=[f"{place}.type"],
            )
        if any(link.relation in ("next", "previous", "prev") for link in bundle.link):
            gaps.append(place)
        within = (
            (f"{place}.entry[{index}].resource", entry.resource, entry.full_url)
            for index, entry in enumerate(bundle.entry)
            if entry.resource is not None
        )
        yield from _resources(within, gaps)


def _clinical(
    kind: str, document: Any, place: str, codes: frozenset[str]
) -> Observation | Condition | None:
    """A malformed resource is refused only if it has one of the `codes`."""
    try:
        return parse(_CLINICAL[kind], document, place)
    except InvalidInput:
        if codes.isdisjoint(parse(Heading, document, place).tokens):
            return None
        raise


def _note_references(identity: Identity, document: Any, place: str, *, single: bool) -> str | None:
    """Returns whom the resource is about. A few kinds, such as Account, have lists of subjects."""
    subject = None
    for key in _POINTING_AT_PATIENTS:
        if (found := document.get(key)) is not None:
            for one in found if isinstance(found, list) and not single else [found]:
                target = identity.refer(parse(Reference, one, at := f"{place}.{key}"), at)
                subject = subject or target
    return subject

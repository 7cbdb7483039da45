"""Checks that all the resources in a request are about one patient, and names that patient."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from priora.errors import InvalidInput
from priora_api.adapters.fhir.resources import Patient, Reference

# A literal reference: its groups are the server's base URL, `Type/id`, and `Type`.
_LITERAL = re.compile(r"(?:(.*)/)?(([A-Z][A-Za-z]+)/[^/]+)(?:/_history/[^/]+)?")
_BY_IDENTIFIER = "Patient?identifier="
_MAX_SUBJECT_LENGTH = 200
"""The same as for the `subject` of a JSON request."""


@dataclass
class PatientIdentity:
    """Collects Patients and references in any order. `resolve` then checks that they agree."""

    _patient: Patient | None = None
    _aliases: dict[str, str] = field(default_factory=dict)
    _target_paths: dict[str, str] = field(default_factory=dict)
    _non_patients: set[str] = field(default_factory=set)

    def add_patient(self, patient: Patient, url: str | None, path: str) -> None:
        if (first := self._patient) and _identifying_fields(first) != _identifying_fields(patient):
            raise _two_patients(path)
        self._patient = patient
        aliases = [_BY_IDENTIFIER + identifier.token for identifier in patient.identifier]
        if patient.id:
            aliases.append(f"urn:uuid:{patient.id}")
        if url and not (patient.id and _LITERAL.fullmatch(url)):
            aliases.append(url)
        if name := f"Patient/{patient.id}" if patient.id else url:
            self._aliases |= dict.fromkeys(aliases, name)
            self.add_target(url or name, path)
            self.add_target(name, path)
        elif first:
            raise _two_patients(path)

    def add_non_patient(self, url: str) -> None:
        self._non_patients.add(url)

    def add_reference(self, reference: Reference, path: str) -> str | None:
        """Returns its target, which may or may not be a patient."""
        target = reference.reference
        if target is None and reference.identifier:
            target = f"{reference.type or 'Patient'}?identifier={reference.identifier.token}"
        if target is not None:
            self.add_target(target, path)
        return target

    def add_target(self, target: str, path: str) -> None:
        self._target_paths.setdefault(target, path)

    def is_patient(self, target: str) -> bool:
        """A subject may also be a Group, a Device or a Location."""
        kind = found[3] if (found := _match_literal(target)) else target.partition("?")[0]
        return target not in self._non_patients and (kind == "Patient" or not kind.isalpha())

    def resolve(self) -> str | None:
        """The patient's reference, if there is one. Raises `InvalidInput` for two patients."""
        subject = server = None
        for target, path in self._target_paths.items():
            if not self.is_patient(target):
                continue
            name = self._aliases.get(target) or self._aliases.get(unquote(target), target)
            if name.startswith("#") or len(name := _relative(name)) > _MAX_SUBJECT_LENGTH:
                raise InvalidInput(
                    f"{path}: Refer to the patient as Patient/ID, or by an entry's fullUrl.",
                    fields=[path],
                )
            base = found[1] if (found := _match_literal(target)) else None
            subject, server = subject or name, server or base
            if name != subject or base not in (None, server):
                raise _two_patients(path)
        return subject


def _relative(target: str) -> str:
    return found[2] if (found := _match_literal(target)) else target


def _match_literal(target: str) -> re.Match[str] | None:
    return None if "?" in target else _LITERAL.fullmatch(target)


def _identifying_fields(patient: Patient) -> tuple[object, ...]:
    return patient.id, patient.gender, patient.birth_date and patient.birth_date.text


def _two_patients(path: str) -> InvalidInput:
    return InvalidInput(
        f"{path} is about a different patient from the rest of the request. "
        "Send the resources of one patient only.",
        fields=[path],
    )

"""Makes sure that all the resources in a request are about one patient, and names that patient."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from priora.errors import InvalidInput
from priora_api.adapters.fhir.resources import Patient, Reference

_LITERAL = re.compile(r"(?:(.*)/)?(([A-Z][A-Za-z]+)/[^/]+)(?:/_history/[^/]+)?")
_BY_IDENTIFIER = "Patient?identifier="
_LONGEST_SUBJECT = 200


@dataclass
class Identity:
    """Gathers Patients and references as they are met, since either may come first."""

    _patient: Patient | None = None
    _aliases: dict[str, str] = field(default_factory=dict)
    _mentions: dict[str, str] = field(default_factory=dict)
    _others: set[str] = field(default_factory=set)

    def add_patient(self, patient: Patient, url: str | None, place: str) -> None:
        if (first := self._patient) and _facts(first) != _facts(patient):
            raise _two_patients(place)
        self._patient = patient
        aliases = [_BY_IDENTIFIER + identifier.token for identifier in patient.identifier]
        if patient.id:
            aliases.append(f"urn:uuid:{patient.id}")
        if url and not (patient.id and _LITERAL.fullmatch(url)):
            aliases.append(url)
        if name := f"Patient/{patient.id}" if patient.id else url:
            self._aliases |= dict.fromkeys(aliases, name)
            self.mention(url or name, place)
            self.mention(name, place)
        elif first:
            raise _two_patients(place)

    def add_other(self, url: str) -> None:
        """Notes the `fullUrl` of something that is no Patient."""
        self._others.add(url)

    def refer(self, reference: Reference, place: str) -> str | None:
        """Notes a reference that may be to a patient, and returns its target."""
        target = reference.reference
        if target is None and reference.identifier:
            target = f"{reference.type or 'Patient'}?identifier={reference.identifier.token}"
        if target is not None:
            self.mention(target, place)
        return target

    def mention(self, target: str, place: str) -> None:
        self._mentions.setdefault(target, place)

    def is_patient(self, target: str) -> bool:
        """A subject may also be a Group, a Device or a Location."""
        kind = found[3] if (found := _literal(target)) else target.partition("?")[0]
        return target not in self._others and (kind == "Patient" or not kind.isalpha())

    def settle(self) -> str | None:
        """What to call the patient, if anything gives them a name."""
        subject = server = None
        for target, place in self._mentions.items():
            if not self.is_patient(target):
                continue
            name = self._aliases.get(target) or self._aliases.get(unquote(target), target)
            if name.startswith("#") or len(name := _relative(name)) > _LONGEST_SUBJECT:
                raise InvalidInput(
                    f"{place}: Refer to the patient as Patient/ID, or by an entry's fullUrl.",
                    fields=[place],
                )
            base = found[1] if (found := _literal(target)) else None
            subject, server = subject or name, server or base
            if name != subject or base not in (None, server):
                raise _two_patients(place)
        return subject


def _relative(target: str) -> str:
    return found[2] if (found := _literal(target)) else target


def _literal(target: str) -> re.Match[str] | None:
    return None if "?" in target else _LITERAL.fullmatch(target)


def _facts(patient: Patient) -> tuple[object, ...]:
    return patient.id, patient.gender, patient.birth_date and patient.birth_date.text


def _two_patients(place: str) -> InvalidInput:
    return InvalidInput(
        f"{place} is about a different patient from the rest of the request. "
        "Send the resources of one patient only.",
        fields=[place],
    )

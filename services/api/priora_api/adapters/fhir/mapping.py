"""Which of a version's findings can be read from FHIR, and how."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from priora.codebook import Variable
from priora.registry.versions import Version
from priora.study import load_study
from priora.study.fhir import FhirSource
from priora_api.web.context import Gateway, gateway


@dataclass(frozen=True)
class Mapped:
    finding: Variable
    source: FhirSource

    @property
    def codes(self) -> tuple[str, ...]:
        return self.source.observation or self.source.condition

    @cached_property
    def meanings(self) -> Mapping[str, str | None]:
        return self.source.meanings(self.finding)


@dataclass(frozen=True)
class FhirMapping:
    """`findings` is empty for a version that cannot be asked in FHIR."""

    findings: Mapping[str, Mapped]
    description: str | None = None
    positive: str | None = None

    @cached_property
    def codes(self) -> frozenset[str]:
        return frozenset(code for mapped in self.findings.values() for code in mapped.codes)


def mapping_of(version: Version) -> FhirMapping:
    return gateway().cached(_read_mapping, version)


def _read_mapping(gateway: Gateway, version: Version) -> FhirMapping:
    if "study" not in version.provenance:
        return FhirMapping({})
    study = load_study(version.provenance["study"])
    sources = {name: stated.fhir for name, stated in study.variables.items() if stated.fhir}
    book = gateway.codebook(version)
    mapped = {f.name: Mapped(f, sources[f.name]) for f in book.findings if f.name in sources}
    positive = study.positive and book.target.states[int(book.target.read(study.positive))]
    return FhirMapping(mapped, study.description, positive)

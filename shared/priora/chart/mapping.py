"""Where each of a model's findings is found in a chart, as its study's `fhir` sections say."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from priora.codebook import Codebook, Variable
from priora.codebook.fhir_source import FhirSource
from priora.study import Study


@dataclass(frozen=True)
class FindingMapping:
    finding: Variable
    source: FhirSource

    @property
    def codes(self) -> tuple[str, ...]:
        return self.source.observation or self.source.condition

    @cached_property
    def value_map(self) -> Mapping[str, str | None]:
        """The finding's value for each code, text or keyword, with None for unknown."""
        return self.source.meanings(self.finding)


@dataclass(frozen=True)
class ChartMapping:
    findings: Mapping[str, FindingMapping]

    @classmethod
    def of(cls, study: Study, codebook: Codebook) -> Self:
        sources = {name: each.fhir for name, each in study.variables.items() if each.fhir}
        mapped = (finding for finding in codebook.findings if finding.name in sources)
        return cls({each.name: FindingMapping(each, sources[each.name]) for each in mapped})

    @cached_property
    def codes(self) -> frozenset[str]:
        """A parser may leave out entries that have none of these."""
        return frozenset(code for mapping in self.findings.values() for code in mapping.codes)

"""Makes a stored prediction from a patient's chart, for every protocol that sends one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from priora.chart import Chart, ChartMapping, ChartTime, Extraction, read_record
from priora.errors import InvalidInput
from priora.registry.database import Document
from priora.registry.versions import Version
from priora.study import load_study
from priora.text.phrases import percent
from priora_api import idempotency
from priora_api.auth.access import current_principal
from priora_api.predictions.context import prediction_service
from priora_api.predictions.service import EXTRAS, PredictionRequest
from priora_api.web.context import Gateway, gateway


@dataclass(frozen=True)
class VersionMapping(ChartMapping):
    """Adds what replies need from the study. `findings` is empty if the version maps none."""

    description: str | None = None
    positive: str | None = None


@dataclass(frozen=True)
class ChartPrediction:
    answer: Document
    extraction: Extraction
    mapping: VersionMapping

    @property
    def model(self) -> str:
        return f"{self.answer['model']}@{self.answer['version']}"

    def interval(self, outcome: str) -> str | None:
        ends = (self.answer["interval"] or {}).get(outcome)
        return ends and f"90% interval {percent(ends['low'])} to {percent(ends['high'])}"

    def caveats(self) -> Iterator[str]:
        """Sentences to show beside the probabilities."""
        answer = self.answer
        if decision := answer.get("decision"):
            yield (
                f"Decision: {decision['outcome']} for {decision['class']}, at a threshold of "
                f"{percent(decision['threshold'])}."
            )
        rates = (f"{name} {percent(rate)}" for name, rate in answer["base_rate"].items())
        yield f"Base rate assumed: {', '.join(rates)}."
        if answer["missing"]:
            yield f"Unknown: {', '.join(answer['missing'])}."
        for warning in (*self.extraction.warnings, *answer["warnings"]):
            yield f"Warning: {warning['message']}"


def predict_from_chart(
    version: Version,
    parse: Callable[[ChartMapping], Chart],
    as_of: ChartTime | None = None,
    **options: Any,
) -> ChartPrediction:
    """`options` may hold `prevalence` and `site`.

    A retry uses the time and the version of its first attempt. That version's mapping decides
    which codes matter, so the chart is parsed only once the version is known.
    """
    service, principal = prediction_service(), current_principal()
    key = idempotency.current_key()
    request = PredictionRequest(version=version, include=EXTRAS, idempotency_key=key, **options)
    first = service.first_attempt(principal, request, now=ChartTime.now().text)
    mapping = mapping_of(first.version)
    if not mapping.findings:
        raise InvalidInput(
            f"{first.version} has no FHIR mapping. Give its study's variables a `fhir` section and "
            "train it again.",
            fields=["model"],
        )
    extraction = read_record(parse(mapping), mapping, as_of or ChartTime(first.choices["now"]))
    request = replace(
        request,
        version=first.version,
        record=extraction.record,
        subject=extraction.subject,
        source=extraction.provenance(),
    )
    return ChartPrediction(service.predict(principal, request), extraction, mapping)


def mapping_of(version: Version) -> VersionMapping:
    return gateway().cached(_load_mapping, version)


def _load_mapping(gateway: Gateway, version: Version) -> VersionMapping:
    if "study" not in version.provenance:
        return VersionMapping({})
    study, book = load_study(version.provenance["study"]), gateway.codebook(version)
    positive = study.positive and book.target.states[int(book.target.read(study.positive))]
    return VersionMapping(ChartMapping.of(study, book).findings, study.description, positive)

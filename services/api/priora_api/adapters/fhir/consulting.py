"""From a request's resources to a stored answer. A RiskAssessment and a card both start here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from priora.errors import InvalidInput
from priora.registry.database import Document
from priora.registry.versions import Version
from priora.text.phrases import percent
from priora_api import idempotency
from priora_api.adapters.fhir.chart import Chart
from priora_api.adapters.fhir.mapping import FhirMapping, mapping_of
from priora_api.adapters.fhir.moments import Moment
from priora_api.adapters.fhir.reading import Reading, read_record
from priora_api.auth.access import current_principal
from priora_api.predictions.context import prediction_service
from priora_api.predictions.service import EXTRAS, PredictionRequest


@dataclass(frozen=True)
class Consultation:
    answer: Document
    reading: Reading
    mapping: FhirMapping

    @property
    def model(self) -> str:
        return f"{self.answer['model']}@{self.answer['version']}"

    def interval(self, outcome: str) -> str | None:
        ends = (self.answer["interval"] or {}).get(outcome)
        return ends and f"90% interval {percent(ends['low'])} to {percent(ends['high'])}"

    def caveats(self) -> Iterator[str]:
        """What a reader must know beside the probabilities, in sentences."""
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
        for warning in (*self.reading.warnings, *answer["warnings"]):
            yield f"Warning: {warning['message']}"


def consult_chart(
    version: Version,
    chart_for: Callable[[FhirMapping], Chart],
    as_of: Moment | None = None,
    **choices: Any,
) -> Consultation:
    """`choices` may hold `prevalence` and `site`.

    A repeated request is read at the time, and by the version, of its first attempt.
    """
    service, principal = prediction_service(), current_principal()
    key = idempotency.current_key()
    request = PredictionRequest(version=version, include=EXTRAS, idempotency_key=key, **choices)
    first = service.first_attempt(principal, request, now=Moment.now().text)
    mapping = mapping_of(first.version)
    if not mapping.findings:
        raise InvalidInput(
            f"{first.version} has no FHIR mapping. Give its study's variables a `fhir` section and "
            "train it again.",
            fields=["model"],
        )
    reading = read_record(chart_for(mapping), mapping, as_of or Moment(first.choices["now"]))
    request = replace(
        request,
        version=first.version,
        record=reading.record,
        subject=reading.subject,
        source=reading.account(),
    )
    return Consultation(service.predict(principal, request), reading, mapping)

"""From a request's resources to a stored answer. A RiskAssessment and a card both start here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from priora.diagnosis import EXTRAS
from priora.errors import InvalidInput
from priora.registry.database import Document
from priora.registry.versions import Version
from priora.text.phrases import percent
from priora_api import idempotency
from priora_api.fhir.chart import Chart
from priora_api.fhir.mapping import FhirMapping, mapping_of
from priora_api.fhir.moments import Moment
from priora_api.fhir.reading import Reading, read_record
from priora_api.predictions.views import consult, options_of
from priora_api.wiring import gateway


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
    asked: Mapping[str, Any] = {"include": EXTRAS, **choices}
    first = idempotency.settle(
        version=version.number, options=options_of(version, asked), now=Moment.now().text
    )
    reference = f"{version.model}@{first['version']}"
    mapping = mapping_of(gateway().resolve(reference))
    if not mapping.findings:
        raise InvalidInput(
            f"{reference} has no FHIR mapping. Give its study's variables a `fhir` section and "
            "train it again.",
            fields=["model"],
        )
    reading = read_record(chart_for(mapping), mapping, as_of or Moment(first["now"]))
    asked = {**asked, "record": reading.record, "subject": reading.subject}
    return Consultation(consult(reference, asked, reading.account()), reading, mapping)

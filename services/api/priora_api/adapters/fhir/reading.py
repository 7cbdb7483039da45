"""Reads a record from a chart, and keeps account of what was used and what was passed over."""

from collections import defaultdict
from dataclasses import dataclass, field

from priora.errors import InvalidInput
from priora.registry.database import Document
from priora_api.adapters.fhir.chart import AnyFiled, Chart
from priora_api.adapters.fhir.claims import Claim, claims_about, untimely
from priora_api.adapters.fhir.mapping import FhirMapping, Mapped
from priora_api.adapters.fhir.moments import Moment
from priora_api.adapters.fhir.values import Raw

_LISTED = 20
"""Of the resources passed over for one field. A monitor can send thousands of readings."""

_PRECEDENCE = {"present": 2, "resolved": 1}


@dataclass
class Reading:
    as_of: Moment
    subject: str | None
    record: dict[str, Raw] = field(default_factory=dict)
    used: dict[str, Claim] = field(default_factory=dict)
    passed_over: dict[str, list[tuple[Claim, str]]] = field(default_factory=dict)
    not_listed: int = 0
    warnings: list[Document] = field(default_factory=list)

    @property
    def basis(self) -> list[AnyFiled]:
        return list({claim.filed.place: claim.filed for claim in self.used.values()}.values())

    def account(self) -> Document:
        """What the stored prediction shows as its `source`."""
        return {
            "as_of": self.as_of.text,
            "used": {name: _described(claim) for name, claim in self.used.items()},
            "passed_over": [
                {"field": name, **_described(claim), "reason": reason}
                for name, listed in self.passed_over.items()
                for claim, reason in listed
            ],
            "not_listed": self.not_listed,
            "warnings": self.warnings,
        }


def read_record(chart: Chart, mapping: FhirMapping, as_of: Moment) -> Reading:
    reading = Reading(as_of, chart.subject)
    for name, mapped in mapping.findings.items():
        mapped.source.check(mapped.finding)
        claims = sorted(claims_about(mapped, chart, as_of), key=lambda c: c.rank, reverse=True)
        reasons = [claim.objection or untimely(claim, mapped, as_of) for claim in claims]
        admitted = [claim for claim, reason in zip(claims, reasons, strict=True) if not reason]
        chosen, value, unusable = _choose(admitted, mapped, as_of)
        passed = [*unusable, *((c, r) for c, r in zip(claims, reasons, strict=True) if r)]
        if chosen:
            reading.record[name], reading.used[name] = value, chosen
            if doubt := chosen.doubt or _just_superseded(claims, as_of):
                said = f"{name} comes from {_named(chosen)}, which {doubt}."
                reading.warnings.append(warning("doubtful_value", [name], said))
        elif passed:
            claim, reason = passed[0]
            said = f"{name} is unknown: {_named(claim)} was passed over, because {reason}."
            reading.warnings.append(warning("passed_over", [name], said))
        settled = {chosen, *(claim for claim, _ in unusable)}
        outranked = [claim for claim in admitted if claim not in settled]
        listed = [*passed, *((c, "another is later or preferred") for c in outranked[:_LISTED])]
        reading.passed_over[name] = listed[:_LISTED]
        reading.not_listed += max(len(passed) + len(outranked) - _LISTED, 0)
    for place in chart.gaps[:_LISTED]:
        said = f"{place} is one page of several, so the latest values may be missing."
        reading.warnings.append(warning("incomplete_bundle", [], said))
    return reading


def _just_superseded(claims: list[Claim], as_of: Moment) -> str | None:
    """The newest values of an EHR whose clock or zone is ahead seem to lie in the future."""
    times = (claim.time for claim in claims if claim.time and not claim.objection)
    if as_of.instant and any(t.may_be_after(as_of) and as_of.days_until(t) <= 1 for t in times):
        return "is older than one dated just after the time asked about"
    return None


def _choose(
    claims: list[Claim], mapped: Mapped, as_of: Moment
) -> tuple[Claim | None, Raw, list[tuple[Claim, str]]]:
    """The claim that counts and its value, or else why the best claims give none.

    `claims` come the highest rank first. An older value never stands in for a newer one that is
    unknown or disputed.
    """
    leaders: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        undated_condition = bool(mapped.source.condition) and claim.time is None
        if not (tied := leaders[claim.topic]) or claim.rank == tied[0].rank or undated_condition:
            tied.append(claim)
    if not leaders:
        return None, None, []

    def precedence(tied: list[Claim]) -> list[int]:
        return sorted({_PRECEDENCE.get(claim.word or "", 0) for claim in tied})

    best = max(leaders.values(), key=precedence)
    values = [_value(claim, mapped, as_of) for claim in best]
    if len(set(values)) > 1:
        return None, None, [(claim, "another that is no older disagrees") for claim in best]
    if values[0] is None:
        word = best[0].word
        reason = f"the model has no state for {word!r}" if word else "its value means unknown"
        return None, None, [(claim, reason) for claim in best]
    return best[0], values[0], []


def _value(claim: Claim, mapped: Mapped, as_of: Moment) -> Raw:
    try:
        return claim.read(mapped, as_of)
    except InvalidInput as error:
        place = claim.filed.place
        said = f"{place} cannot be read as {mapped.finding.name!r}. {error}"
        raise InvalidInput(said, fields=[place]) from error


def _named(claim: Claim) -> str:
    return claim.filed.reference or claim.filed.place


def _described(claim: Claim) -> Document:
    time = claim.time and claim.time.text
    return {"reference": claim.filed.reference, "place": claim.filed.place, "time": time}


def warning(code: str, fields: list[str], message: str) -> Document:
    return {"code": code, "fields": fields, "message": message}

"""Chooses each finding's value from a chart, and records what was used and passed over."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice, takewhile
from operator import attrgetter
from typing import Any

from priora.chart.candidates import CandidateEntry, find_candidates, outside_window
from priora.chart.conversion import RawValue, age_at, convert_value
from priora.chart.entries import Chart, ChartEntry, ChartWarning, Demographics, Observation, Origin
from priora.chart.mapping import ChartMapping, FindingMapping
from priora.chart.times import ChartTime
from priora.errors import InvalidInput

MAX_LISTED = 20
"""Entries listed as passed over, per field. A bedside monitor can send thousands of readings."""

_CLOCK_SKEW_DAYS = 1
"""How far ahead a sender's clock may run. A day covers a wrong time zone."""

_STATUS_PRECEDENCE = {"present": 2, "resolved": 1}
"""Between the codes of one finding. "refuted" comes last."""

type _Rejections = list[tuple[CandidateEntry, str]]


@dataclass
class Extraction:
    """A `record` of raw values, with where each came from."""

    as_of: ChartTime
    subject: str | None
    record: dict[str, RawValue] = field(default_factory=dict)
    used: dict[str, CandidateEntry] = field(default_factory=dict)
    passed_over: dict[str, _Rejections] = field(default_factory=dict)
    not_listed: int = 0
    warnings: list[ChartWarning] = field(default_factory=list)

    @property
    def origins(self) -> list[Origin]:
        """Those of the entries used, each once."""
        return list(dict.fromkeys(each.entry.origin for each in self.used.values()))

    def provenance(self) -> dict[str, Any]:
        """What a stored prediction shows as its `source`."""
        return {
            "as_of": self.as_of.text,
            "used": {name: _describe(candidate) for name, candidate in self.used.items()},
            "passed_over": [
                {"field": name, **_describe(candidate), "reason": reason}
                for name, rejections in self.passed_over.items()
                for candidate, reason in rejections
            ],
            "not_listed": self.not_listed,
            "warnings": self.warnings,
        }


def read_record(chart: Chart, mapping: ChartMapping, as_of: ChartTime) -> Extraction:
    """The record as it stood at `as_of`. Raises `InvalidInput` if a chosen value is unreadable."""
    by_code = defaultdict[str, list[ChartEntry]](list)
    for entry in chart.entries:
        by_code[entry.code].append(entry)
    extraction = Extraction(as_of, chart.subject)
    for each in mapping.findings.values():
        each.source.check(each.finding)
        candidates = find_candidates(each, chart.demographics, by_code, as_of)
        _read_finding(extraction, each, sorted(candidates, key=attrgetter("rank"), reverse=True))
    extraction.warnings += chart.warnings
    return extraction


def _read_finding(out: Extraction, mapping: FindingMapping, ranked: list[CandidateEntry]) -> None:
    name, as_of, max_days = mapping.finding.name, out.as_of, mapping.source.max_age_days
    eligible, rejected = [], []
    for candidate in ranked:
        if reason := candidate.invalid or outside_window(candidate.time, as_of, max_days):
            rejected.append((candidate, reason))
        else:
            eligible.append(candidate)

    # If the best are unknown or disagree, the finding is unknown: no older value stands in.
    best = _best_conditions(eligible) if mapping.source.condition else _tied_first(eligible)
    values = [_value(candidate, mapping, as_of) for candidate in best]
    if len(set(values)) > 1:
        rejected[:0] = ((each, "another that is no older disagrees") for each in best)
    elif values and values[0] is None:
        keyword = best[0].keyword
        reason = f"the model has no state for {keyword!r}" if keyword else "its value means unknown"
        rejected[:0] = ((each, reason) for each in best)
    elif values:
        best = best[:1]
        out.record[name], out.used[name] = values[0], best[0]

    if chosen := out.used.get(name):
        if caveat := _caveat(chosen, ranked, as_of):
            message = f"{name} comes from {_label(chosen)}, which {caveat}."
            out.warnings.append(ChartWarning(code="doubtful_value", fields=[name], message=message))
    elif rejected:
        first, reason = rejected[0]
        message = f"{name} is unknown: {_label(first)} was passed over, because {reason}."
        out.warnings.append(ChartWarning(code="passed_over", fields=[name], message=message))

    out.not_listed += max(len(rejected) + len(eligible) - len(best) - MAX_LISTED, 0)
    reported = set(best)
    outranked = islice((each for each in eligible if each not in reported), MAX_LISTED)
    rejected += ((each, "another is later or preferred") for each in outranked)
    out.passed_over[name] = rejected[:MAX_LISTED]


def _tied_first(ranked: list[CandidateEntry]) -> list[CandidateEntry]:
    return list(takewhile(lambda each: each.rank == ranked[0].rank, ranked))


def _best_conditions(ranked: list[CandidateEntry]) -> list[CandidateEntry]:
    """Those tied for first place, in the group whose status takes precedence.

    An undated condition may be the latest, so it always ties. A group that disagrees ranks by its
    weakest status.
    """
    leaders = defaultdict[str, list[CandidateEntry]](list)
    for each in ranked:
        if not (tied := leaders[each.group]) or each.rank == tied[0].rank or each.time is None:
            tied.append(each)

    def precedence(tied: list[CandidateEntry]) -> list[int]:
        return sorted({_STATUS_PRECEDENCE.get(each.keyword or "", 0) for each in tied})

    return max(leaders.values(), key=precedence, default=[])


def _value(candidate: CandidateEntry, mapping: FindingMapping, as_of: ChartTime) -> RawValue:
    """Only the best candidates are converted, so a fault in a superseded one does no harm."""
    try:
        match candidate.entry:
            case _ if candidate.keyword:
                return mapping.value_map.get(candidate.keyword)
            case Observation(value=value) if value is not None:
                return convert_value(value, mapping)
            case Demographics(birth_date=born) if born:
                return age_at(as_of, born, mapping)
    except InvalidInput as error:
        path = candidate.entry.origin.path
        message = f"{path} cannot be read as {mapping.finding.name!r}. {error}"
        raise InvalidInput(message, fields=[path]) from error
    return None


def _caveat(
    chosen: CandidateEntry, candidates: list[CandidateEntry], as_of: ChartTime
) -> str | None:
    if isinstance(chosen.entry, Observation):
        if chosen.entry.status == "preliminary":
            return "is preliminary"
        if chosen.time is None:
            return "has no time"
    times = (each.time for each in candidates if each.time and not each.invalid)
    if as_of.instant and any(
        time.may_be_after(as_of) and as_of.max_days_until(time) <= _CLOCK_SKEW_DAYS
        for time in times
    ):
        return "is older than one dated just after the time asked about"
    return None


def _label(candidate: CandidateEntry) -> str:
    return candidate.entry.origin.reference or candidate.entry.origin.path


def _describe(candidate: CandidateEntry) -> dict[str, str | None]:
    origin, time = candidate.entry.origin, candidate.time
    return {
        "reference": origin.reference,
        "place": origin.path,
        "time": time.text if time else None,
    }

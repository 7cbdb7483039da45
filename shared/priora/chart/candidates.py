"""The entries that could give a finding its value: how they rank, and which are excluded."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from msgspec import Struct

from priora.chart.entries import ChartEntry, Condition, Demographics, Observation
from priora.chart.mapping import FindingMapping
from priora.chart.times import ChartTime


class CandidateEntry(Struct, frozen=True, eq=False, gc=False):
    """The highest `rank` wins. Conditions compete only within their `group`.

    `keyword` is a sex or a condition's status, which the mapping turns into a state.
    """

    entry: ChartEntry
    invalid: str | None
    time: ChartTime | None = None
    rank: tuple[float, ...] = ()
    group: str = ""
    keyword: str | None = None


def find_candidates(
    mapping: FindingMapping,
    person: Demographics | None,
    by_code: Mapping[str, Sequence[ChartEntry]],
    as_of: ChartTime,
) -> Iterator[CandidateEntry]:
    source = mapping.source
    if person and source.patient == "age" and person.birth_date:
        yield CandidateEntry(person, person.invalid)
    if person and source.patient == "gender" and person.sex:
        yield CandidateEntry(person, person.invalid, keyword=person.sex)
    for position, code in enumerate(mapping.codes):
        for entry in by_code.get(code, ()):
            if isinstance(entry, Observation) and source.observation:
                yield _from_observation(entry, position)
            elif isinstance(entry, Condition) and source.condition:
                yield _from_condition(entry, as_of)


def outside_window(time: ChartTime | None, as_of: ChartTime, max_days: float | None) -> str | None:
    """The reason, if `time` may be after `as_of` or more than `max_days` before it."""
    if time is None:
        if max_days is not None:
            return f"it has no time, and may be over {max_days:g} days old"
    elif time.may_be_after(as_of):
        return f"its time, {time.text}, is after the time asked about"
    elif max_days is not None and time.max_days_until(as_of) > max_days:
        return f"its time, {time.text}, makes it older than max_age_days, {max_days:g}"
    return None


def _from_observation(entry: Observation, code_position: int) -> CandidateEntry:
    """The latest wins, then the code listed first, then a correction, then the last issued."""
    measured = entry.time.start if entry.time else -inf
    issued = entry.issued.start if entry.issued else -inf
    rank = (measured, -code_position, entry.status == "corrected", issued)
    invalid = entry.invalid or ("it has no value" if entry.value is None else None)
    return CandidateEntry(entry, invalid, entry.time, rank)


def _from_condition(entry: Condition, as_of: ChartTime) -> CandidateEntry:
    """The last recorded wins, among those of one code: refuting one disease rules out no other.

    Resolved episodes have their own group, since another episode may still be active.
    """
    code, recorded = entry.code, entry.recorded or entry.onset
    rank = (recorded.start if recorded else -inf,)
    if entry.refuted:
        return CandidateEntry(entry, entry.invalid, recorded, rank, code, "refuted")
    ended = not entry.abatement.may_be_after(as_of) if entry.abatement else entry.inactive
    group, status = (f"{code} resolved", "resolved") if ended else (code, "present")
    time = entry.onset or recorded
    return CandidateEntry(entry, entry.invalid, time, rank, group, status)

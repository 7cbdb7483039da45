"""Converts a chart's values to the raw values of a record, in the cohort's units and states."""

import math
from collections.abc import Iterator
from datetime import date

from priora.chart.entries import CodedValue, Quantity, Range, UnsupportedValue, Value
from priora.chart.mapping import FindingMapping
from priora.chart.times import ChartTime
from priora.codebook import Category, Measurement, Variable, units
from priora.codebook.fhir_source import YEARS
from priora.errors import InvalidInput
from priora.text.spelling import fold, span, text

type RawValue = str | float | None

_MONTHS_IN = {YEARS: 12, "mo": 1}


def convert_value(value: Value, mapping: FindingMapping) -> RawValue:
    """None if the value means unknown. Raises `InvalidInput` if it cannot be read."""
    match value:
        case Quantity(comparator=comparator):
            amount = _in_cohort_unit(value, mapping)
            return _from_number(f"{comparator}{text(amount)}" if comparator else amount, mapping)
        case Range():
            return _from_number(_interval(value, mapping), mapping)
        case CodedValue():
            return _from_codes(value, mapping)
        case bool():
            return _from_terms([str(value).lower()], mapping)
        case str():
            if value in mapping.value_map or span(text(value)) is None:
                return _from_terms([value], mapping)
            _require_no_unit(mapping.finding)
            return _from_number(text(value), mapping)
        case UnsupportedValue():
            raise InvalidInput(value.message)


def age_at(as_of: ChartTime, birth: ChartTime, mapping: FindingMapping) -> RawValue:
    """In completed units, as cohorts record it. A partial birth date gives a range."""
    finding, today = mapping.finding, as_of.last_day
    if birth.first_day > today:
        raise InvalidInput(f"The patient was born after {as_of.text}, the time asked about.")
    youngest, oldest = (
        _completed_units(min(born, today), today, finding.unit or YEARS)
        for born in (birth.last_day, birth.first_day)
    )
    if youngest == oldest:
        return _from_number(youngest, mapping)
    # "61 to <63" would reach past a cut at 62.5, into a bin that holds neither whole age.
    cuts = finding.cuts or () if isinstance(finding, Measurement) and not finding.knots else ()
    end = min([oldest + 1, *(cut for cut in cuts if cut > oldest)])
    return _from_number(f"{youngest} to <{text(end)}", mapping)


def _completed_units(born: date, day: date, unit: str) -> int:
    if unit in _MONTHS_IN:
        months = 12 * (day.year - born.year) + day.month - born.month - (day.day < born.day)
        return months // _MONTHS_IN[unit]
    return math.floor(units.convert((day - born).days, "d", unit))


def _in_cohort_unit(quantity: Quantity, mapping: FindingMapping) -> float:
    finding, source, unit = mapping.finding, mapping.source, quantity.unit
    if unit is None:
        _require_no_unit(finding)
        return quantity.value
    if finding.unit is None and not units.is_unity(unit):
        raise InvalidInput(
            f"Its unit is {unit[:64]!r}, and the study does not say what the cohort's is. "
            "Give the variable its `unit`."
        )
    wanted = finding.unit or units.UNITY
    return units.convert(quantity.value, unit, wanted, source.molar_mass, source.valence)


def _require_no_unit(finding: Variable) -> None:
    if finding.unit is not None and not units.is_unity(finding.unit):
        raise InvalidInput(f"It has no unit. Send a Quantity, in {finding.unit} or its like.")


def _interval(ends: Range, mapping: FindingMapping) -> RawValue:
    """A record's intervals exclude their upper end, so that moves up to the next float."""
    low, high = (_in_cohort_unit(end, mapping) if end else None for end in (ends.low, ends.high))
    if low is None:
        return None if high is None else f"<={text(high)}"
    if high is None:
        return f">={text(low)}"
    if low > high:
        raise InvalidInput("Its `low` is above its `high`.")
    return f"{text(low)} to <{text(math.nextafter(high, math.inf))}"


def _from_number(raw: RawValue, mapping: FindingMapping) -> RawValue:
    """`raw` is a number, a bound or an interval."""
    if raw is None:
        return None
    if isinstance(mapping.finding, Category) or text(raw) in mapping.value_map:
        return _from_terms([text(raw)], mapping)
    return None if math.isnan(mapping.finding.read(raw)) else raw


def _from_codes(value: CodedValue, mapping: FindingMapping) -> RawValue:
    """A numeric code is never matched to a state's name: the sender's 1 need not be that 1."""
    tokens = [f"{each.system}|{each.code}" for each in value.codes]
    if any(token in mapping.value_map for token in tokens):
        return _from_terms(tokens, mapping)
    if value.is_null:
        return None
    bare = [each.code for each in value.codes if each.code and span(each.code) is None]
    names = [value.text, *(each.display for each in value.codes), *bare]
    return _from_terms([*tokens, *filter(None, names)], mapping)


def _from_terms(terms: list[str], mapping: FindingMapping) -> RawValue:
    """The value that the study maps these terms to, or else the state that they name.

    The cohort's own raw codes are never matched, since the sender does not share them.
    """
    mapped = {mapping.value_map[term] for term in terms if term in mapping.value_map}
    found = mapped or set(_states_named(terms, mapping.finding))
    if len(found) == 1:
        return found.pop()
    shown = ", ".join(repr(term[:100]) for term in terms[:3]) or "An empty concept"
    raise InvalidInput(
        f"{shown} stands for {'more than one' if found else 'no'} value that the model knows. "
        "Send another, or say what it means under the variable's `fhir.values` in the study."
    )


def _states_named(terms: list[str], finding: Variable) -> Iterator[str | None]:
    """None stands for one of the cohort's words for missing. A measurement's bins are left out."""
    states = finding.states[0 if isinstance(finding, Category) else len(finding.bins) :]
    for term in terms:
        if term in states:
            yield term
        else:
            folded = fold(term)
            yield from (state for state in states if fold(state) == folded)
            if span(folded) is None and folded in map(fold, finding.missing):
                yield None

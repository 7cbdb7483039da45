"""Turns FHIR's values into the raw values of a record, in the cohort's units and words."""

import math
from collections.abc import Iterable
from datetime import date

from priora.codebook import Category, Measurement, Variable, units
from priora.errors import InvalidInput
from priora.study.fhir import YEARS
from priora.text.spelling import fold, span, text
from priora_api.adapters.fhir.mapping import Mapped
from priora_api.adapters.fhir.moments import Moment
from priora_api.adapters.fhir.resources import Concept, Quantity, Range, Result

Raw = str | float | None

UCUM = "http://unitsofmeasure.org"

_MONTHS_IN = {YEARS: 12, "mo": 1}
_SAYING_UNKNOWN = (
    "http://terminology.hl7.org/CodeSystem/data-absent-reason|",
    "http://terminology.hl7.org/CodeSystem/v3-NullFlavor|",
)


def value_of(result: Result, mapped: Mapped) -> Raw:
    """None if the value stands for unknown. One that cannot be read is refused."""
    match result.values:
        case [Quantity() as quantity]:
            amount = _amount(quantity, mapped)
            raw = f"{quantity.comparator}{text(amount)}" if quantity.comparator else amount
            return _numeric(raw, mapped)
        case [Range() as ends]:
            return _numeric(_within(ends, mapped), mapped)
        case [Concept() as concept]:
            return _coded(concept, mapped)
        case [bool() as truth] if result.value_boolean is not None:
            return _worded([str(truth).lower()], mapped)
        case [int() as count] if result.value_integer is not None:
            return _numeric(_amount(Quantity(value=count), mapped), mapped)
        case [str() as words] if result.value_string is not None:
            if words in mapped.meanings or span(text(words)) is None:
                return _worded([words], mapped)
            _require_no_unit(mapped.finding)
            return _numeric(text(words), mapped)
    raise InvalidInput(
        "It needs one value: a Quantity, Range, CodeableConcept, boolean, integer or string."
    )


def age_at(as_of: Moment, birth: Moment, mapped: Mapped) -> Raw:
    """In completed units, as cohorts record it. A vague birth date gives all that it allows."""
    if birth.first > as_of.last:
        raise InvalidInput(f"The patient was born after {as_of.text}, the time asked about.")
    finding = mapped.finding
    least, most = (
        _completed(min(born, as_of.last), as_of.last, finding.unit or YEARS)
        for born in (birth.last, birth.first)
    )
    if least == most:
        return _numeric(least, mapped)
    # No whole age lies beyond a cut such as 62.5, so the bound must not reach into that bin.
    cuts = finding.cuts or () if isinstance(finding, Measurement) and not finding.knots else ()
    end = min([most + 1, *(cut for cut in cuts if cut > most)])
    return _numeric(f"{least} to <{text(end)}", mapped)


def _completed(born: date, day: date, unit: str) -> int:
    if unit in _MONTHS_IN:
        months = 12 * (day.year - born.year) + day.month - born.month - (day.day < born.day)
        return months // _MONTHS_IN[unit]
    return math.floor(units.convert((day - born).days, "d", unit))


def _amount(quantity: Quantity, mapped: Mapped) -> float:
    assert quantity.value is not None
    finding, source = mapped.finding, mapped.source
    given = (quantity.code if quantity.system in (UCUM, None) else None) or quantity.unit
    if given is None:
        _require_no_unit(finding)
        return quantity.value
    if finding.unit is None and not units.is_unity(given):
        raise InvalidInput(
            f"Its unit is {given[:64]!r}, and the study does not say what the cohort's is. "
            "Give the variable its `unit`."
        )
    wanted = finding.unit or units.UNITY
    return units.convert(quantity.value, given, wanted, source.molar_mass, source.valence)


def _require_no_unit(finding: Variable) -> None:
    if finding.unit is not None and not units.is_unity(finding.unit):
        raise InvalidInput(f"It has no unit. Send a Quantity, in {finding.unit} or its like.")


def _within(ends: Range, mapped: Mapped) -> Raw:
    low, high = (
        _amount(end, mapped) if end and end.value is not None else None
        for end in (ends.low, ends.high)
    )
    if low is None:
        return None if high is None else f"<={text(high)}"
    if high is None:
        return f">={text(low)}"
    if low > high:
        raise InvalidInput("Its `low` is above its `high`.")
    return f"{text(low)} to <{text(math.nextafter(high, math.inf))}"


def _numeric(raw: Raw, mapped: Mapped) -> Raw:
    if raw is None or isinstance(mapped.finding, Category):
        return None if raw is None else _worded([text(raw)], mapped)
    if text(raw) in mapped.meanings:
        return mapped.meanings[text(raw)]
    return None if math.isnan(mapped.finding.read(raw)) else raw


def _coded(concept: Concept, mapped: Mapped) -> Raw:
    """A code that is a number says nothing of a state that happens to be the same number."""
    if any(token in mapped.meanings for token in concept.tokens):
        return _worded(concept.tokens, mapped)
    if any(token.startswith(_SAYING_UNKNOWN) for token in concept.tokens):
        return None
    codes = [c.code for c in concept.coding if c.code and span(c.code) is None]
    names = [concept.text, *(coding.display for coding in concept.coding), *codes]
    return _worded([*concept.tokens, *filter(None, names)], mapped)


def _worded(words: list[str], mapped: Mapped) -> Raw:
    """The value that the study gives to these words, or else the state that they spell.

    The cohort's own codes are never matched: an EHR's 1 need not be the cohort's 1.
    """
    stated = {mapped.meanings[word] for word in words if word in mapped.meanings}
    found = stated or set(_spelt(words, mapped.finding))
    if len(found) == 1:
        return found.pop()
    shown = ", ".join(repr(word[:100]) for word in words[:3]) or "An empty concept"
    raise InvalidInput(
        f"{shown} stands for {'more than one' if found else 'no'} value that the model knows. "
        "Send another, or say what it means under the variable's `fhir.values` in the study."
    )


def _spelt(words: list[str], finding: Variable) -> Iterable[str | None]:
    states = (
        finding.states if isinstance(finding, Category) else finding.states[len(finding.bins) :]
    )
    for word in words:
        if word in states:
            yield word
        else:
            folded = fold(word)
            yield from (state for state in states if fold(state) == folded)
            if span(folded) is None and folded in map(fold, finding.missing):
                yield None

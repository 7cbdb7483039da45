"""The two kinds of variable, and how each reads a raw value."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from priora.errors import InvalidInput, suggestion
from priora.numerics.arrays import Codes, Floats
from priora.text.phrases import listed
from priora.text.spelling import UNKNOWN, fold, number, span, text

BLANK = math.inf
"""The value of a measurement that is in its `blank` state. No number or bound reads as it."""

_STATES_SHOWN = 30
_LARGEST = 1e300
"""Numbers up to this can be added and subtracted without overflow."""
_PLAIN_TYPES = (str, int, float)
_WHOLE = re.compile("0|-?[1-9][0-9]{0,14}")


@dataclass(frozen=True)
class Category:
    """A variable with named states.

    `codes` maps the cohort's raw codes to states, and `missing` lists codes that mean unknown.
    `ordered` says that neighbouring states may be alike, as with grades and counts. `blank` is
    the state that a table's empty cell stands for. `monotone` is 1 if the positive class's risk
    may only rise along the states, and -1 if it may only fall.
    """

    name: str
    states: tuple[str, ...]
    codes: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    ordered: bool = False
    unit: str | None = None
    blank: str | None = None
    monotone: int = 0

    def read(self, raw: object) -> float:
        """The index of the state that `raw` names, or NaN if it means unknown."""
        if raw is None:
            return math.nan
        # A boolean is an int that equals 0 or 1, so the type is compared and not tested.
        if type(raw) in _PLAIN_TYPES and (value := self._exact.get(raw)) is not None:
            return value
        if (spelt := _spelling(raw)) is not None:
            if (value := self._exact.get(spelt)) is not None:
                return value
            for keep_padding, known in self._loose.items():
                if (value := known.get(fold(spelt, keep_padding=keep_padding))) is not None:
                    return value
        allowed = [*self.states, *self.codes]
        # A number that looks like a code is not a misspelling of it.
        hint = suggestion(spelt, allowed) if spelt and number(spelt) is None else ""
        raise InvalidInput(
            f"{_quote(raw)} is not a state of {self.name!r}.{hint} "
            f"Allowed: {listed(allowed, _STATES_SHOWN)}, or null for unknown.",
            fields=[self.name],
        )

    def parse(self, raw: object) -> tuple[float, float]:
        """The state's index as an interval of one value."""
        value = self.read(raw)
        return value, value

    def allowed(self, raw: object) -> range:
        """The indices of the states that `raw` leaves possible."""
        value = self.read(raw)
        return range(len(self.states)) if math.isnan(value) else range(int(value), int(value) + 1)

    def encode(self, values: Floats) -> Codes:
        return np.where(np.isnan(values), -1, values).astype(np.int32)

    @cached_property
    def _exact(self) -> dict[object, float]:
        """The spellings that need no folding. A plain whole number is there as a number too."""
        named = {state: float(index) for index, state in enumerate(self.states)}
        spelt = {"": math.nan} | named | {code: named[state] for code, state in self.codes.items()}
        spelt |= dict.fromkeys(self.missing, math.nan)
        whole = {int(key): value for key, value in spelt.items() if _WHOLE.fullmatch(key)}
        return {key: value for part in (spelt, whole) for key, value in part.items()}

    @cached_property
    def _loose(self) -> dict[bool, dict[str, float]]:
        """Normalised spellings, with leading zeros and then without. Ambiguous ones are dropped."""

        def loosely(keep_padding: bool) -> dict[str, float]:
            fits = defaultdict(set)
            for spelt, value in self._exact.items():
                fits[fold(spelt, keep_padding=keep_padding)].add(value)
            sure = {key: values.pop() for key, values in fits.items() if len(values) == 1}
            return dict.fromkeys(UNKNOWN - fits.keys(), math.nan) | sure

        return {keep_padding: loosely(keep_padding) for keep_padding in (True, False)}


@dataclass(frozen=True)
class Measurement:
    """A numeric variable, binned at `cuts`.

    `cuts` is None until they have been fitted. Values outside `limits` are implausible and are
    refused; `seen` is the range in the training rows. `missing` lists codes that mean unknown.
    `blank` names one more state, after the bins, for which a table's empty cell stands. `monotone`
    is 1 if the positive class's risk may only rise with the value, and -1 if it may only fall.

    With `knots`, the states are those values, and a model interpolates between adjacent
    knots. The cuts then lie halfway between the knots, and serve only for counting patients.
    `ties` is the fraction of each knot's weight exactly at its value: it tells `>2` from `>=2`.
    """

    name: str
    cuts: tuple[float, ...] | None = None
    limits: tuple[float, float] | None = None
    seen: tuple[float, float] | None = None
    missing: tuple[str, ...] = ()
    unit: str | None = None
    blank: str | None = None
    monotone: int = 0
    knots: tuple[float, ...] | None = None
    ties: tuple[float, ...] = ()

    def with_knots(self, knots: Sequence[float], ties: Sequence[float] = ()) -> Self:
        cuts = tuple(low / 2 + high / 2 for low, high in pairwise(knots))
        return replace(self, knots=tuple(knots), cuts=cuts, ties=tuple(ties) or (0.0,) * len(knots))

    @cached_property
    def states(self) -> tuple[str, ...]:
        return self.bins if self.blank is None else (*self.bins, self.blank)

    @cached_property
    def bins(self) -> tuple[str, ...]:
        if self.knots:
            return tuple(map(text, self.knots))
        cuts = [text(float(cut)) for cut in self.cuts or ()]
        if not cuts:
            return ("any",)
        between = (f"{low} to <{high}" for low, high in pairwise(cuts))
        return (f"<{cuts[0]}", *between, f">={cuts[-1]}")

    def parse(self, raw: object) -> tuple[float, float]:
        """The least and the greatest value that `raw` allows: NaN if it means unknown, and `BLANK`
        if it names that state."""
        value = number(raw) if type(raw) is str else raw
        if type(value) is float or type(value) is int:
            low, high = self.limits or (-_LARGEST, _LARGEST)
            if low <= value <= high and value not in self.missing_numbers:
                return float(value), float(value)
        return self._parse_text(raw)

    def read(self, raw: object) -> float:
        """The interval that `parse` gives, as one number."""
        return point_value(*self.parse(raw))

    def allowed(self, raw: object) -> range:
        """The indices of the states that `raw` leaves possible. A bound allows only bins."""
        if not self.cuts and raw == self.states[0]:
            return range(1)
        low, high = self.parse(raw)
        if math.isnan(low):
            return range(len(self.states))
        if low == BLANK:
            return range(len(self.bins), len(self.states))
        first, last = bin_index(self.cuts or (), (low, high)).tolist()
        return range(first, last + 1)

    def encode(self, values: Floats) -> Codes:
        bins = bin_index(self.cuts or (), values)
        if self.blank is not None:
            bins += values == BLANK
        return np.where(np.isnan(values), -1, bins).astype(np.int32)

    @cached_property
    def missing_numbers(self) -> frozenset[float]:
        return frozenset(value for value in map(number, self.missing) if value is not None)

    def _parse_text(self, raw: object) -> tuple[float, float]:
        spelt = "" if raw is None else _spelling(raw)
        if spelt is not None and spelt.casefold() in self._missing_words:
            return math.nan, math.nan
        if spelt is not None and self.blank is not None and fold(spelt) == fold(self.blank):
            return BLANK, BLANK
        if spelt is None or (found := span(spelt)) is None or found[0] == BLANK:
            blank = "" if self.blank is None else f"{self.blank!r}, "
            raise InvalidInput(
                f"{self.name!r} takes a finite number{self._in_unit}, a bound such as '<0.5', "
                f"{blank}or null for unknown, not {_quote(raw)}.",
                fields=[self.name],
            )
        low, high = found
        if low == high and low in self.missing_numbers:
            return math.nan, math.nan
        if self.limits and (high < self.limits[0] or low > self.limits[1]):
            raise InvalidInput(
                f"{_quote(raw)} is outside the plausible range of {self.name!r}, "
                f"{self.limits[0]:g} to {self.limits[1]:g}{self._in_unit}. Check the unit.",
                fields=[self.name],
            )
        return low, high

    @cached_property
    def _missing_words(self) -> frozenset[str]:
        return UNKNOWN | {code.casefold() for code in self.missing}

    @property
    def _in_unit(self) -> str:
        return f" in {self.unit}" if self.unit else ""


Variable = Category | Measurement


def bin_index(cuts: Any, values: Any) -> Any:
    """The bin of a value, or of each of an array. A value on a cut belongs to the bin above it."""
    return np.searchsorted(cuts, values, side="right")


def point_value(low: float, high: float) -> float:
    """A range as one number: the limit of a bound such as `<0.5`, or the middle of an interval."""
    if low == high or high == math.inf:
        return low
    return high if low == -math.inf else low / 2 + high / 2


def _spelling(raw: object) -> str | None:
    """A value's text. A list, an object, NaN and a number beyond a double's reach have none."""
    if isinstance(raw, int | float):
        return text(raw) if abs(raw) <= _LARGEST else None
    return None if isinstance(raw, list | tuple | dict) else text(raw)


def _quote(raw: object) -> str:
    if isinstance(raw, list | tuple | dict):
        return "an object" if isinstance(raw, dict) else "a list"
    if isinstance(raw, int) and abs(raw) > _LARGEST:
        return "a number of over 300 digits"
    quoted = repr(raw)
    return quoted if len(quoted) <= 60 else f"{quoted[:57]}..."

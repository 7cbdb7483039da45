"""What a chart holds.

An entry's `code` is written `SYSTEM|CODE`, as in a study. Give a result an entry for each code.
These are msgspec structs, which are several times faster to make than frozen dataclasses, because
a chart may hold tens of thousands.
"""

from collections.abc import Sequence
from typing import Literal, TypedDict

from msgspec import Struct

from priora.chart.times import ChartTime


class Quantity(Struct, frozen=True, gc=False):
    """`unit` is a UCUM code. A `comparator` makes the value a bound."""

    value: float
    unit: str | None = None
    comparator: Literal["<", "<=", ">=", ">"] | None = None


class Range(Struct, frozen=True, gc=False):
    """Both ends are included."""

    low: Quantity | None = None
    high: Quantity | None = None


class Code(Struct, frozen=True, gc=False):
    system: str | None = None
    code: str | None = None
    display: str | None = None


class CodedValue(Struct, frozen=True, gc=False):
    """`is_null` says that a code is one of the protocol's own for "unknown"."""

    codes: Sequence[Code] = ()
    text: str | None = None
    is_null: bool = False


class UnsupportedValue(Struct, frozen=True, gc=False):
    """Raises `message` if it is the value chosen, so that no older one is used in its place."""

    message: str


type Status = Literal["preliminary", "final", "corrected"]
type Value = Quantity | Range | CodedValue | str | bool | UnsupportedValue


class Origin(Struct, frozen=True, gc=False):
    """An entry's `path` in the input, and the `reference` and `kind` that its sender gives it."""

    path: str
    reference: str | None = None
    kind: str | None = None


class ChartEntry(Struct, frozen=True, gc=False):
    """`invalid` is the parser's reason, if any, not to use it, as in "its status is cancelled"."""

    origin: Origin
    invalid: str | None


class Observation(ChartEntry, frozen=True):
    """`time` is when it was measured, and `issued` when it was reported."""

    code: str
    value: Value | None
    time: ChartTime | None = None
    issued: ChartTime | None = None
    status: Status = "final"


class Condition(ChartEntry, frozen=True):
    """`inactive` says that it has ended, and counts only if there is no `abatement` time."""

    code: str
    refuted: bool = False
    onset: ChartTime | None = None
    recorded: ChartTime | None = None
    abatement: ChartTime | None = None
    inactive: bool = False


class Demographics(ChartEntry, frozen=True):
    birth_date: ChartTime | None = None
    sex: Literal["male", "female", "other", "unknown"] | None = None


class ChartWarning(TypedDict):
    code: str
    fields: list[str]
    message: str


class Chart(Struct, frozen=True, gc=False):
    """One patient's entries. `subject` names the patient, and `warnings` are the parser's."""

    entries: Sequence[Observation | Condition] = ()
    demographics: Demographics | None = None
    subject: str | None = None
    warnings: Sequence[ChartWarning] = ()

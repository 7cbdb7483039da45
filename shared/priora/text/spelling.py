"""Normalises raw values, and parses numbers and bounds."""

import math
import re
import unicodedata
from decimal import MAX_PREC, Context, Decimal

UNKNOWN = frozenset(
    {"", "?", ".", "na", "n/a", "n.a", "n.a.", "<na>", "#n/a", "null", "#null!", "\\n"}
)
"""Folded spellings that mean unknown, unless a variable declares one of them as a state.

SAS and Stata write a point, SPSS `#NULL!`, R `<NA>` and a database's dump `\\N`.
"""

UNKNOWN_IN_TABLES = UNKNOWN | {"nan"}
"""Programs write NaN in a table's empty cells. In a single record it is a fault."""

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
"""The exponent is bounded, since `fold` writes a number out in full."""

_PLAIN = re.compile(_NUMBER)
_PADDED = re.compile(r"0[0-9]")
_BOUND = re.compile(rf"(<=|>=|<|>|≤|≥) ?({_NUMBER})")
_BETWEEN = re.compile(rf"({_NUMBER}) to <({_NUMBER})")
_EXACT = Context(prec=MAX_PREC)
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_TO_ASCII = {0x2212: ord("-")} | {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
"""The typographic minus, and the full-width letters and digits of East Asian keyboards."""


def text(raw: object) -> str:
    """A raw value as text, without stray spaces. A whole number has no decimal point."""
    if isinstance(raw, float):
        return repr(float(raw)).removesuffix(".0")
    string = str(raw)
    if string.isalnum() and string.isascii():
        return string
    if not string.isprintable():
        string = string.translate(_INVISIBLE)
    return " ".join(unicodedata.normalize("NFC", string).split())


def fold(raw: object, *, keep_padding: bool = True) -> str:
    """A key for matching values: one for `Male`, `MALE ` and `male.`, and one for 1 and "1.0".

    "01" stays apart from 1 unless `keep_padding` is false.
    """
    string = _to_ascii(text(raw))
    if string.isdigit() and (keep_padding or not is_padded(string)):
        return string
    if _PLAIN.fullmatch(string) and not (keep_padding and is_padded(string)):
        return format(_EXACT.normalize(Decimal(string)) or Decimal(0), "f")
    return (string.removesuffix(".") if string[-2:-1].isalpha() else string).casefold()


def is_padded(string: str) -> bool:
    """Whether a text starts like `01`, as codes do and quantities do not."""
    return _PADDED.match(string) is not None


def number(string: str) -> float | None:
    """The text as a finite number, or None."""
    if string[:1] in "<>":  # a bound, or nothing: a failed `float` is slow
        return None
    if not string.isascii():
        return number(converted) if (converted := _to_ascii(string)).isascii() else None
    try:
        value = float(string)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in string else None


def span(string: str) -> tuple[float, float] | None:
    """The closed interval that `4.2`, `<0.5`, `>= 60` or `36 to <52` allows."""
    if string[:1].isalpha():
        return None
    if (value := number(string)) is not None:
        return value, value
    string = _to_ascii(string)
    if (match := _BOUND.fullmatch(string)) and (limit := number(match[2])) is not None:
        strict = match[1] in "<>"
        if match[1][0] in "<≤":
            return -math.inf, math.nextafter(limit, -math.inf) if strict else limit
        return math.nextafter(limit, math.inf) if strict else limit, math.inf
    if match := _BETWEEN.fullmatch(string):
        low, high = number(match[1]), number(match[2])
        if low is not None and high is not None and low < high:
            return low, math.nextafter(high, -math.inf)
    return None


def _to_ascii(string: str) -> str:
    return string if string.isascii() else string.translate(_TO_ASCII)

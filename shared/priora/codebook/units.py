"""Converts between UCUM units with pint, and refuses conversions that are clinically unsafe.

pint takes a second to load, so it is imported when it is first needed.
"""

import math
import re
from collections import Counter
from functools import cache, lru_cache
from threading import Lock
from typing import Any

from priora.errors import InvalidInput

UNITY = "1"

_MAX_LENGTH = 64
"""Longer than any unit in use, and short enough to parse quickly."""
_ANNOTATION = re.compile(r"(?<![^./(])(\{[^{}]*\})|\{[^{}]*\}")
_HUGE_EXPONENT = re.compile(r"[^\d./(]\d{3}|\)[-+]?\d")
"""An exponent of three digits, or one on a bracket: `10*999999999` would exhaust the machine."""
_PURE_NUMBERS = frozenset({"_10", "percent", "ppth", "ppm", "ppb", "pptr"})
_DIGITS = 12
"""Significant digits. Rounding makes 98.6 °F exactly 37 °C, so both fall in the same bin."""

_pint_lock = Lock()


def warm() -> None:
    """Loads pint and its unit definitions ahead of the first conversion."""
    convert(1, "g", "kg")


def is_unity(code: str) -> bool:
    """Whether it is the unit of a plain number, as `1` and `{score}` are."""
    return _unannotated(code) == UNITY


def check_unit(code: str) -> None:
    from lark.exceptions import LarkError
    from ucumvert import parse_ucum

    try:
        if len(code) <= _MAX_LENGTH and not _HUGE_EXPONENT.search(_unannotated(code)):
            parse_ucum(code, _parser())
            return
    except LarkError:
        pass
    raise InvalidInput(
        f"{code[:_MAX_LENGTH]!r} is not a UCUM unit, such as mg/dL, mm[Hg], Cel, a or {{score}}.",
        fields=["unit"],
    )


def convert(
    value: float,
    given: str,
    wanted: str,
    molar_mass: float | None = None,
    valence: int | None = None,
) -> float:
    """`value` in the unit `wanted`. `molar_mass` is in g/mol."""
    if _unannotated(given) == _unannotated(wanted):
        return value
    from lark.exceptions import LarkError
    from pint.errors import PintError

    try:
        with _pint_lock:
            source, target = _quantity(given), _quantity(wanted)
            amount = _registry().Quantity(value * source.magnitude, source.units)
            if (reason := _why_unsafe(source, target, molar_mass, valence)) is None:
                if valence and (charges := _equivalent_power(target) - _equivalent_power(source)):
                    amount = amount * valence**charges
                if power := _mole_power(source) - _mole_power(target):
                    amount = amount * _registry().Quantity(molar_mass, "g/mol") ** power
                if math.isfinite(result := amount.m_as(target.units) / target.magnitude):
                    return float(f"{result:.{_DIGITS}g}")
    except LarkError, PintError, ArithmeticError:
        reason = None
    raise InvalidInput(f"{given} cannot be converted to {wanted}{reason or ''}.", fields=["unit"])


def _why_unsafe(
    source: Any, target: Any, molar_mass: float | None, valence: int | None
) -> str | None:
    """The end of an error message, if pint's conversion cannot be trusted.

    pint takes [IU] and [HPF] for 1, and eq for mol. It makes an HbA1c of 53 mmol/mol 5.3%, not 7%.
    """
    per_mole = _registry().Quantity(1, "g/mol").dimensionality
    if _arbitrary_units(source) != _arbitrary_units(target) or (
        source.dimensionality * per_mole ** (_mole_power(source) - _mole_power(target))
        != target.dimensionality
    ):
        return ", which is a unit of something else"
    if source.dimensionless and target.dimensionless and _ratio_kind(source) != _ratio_kind(target):
        return ", which is another kind of ratio"
    if _mole_power(source) != _mole_power(target) and molar_mass is None:
        return " without a `molar_mass` in the study"
    if _equivalent_power(source) != _equivalent_power(target) and valence is None:
        return " without a `valence` in the study"
    return None


def _mole_power(quantity: Any) -> float:
    return float(quantity.dimensionality["[substance]"])


def _equivalent_power(quantity: Any) -> int:
    return _atom_powers(quantity)["equivalents"]


def _arbitrary_units(quantity: Any) -> dict[str, int]:
    """The powers of dimensionless units that are not plain numbers, such as [IU]."""
    return {
        atom: power
        for atom, power in _atom_powers(quantity).items()
        if atom not in _PURE_NUMBERS and not _registry().get_dimensionality(atom)
    }


def _ratio_kind(quantity: Any) -> set[Any]:
    """The dimensions that cancel in a ratio: substance in mmol/mol, and none in %."""
    return set(filter(None, map(_registry().get_dimensionality, _atom_powers(quantity))))


def _atom_powers(quantity: Any) -> Counter[str]:
    """The power of each unit in a product, without its prefix."""
    powers: Counter[str] = Counter()
    for name, power in quantity.unit_items():
        powers[_registry().parse_unit_name(name)[0][1]] += power
    return powers


def _unannotated(code: str) -> str:
    """In UCUM, an annotation has no meaning, and one that stands alone is the number 1."""
    return _ANNOTATION.sub(lambda found: UNITY if found[1] else "", code)


@lru_cache(maxsize=1024)
def _quantity(code: str) -> Any:
    """The registry's own `from_ucum` would load a second registry, and answer in that one."""
    from ucumvert import UcumToPintTransformer, parse_ucum

    check_unit(code)
    return UcumToPintTransformer(_registry()).transform(parse_ucum(_unannotated(code), _parser()))


@cache
def _parser() -> Any:
    from ucumvert import get_ucum_parser

    return get_ucum_parser()


@cache
def _registry() -> Any:
    from ucumvert import PintUcumRegistry

    return PintUcumRegistry()

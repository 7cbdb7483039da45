"""UCUM units, converted by pint only where the arithmetic is also clinically right.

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

_LONGEST = 64
_ANNOTATION = re.compile(r"(?<![^./(])(\{[^{}]*\})|\{[^{}]*\}")
_HUGE_POWER = re.compile(r"[^\d./(]\d{3}|\)[-+]?\d")
_PURE_NUMBERS = frozenset({"_10", "percent", "ppth", "ppm", "ppb", "pptr"})
_DIGITS = 12
"""Enough for any assay, and few enough that 98.6 °F is 37 °C, and so on the same side of a cut."""

_pint_in_use = Lock()


def warm() -> None:
    convert(1, "g", "kg")


def is_unity(code: str) -> bool:
    """Whether it is the unit of a plain number, as `1` and `{score}` are."""
    return _bare(code) == UNITY


def check_unit(code: str) -> None:
    from lark.exceptions import LarkError
    from ucumvert import parse_ucum

    try:
        if len(code) <= _LONGEST and not _HUGE_POWER.search(_bare(code)):
            parse_ucum(code, _parser())
            return
    except LarkError:
        pass
    raise InvalidInput(
        f"{code[:_LONGEST]!r} is not a UCUM unit, such as mg/dL, mm[Hg], Cel, a or {{score}}.",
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
    if _bare(given) == _bare(wanted):
        return value
    from lark.exceptions import LarkError
    from pint.errors import PintError

    try:
        with _pint_in_use:
            source, target = _quantity(given), _quantity(wanted)
            amount = _registry().Quantity(value * source.magnitude, source.units)
            if (obstacle := _obstacle(source, target, molar_mass, valence)) is None:
                if valence and (charges := _equivalents(target) - _equivalents(source)):
                    amount = amount * valence**charges
                if power := _moles(source) - _moles(target):
                    amount = amount * _registry().Quantity(molar_mass, "g/mol") ** power
                if math.isfinite(result := amount.m_as(target.units) / target.magnitude):
                    return float(f"{result:.{_DIGITS}g}")
    except LarkError, PintError, ArithmeticError:
        obstacle = None
    raise InvalidInput(f"{given} cannot be converted to {wanted}{obstacle or ''}.", fields=["unit"])


def _obstacle(
    source: Any, target: Any, molar_mass: float | None, valence: int | None
) -> str | None:
    """To pint, [IU] and [HPF] are 1, eq is mol, and an HbA1c of 53 mmol/mol is 5.3%, not 7%."""
    per_mole = _registry().Quantity(1, "g/mol").dimensionality
    if _arbitrary(source) != _arbitrary(target) or (
        source.dimensionality * per_mole ** (_moles(source) - _moles(target))
        != target.dimensionality
    ):
        return ", which is a unit of something else"
    if source.dimensionless and target.dimensionless and _ratio_of(source) != _ratio_of(target):
        return ", which is another kind of ratio"
    if _moles(source) != _moles(target) and molar_mass is None:
        return " without a `molar_mass` in the study"
    if _equivalents(source) != _equivalents(target) and valence is None:
        return " without a `valence` in the study"
    return None


def _moles(quantity: Any) -> float:
    return float(quantity.dimensionality["[substance]"])


def _equivalents(quantity: Any) -> int:
    return _atoms(quantity)["equivalents"]


def _arbitrary(quantity: Any) -> dict[str, int]:
    return {
        atom: power
        for atom, power in _atoms(quantity).items()
        if atom not in _PURE_NUMBERS and not _registry().get_dimensionality(atom)
    }


def _ratio_of(quantity: Any) -> set[Any]:
    return set(filter(None, map(_registry().get_dimensionality, _atoms(quantity))))


def _atoms(quantity: Any) -> Counter[str]:
    """The power of each unit in a product, without its prefix."""
    powers: Counter[str] = Counter()
    for name, power in quantity.unit_items():
        powers[_registry().parse_unit_name(name)[0][1]] += power
    return powers


def _bare(code: str) -> str:
    """UCUM gives an annotation no meaning, and one that stands alone is the number 1."""
    return _ANNOTATION.sub(lambda found: UNITY if found[1] else "", code)


@lru_cache(maxsize=1024)
def _quantity(code: str) -> Any:
    """The registry's own `from_ucum` would load a second registry, and answer in that one."""
    from ucumvert import UcumToPintTransformer, parse_ucum

    check_unit(code)
    return UcumToPintTransformer(_registry()).transform(parse_ucum(_bare(code), _parser()))


@cache
def _parser() -> Any:
    from ucumvert import get_ucum_parser

    return get_ucum_parser()


@cache
def _registry() -> Any:
    from ucumvert import PintUcumRegistry

    return PintUcumRegistry()

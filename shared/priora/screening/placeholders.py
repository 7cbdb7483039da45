"""What people type in a cell that has no value: `unknown`, `not done`, 999.

The codebook takes these as they stand unless a study lists them under `missing`. The leak check
must count them as missing, since a stage that is `unknown` for every control leaks the label.
"""

import re

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Category, Variable
from priora.codebook.column_names import words_in
from priora.numerics.arrays import Floats
from priora.text.spelling import number

_NO_VALUE = re.compile(
    r"unk(nown)?|missing|blank|n a|no data|untested|desconocido|desconhecido|sin datos?|no aplica"
    r"|not (applicable|assessed|available|done|known|measured|performed|recorded|staged|tested)"
    r"|unbekannt|k a|entfallt|inconnue?|non applicable|sconosciuto|onbekend|неизвестно|不明|未知"
)
_NINES = re.compile(r"9+[789]?|88+|77+")


def recorded(finding: Variable, values: Floats) -> NDArray[np.bool_]:
    """Which of a finding's values are not unknown, its blank state or a placeholder."""
    known = np.isfinite(values)
    if not isinstance(finding, Category):
        return known & ~np.isin(values, _sentinel_codes(values[known]))
    numbers = [number(state) for state in finding.states]
    codes = _sentinel_codes(np.array([value for value in numbers if value is not None]))
    signed = any("+" in state for state in finding.states)  # then a dash is a negative result
    placeholders = [
        index
        for index, (state, value) in enumerate(zip(finding.states, numbers, strict=True))
        if value in codes
        or state == finding.blank
        or _NO_VALUE.fullmatch(words_in(state))
        or not (signed or state.strip("-.\N{EN DASH}\N{EM DASH}"))
    ]
    return known & ~np.isin(values, placeholders)


def _sentinel_codes(numbers: Floats) -> list[float]:
    """The lowest and the highest number, if like -1 or 99 and over two steps from the rest."""
    if not len(numbers) or (low := numbers.min()) == (high := numbers.max()):
        return []
    codes = []
    if _NINES.fullmatch(f"{high:.15g}") and numbers[numbers < high].max() < high - 2:
        codes.append(high)
    if low == -1:  # it may also be the bottom of the scale -1, 0, 1
        rest = numbers[numbers > low]
        codes += [low] if rest.min() >= 0 and rest.max() > 1 else []
    elif _NINES.fullmatch(f"{-low:.15g}") and numbers[numbers > low].min() > low + 2:
        codes.append(low)
    return list(map(float, codes))

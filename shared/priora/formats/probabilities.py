"""Probabilities as files print them: reading, checking and writing rows."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

import numpy as np
import orjson

from priora.formats.declarations import Family, Rows

DOUBLE_PRECISION = 1e-12
SINGLE_PRECISION = 1e-6
MAX_ROUNDING = 0.02

Locate = Callable[[int], tuple[int, str]]
"""Gives the line and the name of a row, from its number. Called only to word a refusal."""


@dataclass(frozen=True)
class Passage:
    """Words between white space, and the line of the file on which they begin."""

    text: str
    line: int

    def words(self, family: Family, count: int, what: str = "probabilities") -> list[str]:
        words = self.text.split(maxsplit=count)
        if len(words) != count:
            found = "more" if len(words) > count else f"{len(words):,}"
            problem = f"its states and parents call for {count:,} {what}, but there are {found}."
            raise family.refusal(problem, self.line)
        return words

    def line_of(self, word: int) -> int:
        match = next(islice(re.finditer(r"\S+", self.text), word, None))
        return self.line + self.text.count("\n", 0, match.start())

    def rows(self, family: Family) -> Rows:
        """The passage as a whole table, one row after another."""
        return distributions(
            family,
            self.words(family, family.height * family.width),
            lambda row: (self.line_of(row * family.width), family.row_name(row)),
        )


def distributions(family: Family, words: Sequence[str], locate: Locate) -> Rows:
    """Rows of the family's width that sum to 1, scaled if only rounding kept them from it."""
    width = family.width
    try:
        rows = _numbers(words).reshape(-1, width)
        valid = bool(rows.min() >= 0 and rows.max() <= 1 + SINGLE_PRECISION)
    except ValueError:
        valid = False
    if not valid:
        index = next(i for i, word in enumerate(words) if not _is_probability(word))
        line, name = locate(index // width)
        problem = f"{name} holds {words[index][:40]!r}. Write numbers from 0 to 1, such as 0.25."
        raise family.refusal(problem, line)

    sums = rows @ np.ones(width)
    errors = np.abs(sums - 1)
    if errors.max() <= DOUBLE_PRECISION:
        return rows
    for row in np.flatnonzero(errors > SINGLE_PRECISION).tolist():
        if errors[row] > _rounding(words[row * width : (row + 1) * width]):
            line, name = locate(row)
            raise family.refusal(f"{name} sums to {sums[row]:.8g}. Make it sum to 1.", line)
    rows /= sums[:, np.newaxis]
    return rows


def printed_rows(table: Rows, separator: str = " ") -> list[str]:
    """Each row of a table, in the fewest digits that read back as the same numbers."""
    rows = np.ascontiguousarray(table).reshape(-1, table.shape[-1])
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace(",", separator).split(f"]{separator}[")


def _numbers(words: Sequence[str]) -> Rows:
    """orjson is several times faster than `float`, but JSON has no `.5`, `1.` or `+1`."""
    listed = ",".join(words).encode()
    if len(listed.translate(None, b"0123456789.eE+-")) == len(words) - 1:  # Only our commas.
        with suppress(orjson.JSONDecodeError):
            return np.fromiter(orjson.loads(b"[%b]" % listed), float, len(words))
    return np.fromiter(map(float, words), float, len(words))


def _is_probability(word: str) -> bool:
    try:
        return 0 <= float(word) <= 1 + SINGLE_PRECISION
    except ValueError:
        return False


def _rounding(words: Sequence[str]) -> float:
    """How far from 1 rounding can have moved the sum of a row printed like this.

    Programs print a fixed number of decimals or of significant digits, and may drop trailing
    zeros, so the longest number tells the precision of all. Nobody rounds to a single digit.
    """
    try:
        numbers = [Decimal(word) for word in words]
    except ArithmeticError:  # An exponent of twenty digits is a float, but no Decimal.
        return 0
    digits = [len(number.as_tuple().digits) for number in numbers]
    decimals = max(2, *(n - 1 - x.adjusted() for n, x in zip(digits, numbers, strict=True)))
    significant = max(2, *digits)
    fixed = sum(number != 0 or decimals > 2 for number in numbers) * 10.0**-decimals
    floating = sum(10.0 ** (x.adjusted() + 1 - significant) for x in numbers if 0 < x < 1)
    reach = min(max(fixed, floating) / 2, MAX_ROUNDING)
    # Only ties reach the very limit. With two decimals, as in 0.9 and 0.09, a slip is likelier.
    return reach + (DOUBLE_PRECISION if decimals > 2 else -DOUBLE_PRECISION)

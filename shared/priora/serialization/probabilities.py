"""Parsing, validating and formatting the rows of probability tables."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

import numpy as np
import orjson

from priora.numerics.arrays import Floats
from priora.serialization.declarations import NodeFamily

# Tolerances for a row's sum.
DOUBLE_PRECISION = 1e-12  # left as it is, so that a round trip changes no digit
SINGLE_PRECISION = 1e-6  # always normalised, since some programs hold 32-bit floats
MAX_ROUNDING = 0.02  # the most that is put down to rounding: four entries with two decimals

type RowLocator = Callable[[int], tuple[int, str]]
"""Maps a row's index to its line and description. Called only for an error message."""


@dataclass(frozen=True)
class TextSpan:
    """Whitespace-separated words, and the line of the file on which they begin."""

    text: str
    line: int

    def words(self, family: NodeFamily, count: int, what: str = "probabilities") -> list[str]:
        words = self.text.split(maxsplit=count)
        if len(words) != count:
            found = "more" if len(words) > count else f"{len(words):,}"
            problem = f"its states and parents call for {count:,} {what}, but there are {found}."
            raise family.error(problem, self.line)
        return words

    def line_of(self, word: int) -> int:
        match = next(islice(re.finditer(r"\S+", self.text), word, None))
        return self.line + self.text.count("\n", 0, match.start())

    def rows(self, family: NodeFamily) -> Floats:
        """Parse the text as a whole table, in row-major order."""
        return parse_rows(
            family,
            self.words(family, family.row_count * family.state_count),
            lambda row: (self.line_of(row * family.state_count), family.row_name(row)),
        )


def parse_rows(family: NodeFamily, words: Sequence[str], locate: RowLocator) -> Floats:
    """Parse one distribution per row, normalising those whose sum is off only by rounding."""
    state_count = family.state_count
    try:
        rows = _numbers(words).reshape(-1, state_count)
        valid = bool(rows.min() >= 0 and rows.max() <= 1 + SINGLE_PRECISION)
    except ValueError:
        valid = False
    if not valid:
        index = next(i for i, word in enumerate(words) if not _is_probability(word))
        line, name = locate(index // state_count)
        problem = f"{name} holds {words[index][:40]!r}. Write numbers from 0 to 1, such as 0.25."
        raise family.error(problem, line)

    sums = rows @ np.ones(state_count)
    errors = np.abs(sums - 1)
    if errors.max() <= DOUBLE_PRECISION:
        return rows
    for row in np.flatnonzero(errors > SINGLE_PRECISION).tolist():
        if errors[row] > _rounding_tolerance(words[row * state_count : (row + 1) * state_count]):
            line, name = locate(row)
            raise family.error(f"{name} sums to {sums[row]:.8g}. Make it sum to 1.", line)
    rows /= sums[:, np.newaxis]
    return rows


def format_rows(table: Floats, separator: str = " ") -> list[str]:
    """Each row of a table, in the fewest digits that read back as the same numbers."""
    rows = np.ascontiguousarray(table).reshape(-1, table.shape[-1])
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace(",", separator).split(f"]{separator}[")


def _numbers(words: Sequence[str]) -> Floats:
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


def _rounding_tolerance(words: Sequence[str]) -> float:
    """How far from 1 rounding can have moved the sum of a row printed like this.

    Programs print a fixed number of decimals or of significant digits, and may drop trailing
    zeros, so the longest number gives the row's precision, taken as at least two digits.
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
    bound = min(max(fixed, floating) / 2, MAX_ROUNDING)
    # Only ties reach the bound itself. With two decimals, as in 0.9 and 0.09, a typo is likelier.
    return bound + (DOUBLE_PRECISION if decimals > 2 else -DOUBLE_PRECISION)

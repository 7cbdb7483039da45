"""A frame's columns, dictionary-encoded so that a repeated cell is parsed and read only once."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from priora.codebook.variables import Category, Variable
from priora.errors import InvalidInput
from priora.numerics.arrays import Codes, Floats, Indices
from priora.text.spelling import UNKNOWN_IN_TABLES, text

_PLAIN_NUMBER = r"^-?(?:0|[1-9]\d{0,14})(?:\.\d*)?(?:[eE][-+]\d\d)?$"
"""A number that a double can stand for. `01` and integers of over 15 digits may be codes."""

_FEW_DISTINCT = 16
"""Text with no more distinct cells than this is probably categorical, so it is kept as typed."""

_SAMPLE = 200  # shows ties in any column of up to a few thousand distinct values

_BATCH_CELLS = 500_000
"""Enough to amortise compiling the pattern, and few enough to bound the copies in memory."""


@dataclass(frozen=True)
class InvalidCell:
    """The first cell of a column that its variable refused, and how many `cells` it refused."""

    column: str
    cells: int
    row: object
    message: str

    def error(self) -> InvalidInput:
        return InvalidInput(f"Row {self.row}: {self.message}", fields=[self.column])


@dataclass(frozen=True)
class ParsedColumn:
    """A column as `codes`, one for each row, into a dictionary of its cells.

    `numbers` has an entry for each code, which is NaN unless the cell is a plain number. `texts`
    has the other cells by code, with "" for a null.
    """

    series: pd.Series
    codes: Codes
    numbers: Floats
    texts: Mapping[int, str]

    @property
    def name(self) -> str:
        return str(self.series.name)

    @property
    def declares_states(self) -> bool:
        return isinstance(self.series.dtype, pd.CategoricalDtype)

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.numbers))

    def spellings(self, wanted: NDArray[np.bool_]) -> dict[int, str]:
        """`texts`, and then the text of each `wanted` number."""
        numbers = zip(np.flatnonzero(wanted).tolist(), self.numbers[wanted].tolist(), strict=True)
        return {**self.texts, **{code: text(number) for code, number in numbers}}

    def read(self, variable: Variable) -> tuple[Floats, InvalidCell | None]:
        """Each row's value, which is NaN if the variable refuses the cell."""
        values, errors, blank = self.numbers.copy(), {}, variable.blank
        for code, raw in self.spellings(_needs_reading(self.numbers, variable)).items():
            try:
                values[code] = variable.read(raw if blank is None else text(raw) or blank)
            except InvalidInput as error:
                values[code] = np.nan
                if self.counts[code] and text(raw).casefold() not in UNKNOWN_IN_TABLES:
                    errors[code] = str(error)
        if not errors:
            return values.take(self.codes), None
        rows = np.flatnonzero(np.isin(self.codes, list(errors)))
        row, message = self.series.index[rows[0]], errors[int(self.codes[rows[0]])]
        return values.take(self.codes), InvalidCell(variable.name, len(rows), row, message)


def parse_columns(frame: pd.DataFrame, skip: Collection[str] = ()) -> dict[str, ParsedColumn]:
    """Every column but those to `skip`, by name."""
    for name in (name for name, count in Counter(map(str, frame)).items() if count > 1):
        raise InvalidInput(f"Two columns are called {name!r}. Rename one.", fields=[name])
    wanted = (series for name, series in frame.items() if str(name) not in skip)
    batches = batched(wanted, _BATCH_CELLS // (len(frame) + 1) + 1, strict=False)
    return {column.name: column for batch in batches for column in _parse_batch(batch)}


def parse_column(series: pd.Series) -> ParsedColumn:
    return next(_parse_batch([series]))


def _parse_batch(batch: Sequence[pd.Series]) -> Iterator[ParsedColumn]:
    """Arrow compiles a pattern at every call, so one call parses the numbers of many columns."""
    encoded = list(map(_encode, batch))
    pending = [entries for _, entries in encoded if isinstance(entries, pa.Array)]
    parsed = iter(_parse_numbers(pending) if pending else ())
    for series, (codes, entries) in zip(batch, encoded, strict=True):
        if isinstance(entries, list):
            numbers, texts = np.full(len(entries), np.nan), dict(enumerate(entries))
        elif isinstance(entries, np.ndarray):
            numbers, texts = entries, dict.fromkeys(np.flatnonzero(np.isnan(entries)).tolist(), "")
        else:
            numbers = next(parsed)
            others = np.flatnonzero(np.isnan(numbers))
            spellings = entries.take(others).to_pylist() if len(others) else []
            texts = dict(zip(others.tolist(), spellings, strict=True))
        yield ParsedColumn(series, codes, numbers, texts)


def _encode(series: pd.Series) -> tuple[Codes, list[str] | Floats | pa.Array]:
    """Codes and their dictionary: a list of states, doubles, or Arrow text that needs parsing."""
    array = series.array
    if isinstance(array, pd.Categorical):
        return array.codes.astype(np.int32) + 1, ["", *map(text, array.categories)]
    if array.dtype.kind in "iuf":
        numbers = array.to_numpy(dtype=np.float64, na_value=np.nan)
        # Infinities, and integers that a double would round, are read as text.
        if not (np.abs(numbers) >= (np.inf if array.dtype.kind == "f" else 2.0**53)).any():
            return _encode_numbers(numbers)
    if not isinstance(array, pd.arrays.ArrowStringArray):
        array = series.astype(pd.StringDtype("pyarrow")).array
    cells = pa.array(array)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    encoded = (cells.fill_null("") if cells.null_count else cells).dictionary_encode()
    entries = encoded.dictionary
    few = len(entries) <= _FEW_DISTINCT
    return encoded.indices.to_numpy(), entries.to_pylist() if few else entries


def _encode_numbers(numbers: Floats) -> tuple[Codes, Floats]:
    """Hashing is slow where it gains least, so if a sample has no ties, only NaNs share a code."""
    known = ~np.isnan(numbers)
    sample = numbers[known][:: len(numbers) // _SAMPLE + 1].tolist()
    if len(set(sample)) == len(sample) >= min(len(numbers), _SAMPLE / 2):
        return known.cumsum(dtype=np.int32) * known, np.append(np.nan, numbers[known])
    encoded = pa.array(numbers).dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_numpy()


def _parse_numbers(columns: Sequence[pa.Array]) -> list[Floats]:
    """Each text's plain number, or NaN. A cast alone would fail at `?`, and take `01` for 1."""
    cells = pa.concat_arrays(columns)
    plain = pc.if_else(pc.match_substring_regex(cells, _PLAIN_NUMBER), cells, None)
    numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.split(numbers, np.cumsum([len(column) for column in columns[:-1]], dtype=np.intp))


def _needs_reading(numbers: Floats, variable: Variable) -> NDArray[np.bool_]:
    """The numbers that are not their own value: codes of states, missing codes and outliers."""
    if isinstance(variable, Category):
        return ~np.isnan(numbers)
    low, high = variable.limits or (-np.inf, np.inf)
    outside = (numbers < low) | (numbers > high)
    if variable.missing:
        outside |= np.isin(numbers, list(variable.missing_numbers))
    return outside

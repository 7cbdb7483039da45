"""A column's cells, sorted so that Python need look only once at each distinct value."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from priora.codebook.scanning import parse_numbers, tally_few, words_of
from priora.errors import InvalidInput
from priora.text.spelling import text

_FEW = 16
"""A run of text with no more distinct cells than this is tallied, and not parsed."""

_NOWHERE = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Cells:
    """A run of a column's cells: plain, finite `numbers`, and the rest as distinct `spellings`.

    `numbers` has an entry for every cell, NaN where the cell is no such number, and `rows` lists
    the cells that are spelt. If `numbers` is None, they all are. The spelt cells hold
    `spellings[positions]`, and `counts` says how often each spelling occurs.
    """

    numbers: NDArray[np.float64] | None
    rows: NDArray[np.intp]
    spellings: Sequence[str]
    positions: NDArray[np.integer[Any]]
    counts: Sequence[int]

    def __len__(self) -> int:
        return len(self.positions if self.numbers is None else self.numbers)

    def tally(self, *, numbers: bool) -> Iterator[tuple[str, int]]:
        """Each distinct spelling and, if asked, each distinct number, with its count."""
        cells = (
            self.spelling(~np.isnan(self.numbers)) if numbers and self.numbers is not None else self
        )
        return zip(cells.spellings, cells.counts, strict=True)

    def spelling(self, chosen: NDArray[np.bool_] | None) -> Self:
        """The same cells, with the chosen numbers spelt too."""
        if chosen is None or self.numbers is None:
            return self
        rows = np.flatnonzero(chosen)
        positions, distinct = pd.factorize(self.numbers[rows])
        return type(self)(
            self.numbers,
            np.concatenate([self.rows, rows]),
            [*self.spellings, *map(text, distinct.tolist())],
            np.concatenate([self.positions, positions + len(self.spellings)]),
            [*self.counts, *np.bincount(positions).tolist()],
        )

    def spread(self, by_spelling: Sequence[float], values: NDArray[np.float64]) -> None:
        """Write each spelling's value wherever it occurs."""
        if self.numbers is None:
            np.array(by_spelling).take(self.positions, out=values, mode="clip")
        elif self.spellings:
            values[self.rows] = np.array(by_spelling)[self.positions]

    def first_of(self, positions: Sequence[int]) -> tuple[int, int]:
        """The first cell that holds one of some spellings, and which one it holds."""
        found = np.flatnonzero(np.isin(self.positions, positions))
        rows = found if self.numbers is None else self.rows[found]
        return int(rows.min()), int(self.positions[found[rows.argmin()]])


_SORTED: dict[int, Sequence[Cells]] = {}
"""The runs of each column of text that has been scanned, for as long as it lives.

Arrow's arrays never change, so inferring a variable and reading its values can share one scan.
"""


@dataclass(frozen=True)
class Column:
    """A column of a frame. `array` is pandas' or numpy's, and `rows` is the frame's index."""

    name: str
    array: Any
    rows: pd.Index

    @classmethod
    def of(cls, series: pd.Series) -> Self:
        return cls(str(series.name), series.array, series.index)

    @property
    def declares_states(self) -> bool:
        return isinstance(self.array, pd.Categorical)

    @property
    def is_ordered(self) -> bool:
        return self.declares_states and bool(self.array.ordered)

    def cells(self) -> Sequence[Cells]:
        """The cells in runs, in order. A null is spelt as an empty text, or is a NaN."""
        if self.declares_states:
            spellings = ["", *map(text, self.array.categories)]
            positions = self.array.codes.astype(np.intp) + 1
            counts = np.bincount(positions, minlength=len(spellings)).tolist()
            return [Cells(None, _NOWHERE, spellings, positions, counts)]
        if (numbers := _exact_floats(self.array)) is not None:
            return [Cells(numbers, _NOWHERE, (), _NOWHERE, ())]
        texts = _as_text(self.array)
        if (runs := _SORTED.get(id(texts))) is None:
            runs = _SORTED[id(texts)] = [_sort_text(chunk) for chunk in texts.chunks if len(chunk)]
            weakref.finalize(texts, _SORTED.pop, id(texts), None)
        return runs


def columns_of(frame: pd.DataFrame) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    # Making a Series of each column would take as long as reading a wide table does.
    arrays = frame._iter_column_arrays()  # type: ignore[operator]
    for name, array in zip(map(str, frame.columns.tolist()), arrays, strict=True):
        if name in columns:
            raise InvalidInput(f"Two columns are called {name!r}. Rename one.", fields=[name])
        columns[name] = Column(name, array, frame.index)
    return columns


def _exact_floats(column: Any) -> NDArray[np.float64] | None:
    """A numeric column as doubles, unless it has an infinity or an integer too long for one."""
    if column.dtype.kind not in "iuf":
        return None
    if isinstance(column, np.ndarray):
        numbers = column.astype(np.float64, copy=False)
    else:
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    largest = np.inf if column.dtype.kind == "f" else 2.0**53
    return None if (np.abs(numbers) >= largest).any() else numbers


def _as_text(column: Any) -> pa.ChunkedArray:
    if isinstance(column, pd.arrays.ArrowStringArray):
        return column.__arrow_array__()
    return _as_text(pd.Series(column, copy=False).astype(pd.StringDtype("pyarrow")).array)


def _sort_text(chunk: pa.Array) -> Cells:
    chunk = chunk.fill_null("") if chunk.null_count else chunk
    _, offset_buffer, data_buffer = chunk.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1, 8 * chunk.offset)
    data = np.frombuffer(data_buffer, np.uint8)
    offsets.flags.writeable = data.flags.writeable = False  # so that numba compiles one version

    positions, tally = np.empty(len(chunk), np.uint8), np.zeros((_FEW, 2), np.int64)
    if distinct := tally_few(offsets, words_of(data), positions, tally):
        firsts, counts = tally[:distinct].T.tolist()
        return Cells(
            None,
            _NOWHERE,
            [str(data[offsets[at] : offsets[at + 1]].data, "utf-8") for at in firsts],
            positions,
            counts,
        )

    numbers = np.empty(len(chunk))
    long, spelt = parse_numbers(offsets, data, numbers)
    if long:
        rows = np.flatnonzero(np.isinf(numbers))
        numbers[rows] = (chunk if long == len(chunk) else chunk.take(rows)).cast(pa.float64())
    if not spelt:
        return Cells(numbers, _NOWHERE, (), _NOWHERE, ())
    rows = np.flatnonzero(np.isnan(numbers) & (offsets[1:] > offsets[:-1]))
    encoded = pc.dictionary_encode(chunk if spelt == len(chunk) else chunk.take(rows))
    indices = encoded.indices.to_numpy()
    return Cells(
        numbers, rows, encoded.dictionary.to_pylist(), indices, np.bincount(indices).tolist()
    )

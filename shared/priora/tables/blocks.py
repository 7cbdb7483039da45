"""What every format is read into: blocks of rows, stored by column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import batched
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

TEXT = pa.large_string()
"""The type in which pandas keeps text, so that a frame is made without a copy."""

BLOCK_CELLS = 500_000  # a few megabytes: trades memory against the cost of each call to Arrow


class Row(NamedTuple):
    """A row's cells, with the number that the user sees beside it."""

    number: int
    cells: Sequence[str]


@dataclass(frozen=True)
class Block:
    """Arrow arrays of equal length, with their names and the numbers of their rows."""

    names: Sequence[str]
    columns: Sequence[pa.Array]
    rows: NDArray[np.int64]

    def where(self, kept: NDArray[np.bool_]) -> Self:
        mask = pa.array(kept)
        columns = [column.filter(mask) for column in self.columns]
        return type(self)(self.names, columns, self.rows[kept])


def blocks_of(names: Sequence[str], rows: Iterable[Row]) -> Iterator[Block]:
    """Rows that have a cell for each name, gathered into blocks of bounded size."""
    for batch in batched(rows, BLOCK_CELLS // len(names) + 1, strict=False):
        numbers, cells = zip(*batch, strict=True)
        columns = [pa.array(column, TEXT) for column in zip(*cells, strict=True)]
        yield Block(names, columns, np.array(numbers))


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return repr(value).removesuffix(".0")
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def data_bytes(column: pa.Array) -> bytes:
    """All of a text column's cells concatenated: a quick way to rule out a character in them."""
    joined: bytes = column.buffers()[2].to_pybytes()
    return joined

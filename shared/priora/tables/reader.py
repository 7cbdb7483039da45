"""From a file of any format to frames of its cells."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from priora.errors import InvalidInput
from priora.tables.arff import read_arff
from priora.tables.blocks import TEXT, Block, data_bytes
from priora.tables.decimals import DecimalNormalizer
from priora.tables.delimited import read_delimited
from priora.tables.json_lines import read_json_lines
from priora.tables.options import TableLimits, TableOptions
from priora.tables.parquet import read_parquet
from priora.tables.workbook import read_workbook

_READERS: dict[str, Callable[[IO[bytes], TableOptions, TableLimits], Iterator[Block]]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".data", ".dat"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], read_workbook),
    ".arff": read_arff,
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json_lines),
}
_SPREADSHEET_READERS = (read_delimited, read_workbook)
"""Sheets may have empty rows, totals and decimal commas. The formats that programs write do not."""

_PANDAS_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(
    file: IO[bytes],
    filename: str,
    options: TableOptions | None = None,
    limits: TableLimits | None = None,
    *,
    share: float = 1,
) -> pd.DataFrame:
    """The table in a seekable file, indexed by the row numbers that its user sees.

    Cells are text, and an empty one is "": what they mean is for the codebook to say. They lose
    their stray spaces, and numbers get a decimal point. Only states that a file declares (as a
    `category`) and Parquet's doubles are not text. The format goes by the name's extension.

    A `share` of the rows is sampled in runs throughout the file, so that a person's visits stay
    together and a table that is sorted by class shows every class.
    """
    blocks = _blocks(file, filename, options, limits, verbatim=False)
    if share < 1:
        blocks = (each.where(np.arange(len(each.rows)) < share * len(each.rows)) for each in blocks)
    return _frame(list(blocks))


def read_chunks(
    file: IO[bytes],
    filename: str,
    options: TableOptions | None = None,
    limits: TableLimits | None = None,
    *,
    verbatim: bool = False,
) -> Iterator[pd.DataFrame]:
    """The rows of `read_table`, a few megabytes at a time. An error is raised when it is reached.

    With `verbatim`, the same chunks keep their spaces and decimal commas, to be written out again.
    """
    for block in _blocks(file, filename, options, limits, verbatim=verbatim):
        yield _frame([block])


def _blocks(
    file: IO[bytes],
    filename: str,
    options: TableOptions | None,
    limits: TableLimits | None,
    *,
    verbatim: bool,
) -> Iterator[Block]:
    options, limits = options or TableOptions(), limits or TableLimits()
    extension = PurePath(filename).suffix.lower() or ".csv"
    if (read := _READERS.get(extension)) is None:
        raise InvalidInput(
            f"A {extension} file cannot be read as a table. Unpack it, or save it as one of "
            f"{', '.join(_READERS)}.",
            fields=["filename"],
        )
    file.seek(0)
    decimals, rows, last = DecimalNormalizer(options.decimal), 0, None
    for written in read(file, options, limits):
        block = replace(written, columns=list(map(_trimmed, written.columns)))
        if read in _SPREADSHEET_READERS:
            block, written = _without_empty_rows(block, written)
            block = decimals.normalize(block)
        rows += len(block.rows)
        limits.check(rows=rows, columns=len(block.names))
        if len(block.rows):
            last = block
            yield written if verbatim else block
    if last is None:
        raise InvalidInput("The table has no rows of data. Export it again with its rows.")
    if read in _SPREADSHEET_READERS:
        _refuse_totals(last)


def _trimmed(column: pa.Array) -> pa.Array:
    if column.type != TEXT:
        return column
    joined = data_bytes(column)
    if joined.isascii() and b" " not in joined and b"\t" not in joined:
        return column
    return pc.utf8_trim_whitespace(column)


def _without_empty_rows(trimmed: Block, written: Block) -> tuple[Block, Block]:
    filled = np.zeros(len(trimmed.rows), dtype=bool)
    for column in trimmed.columns:
        filled |= pc.binary_length(column).to_numpy() > 0
        if filled.all():
            return trimmed, written
    return trimmed.where(filled), written.where(filled)


def _refuse_totals(block: Block) -> None:
    """A last row that starts with a word like `Total`, which no other row does, is a summary."""
    for name, column in zip(block.names, block.columns, strict=True):
        if cell := column[-1].as_py():
            if _TOTAL.fullmatch(cell) and pc.equal(column, cell).true_count == 1:
                raise InvalidInput(
                    f"Row {block.rows[-1]} has {cell!r} in column {name!r}, so it looks like a "
                    "summary of the rows above. Delete it or, if it is a patient, move it up.",
                    fields=[name],
                )
            return


def _frame(blocks: Sequence[Block]) -> pd.DataFrame:
    chunks = zip(*(block.columns for block in blocks), strict=True)
    columns = dict(zip(blocks[0].names, map(_pandas_array, chunks), strict=True))
    index = pd.Index(np.concatenate([block.rows for block in blocks]), copy=False)
    return pd.DataFrame(columns, index=index, copy=False)


def _pandas_array(chunks: Sequence[pa.Array]) -> Any:
    column = pa.chunked_array(chunks, chunks[0].type)
    if column.type == TEXT:
        return pd.arrays.ArrowStringArray(column, dtype=_PANDAS_TEXT)  # type: ignore[call-arg]
    return column.to_pandas().array

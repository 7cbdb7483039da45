"""CSV, TSV and other delimited text.

Arrow parses each well-formed chunk of a few megabytes. Any other goes through the `csv` module,
which is lenient and can say which cell is invalid.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from priora.errors import InvalidInput
from priora.tables.blocks import TEXT, Block, Row, blocks_of
from priora.tables.decoding import UNDECODED, lines, open_text, undecodable
from priora.tables.header import HEAD_ROWS, SheetLayout, find_layout
from priora.tables.options import TableLimits, TableOptions

CHUNK_CHARACTERS = 1 << 22
"""For every 250 columns, since each has a fixed cost per chunk; up to 8 times, to bound memory."""

_DELIMITERS = "\t;|,"
_ONE_CELL = re.compile(r"[^\t;|,]+|-?\d+,\d+")


def read_delimited(file: IO[bytes], options: TableOptions, limits: TableLimits) -> Iterator[Block]:
    with open_text(file, options.encoding) as text:
        delimiter, layout = _sniff(_head(text, options), options, limits)
        text.seek(0)
        start = 1 + len(list(islice(_rows(lines(text), delimiter), layout.header_row)))
        size = CHUNK_CHARACTERS * min(1 + len(layout.names) // 250, 8)
        while chunk := text.read(size) + next(lines(text), ""):
            if regular := _parse_regular(chunk, delimiter, layout, start):
                blocks: Iterable[Block] = [regular]
            else:
                rows = _rows_of_chunk(chunk, text, delimiter, start)
                blocks = blocks_of(layout.names, _padded(rows, layout, options.encoding))
            for block in blocks:
                start += len(block.rows)
                yield layout.drop_unnamed(block)


def _sniff(
    head: Sequence[str], options: TableOptions, limits: TableLimits
) -> tuple[str, SheetLayout]:
    titles = max((options.header_row or 0) - 1, 0)
    delimiter = options.delimiter or _find_delimiter(head[titles:])
    rows = []
    for row in _rows(head, delimiter, whole=False):
        limits.check(columns=len(row.cells))
        _refuse_undecoded(row, (), options.encoding)
        rows.append(row)
    return delimiter, find_layout(rows, options)


def _head(text: IO[str], options: TableOptions) -> list[str]:
    """The first lines: enough to judge a layout by, or fewer if they are very long."""
    head: list[str] = []
    wanted, size = (options.header_row or 0) + HEAD_ROWS, 0
    for line in lines(text):
        head.append(line if head else line.removeprefix("\ufeff"))
        wanted -= not line.isspace()
        size += max(len(line), 100)  # so that endless blank lines also stop it
        if not wanted or size > CHUNK_CHARACTERS:
            break
    if head and ("\0" in head[0] or UNDECODED.match(head[0])):
        raise undecodable("Row 1, column 1,", options.encoding)
    return head


def _find_delimiter(head: Sequence[str]) -> str:
    """The mark that splits the most rows alike and, among equals, leaves the most whole cells."""
    sample = "".join(head)
    marks = [mark for mark in _DELIMITERS if mark in sample]
    if len(marks) == 1 and marks[0] in head[0]:
        return marks[0]

    def fit(mark: str) -> tuple[int, int]:
        try:
            rows = [row.cells for row in _rows(head, mark, whole=False)]
        except InvalidInput:
            return 0, 0
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        # The last few rows are data, whatever titles come first.
        whole = sum(bool(_ONE_CELL.fullmatch(cell.strip())) for row in rows[-5:] for cell in row)
        return max(widths.values(), default=0), whole

    if marks:
        return max(marks, key=fit)
    # One column of phrases splits at spaces too, but not alike in every row.
    return " " if fit(" ")[0] == sum(not line.isspace() for line in head) else ","


def _parse_regular(chunk: str, delimiter: str, layout: SheetLayout, start: int) -> Block | None:
    """A chunk as one block, if all its rows have the right length and its quotes are in order."""
    keys = list(map(str, range(len(layout.names))))
    try:
        data = chunk.encode()
        quoted = b'"' in data
        if delimiter == " " or (quoted and not _quotes_enclose_cells(data, delimiter)):
            return None
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(keys, TEXT)),
        )
    except UnicodeEncodeError, pa.ArrowInvalid:
        return None
    columns = table.combine_chunks().to_batches()[0].columns
    return Block(layout.names, columns, np.arange(start, start + len(table)))


def _quotes_enclose_cells(data: bytes, delimiter: str) -> bool:
    """Whether each quote opens a cell, closes one or is doubled. Arrow does not check this."""
    padded = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    quotes = np.flatnonzero(padded == ord('"'))
    is_edge = np.zeros(256, dtype=bool)
    is_edge[list(f'{delimiter}"\r\n'.encode())] = True
    outside = padded[quotes[::2] - 1], padded[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and all(is_edge[side].all() for side in outside)


def _rows_of_chunk(chunk: str, text: IO[str], delimiter: str, start: int) -> Iterator[Row]:
    """If the chunk ends inside a quoted cell, the rest of that row comes from `text`."""
    source = io.StringIO(chunk, newline="")
    for row in _rows(chain(source, lines(text)), delimiter, start):
        yield row
        if source.tell() == len(chunk):
            return


def _padded(rows: Iterable[Row], layout: SheetLayout, encoding: str | None) -> Iterator[Row]:
    """Rows at the layout's width. Only blank rows and empty, nameless columns may fall short."""
    width = len(layout.names)
    named = max(position for position, name in enumerate(layout.names, start=1) if name)
    for row in rows:
        _refuse_undecoded(row, layout.names, encoding)
        if not named <= len(row.cells) <= width and any(map(str.strip, row.cells)):
            raise _ragged(row, layout.names[:named])
        yield Row(row.number, [*row.cells[:width], *[""] * (width - len(row.cells))])


def _rows(
    source: Iterable[str], delimiter: str, start: int = 1, *, whole: bool = True
) -> Iterator[Row]:
    """The rows in some lines. Unless the lines are `whole`, they may stop inside a row."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in source:
            taken.append(line.strip(" \r\n") + "\n" if delimiter == " " else line)
            yield taken[-1] if delimiter == "\t" else taken[-1].replace('\t"', ' "')

    number = start
    try:
        for cells in csv.reader(recorded(), delimiter=delimiter, skipinitialspace=True):
            # A stray quote makes one cell of the lines after it, so such a row is parsed strictly.
            if whole and (len(taken) > 1 or "".join(cells[-1:]).endswith(("\r", "\n"))):
                next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
            taken.clear()
            yield Row(number, cells)
            number += 1
    except csv.Error:
        # Cut short of the csv module's limit on a field, 131,072 characters.
        column = len(next(csv.reader([taken[0][:100_000]], delimiter=delimiter)))
        raise InvalidInput(
            f'Row {number}, column {column}, opens a quote (") that is not closed, or has over '
            f'{csv.field_size_limit():,} characters. Close it; inside it, write a quote as "".'
        ) from None


def _ragged(row: Row, names: Sequence[str]) -> InvalidInput:
    found = f"Row {row.number} has {len(row.cells)} cell(s), but there are {len(names)} columns"
    if len(row.cells) < len(names):
        lacking = next(filter(None, names[len(row.cells) :]))
        return InvalidInput(
            f"{found}: it ends before {lacking!r}. Add the cells that it lacks, empty if unknown, "
            "or delete the row if it is a note.",
            fields=[lacking],
        )
    return InvalidInput(
        f"{found}: it goes on after {names[-1]!r}. Put quotes around a cell that holds the "
        "delimiter, or give every column a name.",
        fields=[names[-1]],
    )


def _refuse_undecoded(row: Row, names: Sequence[str], encoding: str | None) -> None:
    if "".join(row.cells).isascii():
        return
    for position, cell in enumerate(row.cells):
        if UNDECODED.search(cell):
            column = repr(names[position]) if position < len(names) else position + 1
            raise undecodable(f"Row {row.number}, column {column},", encoding)

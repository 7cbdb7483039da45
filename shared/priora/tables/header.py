"""Where a sheet's header is, and what its columns are called.

The layout is inferred from the first rows of a delimited file or a workbook. If they are ambiguous
the user is asked, since a wrong guess would lose a patient or invent one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from priora.errors import InvalidInput
from priora.tables.blocks import Block, Row
from priora.tables.options import TableOptions
from priora.text.spelling import UNKNOWN, text

HEAD_ROWS = 50
"""Non-blank rows read after any `header_row`: enough to pass titles and see states recur."""

_NUMERIC_CELL = re.compile(r"[-+<>=≤≥ ]*[.,]?\d[-+\d.,/: eET]*")
"""A number, a bound or a date, which a column's name rarely is."""


@dataclass(frozen=True)
class SheetLayout:
    """The rows after `header_row` are data, each with a cell for every one of `names`.

    A name is empty where a column has neither a name nor, in the first rows, a value.
    """

    header_row: int
    names: Sequence[str]

    def drop_unnamed(self, block: Block) -> Block:
        """A block of all the columns, without the empty ones."""
        if all(self.names):
            return block
        for position, (name, column) in enumerate(zip(self.names, block.columns, strict=True), 1):
            if name:
                continue
            filled = pc.not_equal(pc.utf8_trim_whitespace(column), "")
            if (row := pc.index(filled, True).as_py()) >= 0:
                raise InvalidInput(
                    f"Row {block.rows[row]} has a value in column {position}, which has no name. "
                    "Name the column, or clear the cell."
                )
        columns = [column for name, column in zip(self.names, block.columns, strict=True) if name]
        return Block([name for name in self.names if name], columns, block.rows)


def find_layout(head: Iterable[Row], options: TableOptions) -> SheetLayout:
    """The layout that a sheet's first rows show, or that the options state."""
    stripped = (Row(number, list(map(str.strip, cells))) for number, cells in head)
    rows = [row for row in stripped if any(row.cells)]
    if not rows:
        raise InvalidInput("The file is empty. Export the table again.")
    header = _find_header(rows, options)
    header_row = header.number if header else 0
    body = [row for row in rows if row.number > header_row]
    if options.columns and (header is None or options.header_row):
        margin = min(map(_margin, body), default=0)
        spare = max(map(_extent, body), default=0) - len(options.columns)
        names = [""] * min(margin, spare) + list(options.columns)
    elif header:
        names = [text(cell) for cell in header.cells[: _extent(header)]]
    else:
        margin, extent = min(map(_margin, body)), max(map(_extent, _of_modal_length(body)))
        names = [""] * margin + [f"column_{count + 1}" for count in range(extent - margin)]

    # Rows may run past the last name if the header does too, or if they all end in empty cells.
    usual = _of_modal_length(body)
    width = len(usual[0].cells) if usual else 0
    padded = header is not None and len(header.cells) >= width and not options.columns
    if padded or (usual and all(_extent(row) <= len(names) for row in usual)):
        names += [""] * (width - len(names))
    for position, name in enumerate(names):
        if not name and any(any(row.cells[position : position + 1]) for row in body):
            names[position] = unnamed(position)
    refuse_repeats(names, f"Row {header_row}" if header else "`columns`")
    return SheetLayout(header_row, names)


def unnamed(position: int) -> str:
    """What pandas calls a column that has no name."""
    return f"Unnamed: {position}"


def refuse_repeats(names: Sequence[str], place: str) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, start=1):
        if name and first.setdefault(name, position) != position:
            raise InvalidInput(
                f"{place} gives columns {first[name]} and {position} the same name, {name!r}. "
                "Rename one of them.",
                fields=[name],
            )


def _find_header(rows: Sequence[Row], options: TableOptions) -> Row | None:
    if options.header_row is not None:
        stated = next((row for row in rows if row.number == options.header_row), None)
        if options.header_row and stated is None:
            raise InvalidInput(
                f"Row {options.header_row} is empty, so it cannot be the `header_row`.",
                fields=["header_row"],
            )
        return stated

    start = _first_full_row(rows)
    first, body = rows[start], rows[start + 1 :]
    if options.columns:
        if {text(cell) for cell in first.cells if cell} <= set(options.columns):
            return first
        if _heads_numbers(first, body):
            raise _ambiguous(
                f"Row {first.number} looks like a header, yet `columns` is given. Leave `columns` "
                f"out, or set `header_row` to {first.number} to replace the names in that row."
            )
        return None

    verdict = _is_header(first, body)
    if verdict is None or (not verdict and start):
        above = f", and row {rows[start - 1].number} has too few cells to be one" if start else ""
        raise _ambiguous(
            f"Row {first.number} is not clearly a header{above}. Set `header_row` to the row that "
            "names every column or, if there is none, to 0 and give the names as `columns`."
        )
    if verdict and body and _heads_numbers(body[0], body[1:], at_least=2):
        raise _ambiguous(
            f"Rows {first.number} and {body[0].number} both look like a header, as with units or "
            "group names. Delete one, or set `header_row` to the last row above the data."
        )
    return first if verdict else None


def _first_full_row(rows: Sequence[Row]) -> int:
    """The position of the first row that is no title: it spans the table and is mostly filled."""
    usual = _of_modal_length(rows)
    fullest, extent = max(map(_filled, usual)), max(map(_extent, usual))
    return next(
        position
        for position, row in enumerate(rows)
        if len(row.cells) >= extent and 2 * _filled(row) > fullest
    )


def _is_header(row: Row, body: Sequence[Row]) -> bool | None:
    """Whether a row is unlike those below it, by a vote of its cells; None if they disagree."""
    columns = list(_with_columns(row, body))
    if not any(_data_evidence(cell, below) for cell, below in columns):
        return True
    votes = Counter(_vote(cell, below) for cell, below in columns)
    as_data = votes["numeric"] + votes["recurs"]
    as_names = votes["heads numbers"] + votes["heads states"]
    if as_names > as_data and votes["heads numbers"] >= votes["numeric"]:
        return True
    # A row like 0, 1, 2 may be pandas' default names. It takes three cells to tell.
    start = int(row.cells[0] == "1")
    counting = [str(start + position) for position in range(max(len(row.cells), 3))]
    return None if as_names or row.cells == counting else False


def _data_evidence(cell: str, below: Sequence[str]) -> str | None:
    """How a cell resembles the cells below it, if it does. `Na` may well be a name."""
    if _NUMERIC_CELL.fullmatch(cell):
        return "numeric"
    return "recurs" if cell == "?" or (cell in below and cell.casefold() not in UNKNOWN) else None


def _vote(cell: str, below: Sequence[str]) -> str | None:
    if (vote := _data_evidence(cell, below)) or cell.casefold() in UNKNOWN:
        return vote
    # A dozen cells show whether a column is numeric.
    known = [value for value in below[:12] if value.casefold() not in UNKNOWN]
    if known and all(map(_NUMERIC_CELL.fullmatch, known)):
        return "heads numbers"
    return "heads states" if 0 < 2 * len(set(below)) <= len(below) else None


def _heads_numbers(row: Row, body: Sequence[Row], at_least: int = 1) -> bool:
    """Whether a row has no number of its own, and has words where the rows below have numbers."""
    if any(map(_NUMERIC_CELL.fullmatch, row.cells)):
        return False
    votes = Counter(_vote(cell, below) for cell, below in _with_columns(row, body))
    return votes["heads numbers"] >= max(at_least, votes["recurs"])


def _with_columns(row: Row, body: Sequence[Row]) -> Iterable[tuple[str, Sequence[str]]]:
    columns = list(zip(*(other.cells for other in _of_modal_length(body)), strict=True))
    return zip(row.cells, columns or [()] * len(row.cells), strict=False)


def _of_modal_length(rows: Sequence[Row]) -> list[Row]:
    """The rows of the commonest length. Titles come first, so a tie goes to the later rows."""
    lengths = Counter(len(row.cells) for row in reversed(rows))
    commonest = max(lengths, key=lengths.__getitem__, default=0)
    return [row for row in rows if len(row.cells) == commonest]


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _margin(row: Row) -> int:
    """How many empty cells a row that is not blank starts with."""
    return next(position for position, cell in enumerate(row.cells) if cell)


def _extent(row: Row) -> int:
    """The length of a row that is not blank, without its trailing empty cells."""
    end = len(row.cells)
    while not row.cells[end - 1]:
        end -= 1
    return end


def _ambiguous(message: str) -> InvalidInput:
    return InvalidInput(message, fields=["header_row"])

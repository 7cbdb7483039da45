"""Excel workbooks, read by calamine."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from priora.errors import InvalidInput, TooLarge, suggestion
from priora.tables.blocks import Block, Row, blocks_of, cell_text
from priora.tables.header import HEAD_ROWS, find_layout
from priora.tables.options import TableLimits, TableOptions
from priora.text.phrases import listed

_CELL_BYTES = 32
"""Calamine holds this much for every cell up to a sheet's last row and column, even if empty."""

_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]*)(\d+)["'][^<>]*(?<!/)>""")
"""The address of a cell, or of a row, that has content."""

_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(file: IO[bytes], options: TableOptions, limits: TableLimits) -> Iterator[Block]:
    try:
        if zipfile.is_zipfile(file):
            _check_archive(file, limits)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, options.sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _unreadable() from error
    limits.check(columns=sheet.width)
    rows = _rows(sheet, options.decimal or ".")
    head = list(islice(rows, (options.header_row or 0) + HEAD_ROWS))
    layout = find_layout(head, options)
    if len(layout.names) != len(head[0].cells):
        raise InvalidInput(
            "`columns` does not have one name for each of the sheet's columns. Name them all.",
            fields=["columns"],
        )
    body = (row for row in chain(head, rows) if row.number > layout.header_row)
    return map(layout.drop_unnamed, blocks_of(layout.names, body))


def _check_archive(file: IO[bytes], limits: TableLimits) -> None:
    """Refuse what calamine would run out of memory on, or would read as empty cells."""
    with zipfile.ZipFile(file) as archive:
        limits.check(unpacked_bytes=sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise _unreadable()
        for part in archive.infolist():
            # Reading a part to its end also proves that the size it claims is true.
            with archive.open(part) as xml:
                _check_part(xml, limits)


def _check_part(xml: IO[bytes], limits: TableLimits) -> None:
    height, width, overlap = 0, 0, b""
    # Chunks overlap by more than a cell's XML, and overlong addresses are truncated.
    while chunk := xml.read(1 << 20):
        chunk, overlap = overlap + chunk, chunk[-1000:]
        if cells := _FILLED_CELL.findall(chunk):
            letters, digits = map(set, zip(*cells, strict=True))
            height = max(height, *(int(number[:12]) for number in digits))
            width = max(width, *map(_column_number, letters))
        # Some programs give cells no address.
        width = max(width, *(row.count(b"</c>") for row in chunk.split(b"</row>")))
        if height * width * _CELL_BYTES > limits.unpacked_bytes:
            raise TooLarge(
                f"A sheet reaches to row {height:,} and column {width:,}, which is more than "
                f"{limits.unpacked_bytes:,} bytes when unpacked. Delete any stray cell far from "
                "the table, or save the sheet as CSV."
            )
        if b"</f>" in chunk and (formula := _UNCALCULATED.search(chunk)):
            raise InvalidInput(
                f"Cell {formula[1].decode()} has a formula that was never calculated. "
                "Open the workbook in a spreadsheet program and save it."
            )


def _column_number(letters: bytes) -> int:
    digits = reversed(letters[:8].upper())
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(digits))


def _choose_sheet(workbook: CalamineWorkbook, stated: str | None) -> CalamineSheet:
    """The stated sheet, or else the only visible one that could be a table."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if stated is not None:
        names = {sheet.name.strip(): sheet.name for sheet in sheets}
        if stated not in names:
            raise InvalidInput(
                f"The workbook has no sheet {stated!r}.{suggestion(stated, names)} "
                f"It has: {listed(names, 30)}.",
                fields=["sheet"],
            )
        return workbook.get_sheet_by_name(names[stated], load_merged_cells=True)

    chosen = None
    for name in (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        if chosen is None or (sheet.height and not _is_grid(chosen)):
            chosen = sheet
        elif _is_grid(sheet):
            raise InvalidInput(
                f"The sheets {chosen.name!r} and {name!r} both hold a table. Name one as `sheet`.",
                fields=["sheet"],
            )
    if chosen is None:
        raise InvalidInput(
            "The workbook has no visible sheet. Name one as `sheet`.", fields=["sheet"]
        )
    return chosen


def _is_grid(sheet: CalamineSheet) -> bool:
    return min(sheet.height, sheet.width) > 1


def _rows(sheet: CalamineSheet, decimal: str) -> Iterator[Row]:
    """The rows that are not blank, from column A. A cell merged downwards fills its rows."""
    if sheet.start is None:
        return

    def as_text(value: object) -> str:
        if isinstance(value, float):
            # Excel shows 15 digits, and what lies beyond them is the noise of its arithmetic.
            return f"{value:.15g}".replace(".", decimal) if value % 1 else cell_text(value)
        return value.value if isinstance(value, CellError) else cell_text(value)

    starting: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        starting.setdefault(top, []).append((left, bottom))
    merged: list[tuple[int, int, str]] = []
    margin = [""] * sheet.start[1]
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        cells = [*margin, *map(as_text, values)]
        if any(cells):
            merged = [(left, bottom, cell) for left, bottom, cell in merged if bottom >= index]
            for left, _, cell in merged:
                cells[left] = cell
            merged += [
                (left, bottom, cells[left])
                for left, bottom in starting.get(index, ())
                if left < len(cells)
            ]
            yield Row(index + 1, cells)


def _unreadable() -> InvalidInput:
    return InvalidInput(
        "The file is not an Excel workbook, is damaged, or has a password. "
        "Save it again as .xlsx or CSV."
    )

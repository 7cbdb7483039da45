"""Streams a table through a model, and writes its original cells beside the predictions."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd
from rich.progress import Progress

from priora.cli import terminal as t
from priora.cli.table_options import TableFlags
from priora.client.dataframes import match_columns
from priora.errors import Conflict
from priora.study.schemas import load
from priora.study.table import TableOptionsSchema
from priora.tables import TableLimits, read_chunks

_CHUNK_ROWS = 10_000  # bounds the memory that the replies take
_NUMBER = r"\s*[-+]?[\d.,]*([eE][-+]?\d+)?\s*"
_FORMULA = re.compile(rf"(?=\s*[=+\-@\t\r＝＋－＠])(?!{_NUMBER}\Z)")  # noqa: RUF001


def predict_table(
    model: str,
    data: Path,
    flags: TableFlags,
    output: Path | None,
    options: dict[str, Any],
    as_json: bool,
) -> int:
    """Returns how many rows were refused."""
    if output and output.exists() and output.samefile(data):
        raise Conflict("The answers cannot overwrite the table that they are read from.")
    client, rows, columns = t.connect(), 0, list[str]()
    for chunk in _chunks(data, flags):  # finds faults before anything is stored
        rows, columns = rows + len(chunk), list(chunk.columns)
    schema = client.schema(model)
    _show_column_notices(columns, schema)
    refused, stderr = 0, t.console(stderr=True)
    quiet = not stderr.is_terminal or (output is None and sys.stdout.isatty())
    bar = Progress(console=stderr, transient=True, disable=quiet, redirect_stdout=False)
    task = bar.add_task(schema["title"], total=rows)
    file = output.open("w", encoding="utf-8", newline="") if output else nullcontext(sys.stdout)
    with file as out, bar:
        pairs = zip(_chunks(data, flags), _chunks(data, flags, verbatim=True), strict=True)
        for number, (clean, original) in enumerate(pairs):
            predictions = client.predict(schema["title"], clean, **options)
            table = _side_by_side(original, predictions)
            if as_json:
                table.to_json(out, orient="records", lines=True, double_precision=15)
            else:
                _write_csv(table, out, header=not number)
            refused += predictions["error"].count()
            bar.advance(task, len(table))
    rest = f" {refused:,} refused: see the column `error`." if refused else ""
    t.notify(f"{schema['title']} answered {rows - refused:,} of {rows:,} rows.{rest}")
    return refused


def _chunks(data: Path, flags: TableFlags, verbatim: bool = False) -> Iterator[pd.DataFrame]:
    with data.open("rb") as file:
        reading = load(TableOptionsSchema(), flags), TableLimits(rows=sys.maxsize)
        for chunk in read_chunks(file, data.name, *reading, verbatim=verbatim):
            for start in range(0, len(chunk), _CHUNK_ROWS):
                yield chunk.iloc[start : start + _CHUNK_ROWS]


def _show_column_notices(columns: list[str], schema: dict[str, Any]) -> None:
    matched, fields = match_columns(columns, schema), schema["properties"]
    if extra := [name for name in columns if name not in matched and name not in fields]:
        t.notify(f"Copied, but not fields of the model: {', '.join(extra)}.")
    findings = [name for name, field in fields.items() if "x-unused" not in field]
    present = set(matched.values())
    if absent := [name for name in findings if name not in present]:
        t.notify(f"Not in the table, so unknown in every row: {', '.join(absent)}.")


def _side_by_side(original: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """On a clash of names, the added column gets a prefix."""

    def free(name: str) -> str:
        return free(f"priora_{name}") if name in original.columns else name

    return pd.concat([original, predictions.rename(columns=free)], axis=1)


def _write_csv(table: pd.DataFrame, out: IO[str], header: bool) -> None:
    """Guards against CSV injection: text that a spreadsheet would run gets an apostrophe."""
    rows = [list(table.columns)] * header + table.to_numpy(object, na_value="").tolist()
    distinct = set().union(*rows)
    escaped = {cell: f"'{cell}" for cell in distinct if type(cell) is str and _FORMULA.match(cell)}
    if escaped:
        rows = [list(map(escaped.get, row, row, strict=True)) for row in rows]
    csv.writer(out, lineterminator="\n").writerows(rows)

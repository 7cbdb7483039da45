"""Streams a table of any length through a model, to CSV that keeps the user's own cells."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
from rich.progress import Progress

from priora.cli import terminal as t
from priora.client.frames import match_columns
from priora.errors import Conflict
from priora.study.sections import load
from priora.study.table import TableOptionsSchema
from priora.tables import TableLimits, read_chunks

_ROWS_AT_ONCE = 10_000
_NUMBER = r"\s*[-+]?[\d.,]*([eE][-+]?\d+)?\s*"
_FORMULA = re.compile(rf"(?=\s*[=+\-@\t\r＝＋－＠])(?!{_NUMBER}\Z)")  # noqa: RUF001


def answer_table(
    model: str,
    data: Path,
    options: dict[str, Any],
    output: Path | None,
    asked: dict[str, Any],
    as_json: bool,
) -> int:
    """Returns how many rows were refused. Each of them has its reason in the column `error`."""
    if output and output.exists() and output.samefile(data):
        raise Conflict("The answers cannot overwrite the table that they are read from.")
    client, rows, columns = t.connect(), 0, list[str]()
    for chunk in _chunks(data, options):  # a fault in the file shows before anything is stored
        rows, columns = rows + len(chunk), list(chunk.columns)
    schema = client.schema(model)
    _remark_on_columns(columns, schema)
    refused, screen = 0, t.console(stderr=True)
    quiet = not screen.is_terminal or (output is None and sys.stdout.isatty())
    bar = Progress(console=screen, transient=True, disable=quiet, redirect_stdout=False)
    task = bar.add_task(schema["title"], total=rows)
    with bar, _opened(output) as out:
        pairs = zip(_chunks(data, options), _chunks(data, options, verbatim=True), strict=True)
        for number, (clean, own) in enumerate(pairs):
            answers = client.predict(schema["title"], clean, **asked)
            table = _side_by_side(own, answers)
            if as_json:
                table.to_json(out, orient="records", lines=True, double_precision=15)
            else:
                _write_csv(table, out, header=not number)
            refused += answers["error"].count()
            bar.advance(task, len(table))
    rest = f" {refused:,} refused: see the column `error`." if refused else ""
    t.remark(f"{schema['title']} answered {rows - refused:,} of {rows:,} rows.{rest}")
    return refused


def _chunks(data: Path, options: dict[str, Any], verbatim: bool = False) -> Iterator[pd.DataFrame]:
    limits = TableLimits(rows=sys.maxsize)
    with data.open("rb") as file:
        for chunk in read_chunks(
            file, data.name, load(TableOptionsSchema(), options), limits, verbatim=verbatim
        ):
            for start in range(0, len(chunk), _ROWS_AT_ONCE):
                yield chunk.iloc[start : start + _ROWS_AT_ONCE]


def _remark_on_columns(columns: list[str], schema: dict[str, Any]) -> None:
    matched, fields = match_columns(columns, schema), schema["properties"]
    if carried := [name for name in columns if name not in matched and name not in fields]:
        t.remark(f"Copied, but not fields of the model: {', '.join(carried)}.")
    findings = [name for name, facts in fields.items() if "x-unused" not in facts]
    present = set(matched.values())
    if absent := [name for name in findings if name not in present]:
        t.remark(f"Not in the table, so unknown in every row: {', '.join(absent)}.")


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[str]]:
    if output is None:
        yield sys.stdout
    else:
        with output.open("w", encoding="utf-8", newline="") as file:
            yield file


def _side_by_side(own: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The user's columns keep their names, so an answer's column gives way to one of the same."""

    def free(name: str) -> str:
        return free(f"priora_{name}") if name in own.columns else name

    return pd.concat([own, answers.rename(columns=free)], axis=1)


def _write_csv(table: pd.DataFrame, out: IO[str], header: bool) -> None:
    """An apostrophe goes before any text that a spreadsheet would run as a formula."""
    rows = [list(table.columns)] * header + table.to_numpy(object, na_value="").tolist()
    distinct = set().union(*rows)
    defused = {cell: f"'{cell}" for cell in distinct if type(cell) is str and _FORMULA.match(cell)}
    if defused:
        rows = [list(map(defused.get, row, row, strict=True)) for row in rows]
    csv.writer(out, lineterminator="\n").writerows(rows)

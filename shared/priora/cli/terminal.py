"""Options and output shared by the commands.

Results go to standard output and all else to standard error. Control characters are replaced, so
that users' text cannot inject escape sequences.
"""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from priora.errors import Conflict

if TYPE_CHECKING:
    from rich.console import Console

    from priora.client import Client

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Ref = Annotated[str, typer.Argument(metavar="MODEL", help="als, als@candidate or als@3.")]
ModelFilter = Annotated[str | None, typer.Option(help="Only this model's.")]
Html = Annotated[Path | None, typer.Option(help="Save the whole report as a page.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to list.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite the file if it exists.")]

_BAR_WIDTH = 24  # characters, so that a row fits in 80 columns
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def connect() -> Client:
    from priora.client import Client

    return Client(retries=3)  # gives up within two seconds, since a person is waiting


def connect_for(ref: str) -> Client:
    """Also prints the version's upgrade notice, if it has one."""
    client = connect()
    show_upgrades([client.version(ref)])
    return client


def show_upgrades(versions: Iterable[Mapping[str, Any]]) -> None:
    for each in versions:
        if notice := each.get("upgrade"):
            notify(f"Note: {notice}")


def output_path(path: Path, force: bool) -> Path:
    if path.exists() and not force:
        raise Conflict(f"{path} exists. Name another file, or overwrite it with --force.")
    return path


def echo(text: str = "") -> None:
    print(_sanitise(text), flush=True)


def notify(text: str) -> None:
    print(_sanitise(text), file=sys.stderr, flush=True)


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def show(document: object, as_json: bool, sentence: str) -> None:
    if as_json:
        show_json(document)
    else:
        echo(sentence)


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    output = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not output.is_terminal:  # never wrap ids and names in a pipe
        output.width = 10_000
    return output


def follow(client: Client, job: dict[str, Any]) -> dict[str, Any]:
    """Waits for a job to succeed, with a progress bar. Ctrl-C leaves the job running."""
    from rich import progress

    stderr = console(stderr=True)
    parts = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    bar = progress.Progress(
        "{task.description}", *parts, console=stderr, transient=True, disable=not stderr.is_terminal
    )
    task = bar.add_task("", total=1)

    def watch(now: dict[str, Any]) -> None:
        bar.update(task, completed=now["progress"], description=f"{now['model']}: {now['state']}")

    try:
        with bar:
            return client.wait(job, watch)
    except KeyboardInterrupt:
        notify(f"The job goes on. To stop it: priora jobs cancel {job['id']}")
        raise


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(_sanitise(title), overflow="fold") for title in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(_sanitise(_cell(value)) for value in row))
    console().print(table)


def show_items(items: Iterable[Mapping[str, Any]], keys: str, as_json: bool, empty: str) -> None:
    """Shows JSON, or a table of the space-separated `keys`."""
    listed = list(items)
    if as_json:
        show_json(listed)
    elif listed:
        header = [
            key[0].upper() + key[1:].removesuffix("_at").replace("_", " ") for key in keys.split()
        ]
        show_table(header, ([_field(item, key) for key in keys.split()] for item in listed))
    else:
        notify(empty)


def bar(probability: float) -> str:
    return ("█" if console().encoding.startswith("utf") else "#") * round(probability * _BAR_WIDTH)


def estimate(score: Mapping[str, float] | None) -> str:
    if not score or score.get("value") is None:
        return ""
    known = score.get("low") is not None
    return f"{score['value']:.3f}" + (f" ({score['low']:.2f}-{score['high']:.2f})" if known else "")


def _field(item: Mapping[str, Any], key: str) -> object:
    value = item.get(key)
    return value[:19].replace("T", " ") if value and key.split("_")[-1] == "at" else value


def _cell(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={inner}" for key, inner in value.items() if inner is not None)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _sanitise(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)

"""Commands that train, update and evaluate models."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from priora.cli import terminal as t
from priora.cli.models import default_model_name, name_from_file, show_gates, show_report
from priora.cli.table_options import TableFlags, with_table_flags
from priora.errors import InvalidInput

if TYPE_CHECKING:
    from priora.client import Client

commands = typer.Typer()

Promote = Annotated[bool, typer.Option("--promote", help="Promote it if it passes the gates.")]
Target = Annotated[str | None, typer.Option(help="The column that holds the diagnosis.")]
Data = Annotated[str, typer.Argument(help="A file, or the id of a dataset.")]


@commands.command()
@with_table_flags
def init(
    table: TableFlags,
    data: Path,
    target: Target = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default NAME.yaml.")
    ] = None,
    force: t.Force = False,
) -> None:
    """Write a commented study for a table, to edit and train with."""
    from priora.cli.study_template import study_template

    model = name_from_file(data) or "model"
    path = t.output_path(output or Path(f"{model}.yaml"), force)
    path.write_text(study_template(data, model, target, table), encoding="utf-8")
    command = shlex.join(["priora", "train", str(data), "--study", str(path)])
    t.echo(f"Wrote {path}. Check it, then run: {command}")


@commands.command()
@with_table_flags
def train(
    table: TableFlags,
    data: Annotated[
        Path | None, typer.Argument(help="The cohort. An experts' study needs none.")
    ] = None,
    study: Annotated[Path | None, typer.Option(help="A study in YAML.")] = None,
    target: Target = None,
    model: Annotated[str | None, typer.Option(help="By default the file's name.")] = None,
    promote: Promote = False,
    as_json: t.Json = False,
) -> None:
    """Train on a cohort, and compare the classifiers."""
    from priora.study import load_study, read_study

    if (file := data or study) is None:
        raise InvalidInput("Name a table to train on, as in: priora train cohort.csv --target ill")
    document = read_study(study) if study else {}
    document |= {key: value for key, value in {"target": target, "model": model}.items() if value}
    if "target" not in document:
        raise InvalidInput("Name the column that holds the diagnosis with --target, or in --study.")
    checked = load_study({"model": "unnamed", **document})  # fails before the upload
    if table:
        document["table"] = (document.get("table") or {}) | table
    client = t.connect()
    if "model" not in document:
        document["model"] = default_model_name(client, file, checked.target)
    _follow_and_report(client, client.train(data, document, promote), as_json)


@commands.command()
@with_table_flags
def retrain(
    table: TableFlags,
    model: t.Ref,
    data: Annotated[str | None, typer.Argument(help="A file, or the id of a dataset.")] = None,
    promote: Promote = False,
    as_json: t.Json = False,
) -> None:
    """Run a version's study again, on newer data.

    By default that is its cohort and every case with an outcome.
    """
    client = t.connect()
    job = client.retrain(model, data and _dataset(client, data, table), promote)
    _follow_and_report(client, job, as_json)


@commands.command()
@with_table_flags
def update(
    table: TableFlags, model: t.Ref, data: Data, promote: Promote = False, as_json: t.Json = False
) -> None:
    """Refine a version's tables with new rows alone."""
    client = t.connect()
    job = client.update(model, _dataset(client, data, table), promote)
    _follow_and_report(client, job, as_json)


@commands.command()
@with_table_flags
def evaluate(
    table: TableFlags,
    model: t.Ref,
    data: Data,
    html: t.Html = None,
    force: t.Force = False,
    as_json: t.Json = False,
) -> None:
    """Validate a version on another dataset."""
    client, page = t.connect_for(model), html and t.output_path(html, force)
    job = t.follow(client, client.evaluate(model, _dataset(client, data, table)))
    show_report(client, job, page, as_json)


@commands.command()
def schedule(
    model: str,
    every_hours: Annotated[float | None, typer.Option(help="Set the interval.")] = None,
    filename: Annotated[str | None, typer.Option(help="Use the newest dataset so named.")] = None,
    promote: Promote = False,
    off: Annotated[bool, typer.Option("--off", help="Remove the schedule.")] = False,
    as_json: t.Json = False,
) -> None:
    """Show or set when a model is retrained."""
    client, path = t.connect(), ("models", model, "schedule")
    if off:
        t.show(client.call("DELETE", *path), as_json, "The schedule is removed.")
        return
    if (filename or promote) and every_hours is None:
        raise InvalidInput("Give --every-hours too: a schedule is set as a whole.")
    settings = {"every_hours": every_hours, "filename": filename, "promote": promote}
    found = (
        client.call("GET", *path)
        if every_hours is None
        else client.call("PUT", *path, json=settings)
    )
    t.show_items([found], "every_hours filename promote next_at", as_json, "")


def _dataset(client: Client, data: str, table: TableFlags) -> str:
    is_id = re.fullmatch("[0-9a-f]{32}", data) and not Path(data).exists()
    return data if is_id else str(client.upload(data, **table)["id"])


def _follow_and_report(client: Client, job: dict[str, Any], as_json: bool) -> None:
    job = t.follow(client, job)
    ref, promotion = f"{job['model']}@{job['version']}", job["promotion"]
    validated = job["kind"] != "train" or job["request"]["dataset"]
    if as_json:
        t.show_json(job | {"report": client.report(ref) if validated else None})
    else:
        if validated:
            show_report(client, ref, None, as_json=False)
        t.echo(f"\nPublished {ref}." + ("" if promotion else f" To serve it: priora promote {ref}"))
        if promotion:
            show_gates(ref, promotion)
    if promotion and not promotion["promoted"]:
        raise typer.Exit(1)

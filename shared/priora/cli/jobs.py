"""Commands about jobs and datasets."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from priora.cli import terminal as t
from priora.cli.table_options import TableFlags, with_table_flags

commands = typer.Typer()
jobs = typer.Typer(help="List, follow and cancel jobs.")
datasets = typer.Typer(help="List, upload and delete datasets.")
commands.add_typer(jobs, name="jobs")
commands.add_typer(datasets, name="datasets")


@jobs.callback(invoke_without_command=True)
def list_jobs(
    context: typer.Context,
    model: t.ModelFilter = None,
    state: Annotated[str | None, typer.Option(help="Only those in this state.")] = None,
    limit: t.Limit = 20,
    as_json: t.Json = False,
) -> None:
    if context.invoked_subcommand is None:
        found = islice(t.connect().items("jobs", model=model, state=state), limit)
        t.show_items(found, "id kind model state version created_at error", as_json, "No jobs.")


@jobs.command("wait")
def wait(id: str, as_json: t.Json = False) -> None:
    """Follow a job to its end."""
    client = t.connect()
    job = t.follow(client, client.job(id))
    t.show(job, as_json, f"The job succeeded: {job['model']}@{job['version']}.")


@jobs.command()
def cancel(id: str) -> None:
    """Cancel a job."""
    t.connect().cancel(id)
    t.echo("The job is cancelled.")


@datasets.callback(invoke_without_command=True)
def list_datasets(context: typer.Context, limit: t.Limit = 20, as_json: t.Json = False) -> None:
    if context.invoked_subcommand is None:
        found = islice(t.connect().items("datasets"), limit)
        t.show_items(found, "id filename rows created_at created_by", as_json, "No datasets.")


@datasets.command()
@with_table_flags
def upload(table: TableFlags, data: Path, as_json: t.Json = False) -> None:
    """Upload a table."""
    _show_dataset(t.connect().upload(data, **table), as_json)


@datasets.command()
def cases(model: t.Ref, as_json: t.Json = False) -> None:
    """Make a dataset of a model's predictions whose outcome is known."""
    _show_dataset(t.connect().call("POST", "models", model, "cases"), as_json)


@datasets.command()
def delete(id: str) -> None:
    """Delete a dataset and its file."""
    t.connect().call("DELETE", "datasets", id)
    t.echo("The dataset is deleted.")


def _show_dataset(dataset: dict[str, Any], as_json: bool) -> None:
    shape = f"{dataset['rows']:,} rows and {len(dataset['columns']):,} columns"
    t.show(dataset, as_json, f"Dataset {dataset['id']} has {shape}.")

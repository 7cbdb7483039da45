"""Commands for operators: keys, the audit trail, and the stores themselves."""

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from priora.cli import terminal as t

if TYPE_CHECKING:
    from priora.registry import Registry

commands = typer.Typer()
keys = typer.Typer(help="List, create and revoke API keys.")
commands.add_typer(keys, name="keys")


@keys.callback(invoke_without_command=True)
def list_keys(context: typer.Context, as_json: t.Json = False) -> None:
    if context.invoked_subcommand is None:
        found = t.connect().items("keys")
        t.show_items(found, "name roles site created_at revoked_at", as_json, "")


@keys.command()
def create(
    name: str,
    role: Annotated[list[str], typer.Option(help="predict, train, monitor or admin. Repeatable.")],
    site: Annotated[str | None, typer.Option(help="The hospital that it belongs to.")] = None,
    as_json: t.Json = False,
) -> None:
    """Make a key, and print its secret this once."""
    made = t.connect().create_key(name, role, site)
    t.show(made, as_json, made["key"])


@keys.command()
def revoke(name: str, as_json: t.Json = False) -> None:
    """Revoke a key."""
    t.show(t.connect().revoke_key(name), as_json, f"{name} is revoked.")


@commands.command()
def predictions(model: t.ModelFilter = None, limit: t.Limit = 20, as_json: t.Json = False) -> None:
    """List stored predictions, the newest first."""
    found = islice(t.connect().items("predictions", model=model), limit)
    shown = "id created_at model version caller prediction outcome"
    t.show_items(found, shown, as_json, "No predictions.")


@commands.command()
def events(model: t.ModelFilter = None, limit: t.Limit = 20, as_json: t.Json = False) -> None:
    """List who changed what, the newest first."""
    found = list(islice(t.connect().items("events", model=model), limit))
    if not as_json:
        found = [event | {"detail": event["detail"] | {"gates": None}} for event in found]
    t.show_items(found, "at actor action model detail", as_json, "No events.")


@commands.command()
def backup(file: Path, as_json: t.Json = False) -> None:
    """Save the whole registry to one file, even while it is in use."""
    from priora.registry.backup import back_up

    counts = back_up(_registry(), file)
    t.show(counts, as_json, f"Saved {_contents(counts)} to {file}. It holds patients' data.")


@commands.command()
def restore(file: Path, as_json: t.Json = False) -> None:
    """Fill an empty registry from a backup of any stores."""
    from priora.registry import backup

    counts = backup.restore(_registry(), file)
    t.show(counts, as_json, f"Restored {_contents(counts)}.")


@commands.command()
def migrate() -> None:
    """Bring the database to this release's schema."""
    from priora.registry import migrations

    migrations.migrate(_registry().database)
    t.echo("The database is up to date.")


def _registry() -> Registry:
    """Direct access to the stores in the settings, bypassing the gateway."""
    from priora.registry import Registry
    from priora.runtime.settings import read_settings

    os.umask(0o077)  # the files hold patients' data
    return Registry(read_settings())


def _contents(counts: dict[str, int]) -> str:
    kinds = ("datasets", "versions", "jobs", "predictions", "keys")
    return ", ".join(f"{counts.get(kind, 0):,} {kind}" for kind in kinds)

"""Commands about published versions."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from priora.cli import terminal as t
from priora.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from priora.client import Client

commands = typer.Typer()

_SCORES = {"auc": "AUC", "accuracy": "Accuracy", "log_loss": "Log loss"}


@commands.command()
def models(
    name: Annotated[str | None, typer.Argument(help="List this model's versions.")] = None,
    as_json: t.Json = False,
) -> None:
    """List models, or one model's versions."""
    client = t.connect()
    if name is None:
        empty = "No models yet. Make one with `priora train`."
        listed = list(client.items("models"))
        t.show_items(listed, "name latest aliases created_at", as_json, empty)
        t.show_upgrades(listed)
        return
    versions = list(client.items("models", name, "versions"))
    if not as_json:
        versions = [
            each
            | {"kind": each["provenance"]["kind"], "AUC": t.estimate(each["scores"].get("auc"))}
            for each in versions
        ]
    t.show_items(versions, "version aliases kind AUC findings created_at created_by", as_json, "")
    earlier = [each for each in versions if each.get("upgrade")]
    t.show_upgrades(earlier[-1:])
    if others := ", ".join(f"{name}@{each['version']}" for each in earlier[:-1]):
        t.notify(f"The same holds for {others}.")


@commands.command()
def report(
    model: t.Ref, html: t.Html = None, force: t.Force = False, as_json: t.Json = False
) -> None:
    """Show how a version did in validation."""
    show_report(t.connect_for(model), model, html and t.output_path(html, force), as_json)


@commands.command()
def promote(
    model: Annotated[str, typer.Argument(help="als@3, or als for its newest version.")],
    override: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Promote even if a gate refuses. For admins."),
    ] = None,
    as_json: t.Json = False,
) -> None:
    """Put a version in production, if it passes the gates."""
    from priora.client import JobFailed

    client, ref = t.connect(), model if "@" in model else f"{model}@candidate"
    try:
        job = t.follow(client, client.promote(ref, override))
    except JobFailed as failure:
        if not (job := failure.job)["promotion"]:
            raise
    if as_json:
        t.show_json(job)
    else:
        show_gates(f"{job['model']}@{job['request']['version']}", job["promotion"])
    raise typer.Exit(0 if job["promotion"]["promoted"] else 1)


@commands.command()
def rollback(model: str, as_json: t.Json = False) -> None:
    """Put the version before back in production."""
    moved = t.connect().rollback(model)
    t.show(moved, as_json, f"{model}@{moved['version']} is in production again.")


@commands.command()
def alias(
    model: str,
    name: Annotated[str, typer.Argument(metavar="ALIAS", help="Such as shadow.")],
    version: Annotated[int | None, typer.Argument()] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the alias.")] = False,
    as_json: t.Json = False,
) -> None:
    """Point an alias at a version."""
    if remove == (version is not None):
        raise InvalidInput("Give either a version or --remove.")
    if version is None:
        gone = t.connect().call("DELETE", "models", model, "aliases", name)
        t.show(gone, as_json, f"{model}@{name} is removed.")
    else:
        moved = t.connect().point(model, name, version)
        t.show(moved, as_json, f"{model}@{name} is version {version}.")


@commands.command("import")
def import_network(
    file: Annotated[Path, typer.Argument(help="A BIF, XMLBIF, Hugin NET or GeNIe XDSL file.")],
    target: Annotated[str, typer.Option(help="The variable to diagnose.")],
    model: Annotated[str | None, typer.Option(help="By default the file's name.")] = None,
    promote: Annotated[
        bool, typer.Option("--promote", help="Put it in production, unvalidated. For admins.")
    ] = False,
    as_json: t.Json = False,
) -> None:
    """Publish a network file as a version."""
    client = t.connect()
    made = client.import_network(model or default_model_name(client, file, target), file, target)
    ref = f"{made['model']}@{made['version']}"
    if promote:
        client.point(made["model"], "production", made["version"], f"Imported from {file.name}.")
    t.show(client.version(ref), as_json, f"Published {ref}{', in production' if promote else ''}.")


@commands.command()
def export(
    model: t.Ref,
    file: Annotated[
        Path, typer.Argument(help="Its ending gives the format: bif, xml, net or xdsl.")
    ],
    force: t.Force = False,
) -> None:
    """Save a version's network as a file."""
    from priora.serialization import format_of

    destination, format = t.output_path(file, force), format_of(file.name)
    destination.write_bytes(t.connect_for(model).export(model, format))
    t.echo(f"Wrote {file}.")


def name_from_file(file: Path) -> str:
    """An ASCII slug of at most the 63 characters that a study allows. It may be empty."""
    plain = unicodedata.normalize("NFKD", file.stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", plain).strip("-_.")[:63]


def default_model_name(client: Client, file: Path, target: str) -> str:
    """Refuses the name of a model with another target, since unrelated files can share a name."""
    if not (name := name_from_file(file)):
        raise InvalidInput("The file's name will not do for a model. Give one with --model.")
    with suppress(NotFound):
        if (taken := client.version(f"{name}@candidate")["target"]) != target:
            raise InvalidInput(
                f"The model {name!r} exists, and diagnoses {taken!r}. Name yours with --model."
            )
    return name


def show_report(client: Client, of: Any, page: Path | None, as_json: bool) -> None:
    found = client.report(of)
    if page:
        page.write_bytes(client.report_page(of))
        t.notify(f"Wrote {page}.")
    if as_json:
        t.show_json(found)
        return
    validation = found["validation"]
    how = "external validation"
    if validation["kind"] != "external":
        how = f"{validation['folds']}-fold cross-validation"
    grouped = f", grouped by {validation['group']}" if validation["group"] else ""
    t.echo(f"{found['target']}, {found['rows']['used']:,} rows: {how}{grouped}, 95% intervals.\n")
    rows = [[name, *(t.estimate(s[key]) for key in _SCORES)] for name, s in found["scores"].items()]
    base = ["base rate", "0.500", *(f"{found['base_rate'][key]:.3f}" for key in list(_SCORES)[1:])]
    t.show_table(["Classifier", *_SCORES.values()], [*rows, base])
    notes = [f"Left out {each['column']!r}: {each['reason']}" for each in found["excluded"]]
    notes += [f"Caution: {caution['message']}" for caution in found["cautions"]]
    if notes:
        t.echo("\n" + "\n".join(notes))


def show_gates(ref: str, promotion: dict[str, Any]) -> None:
    for gate in promotion["gates"]:
        t.echo(f"{'Passed' if gate['passed'] else 'REFUSED'}: {gate['detail']}")
    if promotion["promoted"]:
        t.echo(f"{ref} is in production.")
    else:
        t.echo(f"{ref} was not promoted. An admin can: priora promote {ref} --override REASON")

"""Commands for predictions and queries."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import accumulate, product
from pathlib import Path
from typing import Annotated, Any

import typer

from priora.cli import terminal as t
from priora.cli.table_options import TableFlags, with_table_flags
from priora.errors import InvalidInput
from priora.text.phrases import percent, plain

commands = typer.Typer()

Prevalence = Annotated[
    list[str] | None,
    typer.Option(metavar="[CLASS=]P", help="For the positive class, or once for each class."),
]
Site = Annotated[str | None, typer.Option(help="Use this site's stored prevalence.")]


class Extra(StrEnum):
    interval = "interval"
    explanation = "explanation"
    next_test = "next_test"


@commands.command()
@with_table_flags
def predict(
    table: TableFlags,
    model: t.Ref,
    patients: Annotated[list[str] | None, typer.Argument(metavar="[FILE | NAME=VALUE...]")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a table's answers here, as CSV.")
    ] = None,
    include: Annotated[
        list[Extra] | None, typer.Option(help="Extras. One patient gets all of them by default.")
    ] = None,
    prevalence: Prevalence = None,
    site: Site = None,
    classifier: Annotated[str | None, typer.Option(help="A baseline to answer instead.")] = None,
    subject: Annotated[
        str | None, typer.Option(help="Your name for the patient; in a table, its column.")
    ] = None,
    force: t.Force = False,
    as_json: t.Json = False,
) -> None:
    """Diagnose one patient, or every row of a table."""
    given = patients or []
    options: dict[str, Any] = {"site": site, "classifier": classifier, "subject": subject}
    options |= {"include": include, "prevalence": _prevalence(prevalence)}
    if len(given) == 1 and ("=" not in given[0] or Path(given[0]).is_file()):
        from priora.cli.table_predictions import predict_table

        destination = output and t.output_path(output, force)
        t.connect_for(model)
        refused = predict_table(model, Path(given[0]), table, destination, options, as_json)
        raise typer.Exit(1 if refused else 0)
    if output:
        raise InvalidInput("--output is for a table. For one patient, use --json.")
    if not (include or classifier):
        options["include"] = list(Extra)
    answer = t.connect_for(model).predict(model, _pairs(given), **options)
    if as_json:
        t.show_json(answer)
    else:
        show_prediction(answer)


@commands.command()
def query(
    model: t.Ref,
    evidence: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE...]")] = None,
    target: Annotated[list[str] | None, typer.Option(help="By default, every variable.")] = None,
    do: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Intervene.")] = None,
    prevalence: Prevalence = None,
    site: Site = None,
    as_json: t.Json = False,
) -> None:
    """Get the network's exact posteriors, in any direction."""
    given = _pairs(evidence or ())
    options = {"do": _pairs(do or ()), "prevalence": _prevalence(prevalence), "site": site}
    client = t.connect_for(model)
    posteriors = client.query(model, target, given, **options)
    if as_json:
        t.show_json({"posteriors": posteriors})
        return
    properties, rows = client.schema(model)["properties"], []
    for variable, posterior in posteriors.items():
        if target or variable not in given:
            knots = len(properties.get(variable, {}).get("x-knots", ()))
            states = enumerate(_states(posterior, knots, whole=bool(target)))
            rows += [("" if index else variable, *cells) for index, cells in states]
    t.show_table(["Variable", "State", "Probability", ""], rows)


@commands.command("curve")
def risk_curve(
    model: t.Ref,
    finding: str,
    record: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE...]")] = None,
    by: Annotated[str | None, typer.Option(help="Show it at a few values of this finding.")] = None,
    prevalence: Prevalence = None,
    site: Site = None,
    as_json: t.Json = False,
) -> None:
    """Show a finding's risk curve, given any other findings."""
    options = {"record": _pairs(record or ()), "prevalence": _prevalence(prevalence)}
    curve = t.connect_for(model).risk_curve(model, finding, by=by, site=site, steps=1, **options)
    if as_json:
        t.show_json(curve)
        return
    columns = {}
    for line, name in product(curve["lines"], curve["plotted"]):
        condition = f" | {by}={plain(line['given'])}" if by else ""
        columns[f"P({name}{condition})"] = line["probabilities"][name]
    with_bar = len(columns) == 1
    rows = [
        [plain(value), *("impossible" if p is None else percent(p) for p in risks)]
        + [t.bar(risks[0] or 0)] * with_bar
        for value, *risks in zip(curve["values"], *columns.values(), strict=True)
    ]
    t.show_table([finding, *columns, *[""] * with_bar], rows)
    t.echo("\nThis is what the model answers at each value, not what changing the value would do.")


@commands.command()
def fields(model: t.Ref, as_json: t.Json = False) -> None:
    """List the fields that a model takes."""
    schema = t.connect_for(model).schema(model)
    if as_json:
        t.show_json(schema)
        return
    rows = [
        (name, _values(field), field.get("x-unit"))
        for name, field in schema["properties"].items()
        if "x-unused" not in field
    ]
    t.show_table(["Field", "Values", "Unit"], rows)


@commands.command()
def outcome(prediction: str, diagnosis: str, as_json: t.Json = False) -> None:
    """Post the confirmed diagnosis of a prediction."""
    stored = t.connect().post_outcome(prediction, diagnosis)
    t.show(stored, as_json, f"The outcome is {stored['outcome']}.")


@commands.command("site")
def store_site(
    model: str,
    site: Annotated[str | None, typer.Argument()] = None,
    prevalence: Annotated[list[str] | None, typer.Argument(metavar="[[CLASS=]P...]")] = None,
    as_json: t.Json = False,
) -> None:
    """List the sites' prevalence for a model, or store one site's."""
    client = t.connect()
    if site:
        body = {"prevalence": _prevalence(prevalence)}
        client.call("PUT", "models", model, "sites", site, json=body)
    t.show_items(client.items("models", model, "sites"), "site prevalence", as_json, "No sites.")


def show_prediction(answer: dict[str, Any]) -> None:
    intervals = answer.get("interval") or {}

    def row(name: str, probability: float) -> list[str]:
        ends = [f"{percent(e['low'])} to {percent(e['high'])}" for e in [intervals.get(name)] if e]
        base = percent(answer["base_rate"][name])
        return [name, percent(probability), *ends, base, t.bar(probability)]

    ranked = sorted(answer["probabilities"].items(), key=lambda pair: -pair[1])
    header = ["Class", "Probability", *(["90% interval"] if intervals else []), "Base rate", ""]
    t.show_table(header, [row(*pair) for pair in ranked])
    t.echo()
    if decision := answer.get("decision"):
        threshold = percent(decision["threshold"])
        t.echo(f"Decision: {decision['outcome']} for {decision['class']} (threshold {threshold}).")
    if explanation := answer.get("explanation"):
        t.echo(explanation["sentence"])
    if missing := answer["missing"]:
        more = f" and {len(missing) - 10} more" if len(missing) > 10 else ""
        t.echo(f"Unknown: {', '.join(missing[:10])}{more}.")
    if tests := answer.get("next_test"):
        t.echo(f"Most telling next: {', '.join(test['field'] for test in tests[:3])}.")
    for warning in answer["warnings"]:
        t.echo(f"Warning: {warning['message']}")
    t.echo(f"Answered by {answer['model']}@{answer['version']}, and stored as {answer['id']}.")


def _prevalence(given: Sequence[str] | None) -> Any:
    """The numbers stay text, for the gateway to parse."""
    if given and len(given) == 1 and "=" not in given[0]:
        return given[0]
    return _pairs(given) if given else None


def _states(posterior: Mapping[str, float], knots: int, whole: bool) -> list[Sequence[str]]:
    """A posterior's rows. Unless `whole`, its knots become one row: the median and middle 80%."""
    rows: list[Sequence[str]] = [
        (f"near {state}" if at < knots else state, percent(p), t.bar(p))
        for at, (state, p) in enumerate(posterior.items())
    ]
    if whole or not knots:
        return rows
    states, totals = list(posterior), list(accumulate(posterior.values()))[:knots]
    low, middle, high = (states[bisect_left(totals, q * totals[-1])] for q in (0.1, 0.5, 0.9))
    return [(f"about {middle} ({low} to {high})", "", ""), *rows[knots:]]


def _pairs(given: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"Write {pair!r} as NAME=VALUE, in quotes if it has spaces.")
        if name.strip() in pairs:
            raise InvalidInput(f"{name!r} is given twice.")
        pairs[name.strip()] = value
    return pairs


def _values(field: dict[str, Any]) -> Any:
    if "enum" in field:
        return field["x-states"]
    seen = field.get("x-training-range")
    blank = f" or {field['x-blank']!r}" if "x-blank" in field else ""
    return f"a number{blank}" + ("; {:g} to {:g} in training".format(*seen) if seen else "")

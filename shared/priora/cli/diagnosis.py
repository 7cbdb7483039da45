"""Commands that ask a model."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import typer

from priora.cli import terminal as t
from priora.cli.table_options import Stated, reads_table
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
@reads_table
def predict(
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
    *,
    table: Stated,
) -> None:
    """Diagnose one patient, or every row of a table."""
    given = patients or []
    asked: dict[str, Any] = {"site": site, "classifier": classifier, "subject": subject}
    asked |= {"include": include, "prevalence": read_prevalence(prevalence)}
    if len(given) == 1 and ("=" not in given[0] or Path(given[0]).is_file()):
        from priora.cli.table_answers import answer_table

        destination = output and t.new_file(output, force)
        t.connect_about(model)
        refused = answer_table(model, Path(given[0]), table, destination, asked, as_json)
        raise typer.Exit(1 if refused else 0)
    if output:
        raise InvalidInput("--output is for a table. For one patient, use --json.")
    if not (include or classifier):
        asked["include"] = list(Extra)
    answer = t.connect_about(model).predict(model, _pairs(given), **asked)
    if as_json:
        t.show_json(answer)
    else:
        show_answer(answer)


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
    asked = {"do": _pairs(do or ()), "prevalence": read_prevalence(prevalence), "site": site}
    client = t.connect_about(model)
    posteriors = client.query(model, target, given, **asked)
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
    asked = {"record": _pairs(record or ()), "prevalence": read_prevalence(prevalence)}
    curve = t.connect_about(model).risk_curve(model, finding, by=by, site=site, steps=1, **asked)
    if as_json:
        t.show_json(curve)
        return
    columns = {
        f"P({name} | {by}={plain(line['given'])})" if by else f"P({name})": line["probabilities"][
            name
        ]
        for line in curve["lines"]
        for name in curve["plotted"]
    }
    alone = len(columns) == 1
    rows = [
        [plain(value), *("impossible" if p is None else percent(p) for p in risks)]
        + [t.bar(risks[0] or 0)] * alone
        for value, *risks in zip(curve["values"], *columns.values(), strict=True)
    ]
    t.show_table([finding, *columns, *[""] * alone], rows)
    t.say("\nThis is what the model answers at each value, not what changing the value would do.")


@commands.command()
def fields(model: t.Ref, as_json: t.Json = False) -> None:
    """List the fields that a model takes."""
    schema = t.connect_about(model).schema(model)
    if as_json:
        t.show_json(schema)
        return
    rows = [
        (name, _values(facts), facts.get("x-unit"))
        for name, facts in schema["properties"].items()
        if "x-unused" not in facts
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
        client.call(
            "PUT", "models", model, "sites", site, json={"prevalence": read_prevalence(prevalence)}
        )
    t.show_items(client.items("models", model, "sites"), "site prevalence", as_json, "No sites.")


def show_answer(answer: dict[str, Any]) -> None:
    intervals = answer.get("interval") or {}

    def row(name: str, probability: float) -> list[str]:
        ends = [f"{percent(e['low'])} to {percent(e['high'])}" for e in [intervals.get(name)] if e]
        base = percent(answer["base_rate"][name])
        return [name, percent(probability), *ends, base, t.bar(probability)]

    ranked = sorted(answer["probabilities"].items(), key=lambda pair: -pair[1])
    header = ["Class", "Probability", *(["90% interval"] if intervals else []), "Base rate", ""]
    t.show_table(header, [row(*pair) for pair in ranked])
    t.say()
    if decision := answer.get("decision"):
        threshold = percent(decision["threshold"])
        t.say(f"Decision: {decision['outcome']} for {decision['class']} (threshold {threshold}).")
    if explanation := answer.get("explanation"):
        t.say(explanation["sentence"])
    if answer["missing"]:
        more = f" and {len(answer['missing']) - 10} more" if len(answer["missing"]) > 10 else ""
        t.say(f"Unknown: {', '.join(answer['missing'][:10])}{more}.")
    if tests := answer.get("next_test"):
        t.say(f"Most telling next: {', '.join(test['field'] for test in tests[:3])}.")
    for warning in answer["warnings"]:
        t.say(f"Warning: {warning['message']}")
    t.say(f"Answered by {answer['model']}@{answer['version']}, and stored as {answer['id']}.")


def read_prevalence(given: Sequence[str] | None) -> Any:
    """The gateway reads the numbers."""
    if given and len(given) == 1 and "=" not in given[0]:
        return given[0]
    return _pairs(given) if given else None


def _states(posterior: Mapping[str, float], knots: int, whole: bool) -> list[Sequence[str]]:
    """A posterior's rows. Unless it is wanted `whole`, one row stands for all of its knots."""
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


def _values(facts: dict[str, Any]) -> Any:
    if "enum" in facts:
        return facts["x-states"]
    seen = facts.get("x-training-range")
    blank = f" or {facts['x-blank']!r}" if "x-blank" in facts else ""
    return f"a number{blank}" + ("; {:g} to {:g} in training".format(*seen) if seen else "")

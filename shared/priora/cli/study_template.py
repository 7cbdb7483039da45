"""The study file that `priora init` writes, with the table's profile as comments."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from priora.errors import InvalidInput
from priora.screening import profile
from priora.study import load_study
from priora.study.schemas import load
from priora.study.table import TableOptionsSchema
from priora.tables import read_table

_STATES_SHOWN = 8  # about a line's worth
_FOOTER = """
# network:
#   structure: auto        # or naive, tan, search, pc, fixed
# baselines: [logistic_regression, random_forest]
# selection: {method: wrapper, search: best_first, classifier: knn}
# tuning: {trials: 50}
# decision: {sensitivity: 0.95}   # needs `positive`
validation: {folds: 5, repeats: 1, seed: 0}
"""


def study_template(data: Path, model: str, target: str | None, options: dict[str, Any]) -> str:
    with data.open("rb") as file:
        frame = read_table(file, data.name, load(TableOptionsSchema(), options))
    guessed = target is None
    target = target or _likely_target(profile(frame, None))
    found = profile(frame, load_study({"model": model, "target": target}))
    columns = {column["name"]: column for column in found["columns"]}
    diagnosis = next(column for column in columns.values() if column["role"] == "target")
    group = found["group"]
    grouped = group and columns[group]["role"] == "group"
    lines = [
        f"# A study of {_yaml(data.name)}: {found['rows']:,} rows, {len(columns):,} columns.",
        f"model: {_yaml(model)}",
        f"target: {_yaml(target)}" + ("   # A GUESS: is this the diagnosis?" if guessed else ""),
        f"# positive: {_yaml(diagnosis['states'][-1])}   # the class that screening is about, of "
        + _summary(diagnosis),
        *([f"table: {_yaml(options)}"] if options else []),
        *([f"group: {_yaml(group)}   # rows that share it stay in one fold"] if grouped else []),
        *_exclusions(found),
        *(f"\n# Caution: {_one_line(caution['message'])}" for caution in found["cautions"]),
        "\n# Whatever is not stated is inferred. Inside the braces you can give:",
        "#   unit: mg/dL, range: [10, 2000], cuts: [100, 126]   for a measurement",
        "#   states: {1: positive, 2: negative}, missing: [3]   for a coded column",
        "variables:",
        *(
            f"  {_yaml(name)}: {{}}   # {_summary(column)}"
            for name, column in columns.items()
            if column["role"] == "finding"
        ),
    ]
    return "\n".join(lines) + "\n" + _FOOTER


def _likely_target(found: dict[str, Any]) -> str:
    """The last column with few enough states to be classes: tables mostly end with the label."""
    for column in reversed(found["columns"]):
        if 2 <= len(column.get("states", ())) <= 20:
            return str(column["name"])
    raise InvalidInput("No column looks like a diagnosis. Name it with --target.")


def _exclusions(found: dict[str, Any]) -> Iterator[str]:
    yield "ignore: []   # add any column that is not known yet when the diagnosis is wanted"
    if excluded := [each for each in found["excluded"] if each["column"] != found["group"]]:
        yield "\n# These are left out anyway. To use one, list it under `keep`."
        for each in excluded:
            yield f"#   {_yaml(each['column'])}: {_one_line(each['reason'])}"


def _summary(column: dict[str, Any]) -> str:
    if "states" in column:
        more = ", ..." if len(column["states"]) > _STATES_SHOWN else ""
        values = ", ".join(map(_yaml, column["states"][:_STATES_SHOWN])) + more
    else:
        values = "{:g} to {:g}".format(*column["range"])
    return values + (f"; {column['unknown']:.1%} unknown" if column["unknown"] else "")


def _yaml(value: object) -> str:
    """JSON is valid YAML, so it serves to quote anything that YAML could misread."""
    word = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w-]*", value)
    if word and str(value).casefold() not in ("true", "false", "null"):
        return str(value)
    quoted = json.dumps(value, ensure_ascii=False)
    return quoted if quoted.isprintable() else json.dumps(value)


def _one_line(text: str) -> str:
    return " ".join(text.split())

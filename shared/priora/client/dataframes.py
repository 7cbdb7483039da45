"""DataFrames to records, and predictions to DataFrames."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priora.errors import InvalidInput, suggestion
from priora.text.spelling import fold, text


def match_columns(columns: Iterable[Any], schema: Mapping[str, Any]) -> dict[Any, str]:
    """Maps a table's columns to the model's findings.

    Other columns are not sent. One whose name is close to an absent finding's is refused, since a
    typo must not pass for a missing value. The cutoff trades missed typos against false alarms.
    """
    names, fields = {column: str(column) for column in columns}, schema["properties"]
    matched = {column: name for column, name in names.items() if name in fields}
    findings = [name for name, field in fields.items() if "x-unused" not in field]
    present = set(matched.values())
    absent = {fold(name): name for name in findings if name not in present}
    for column in [column for column in names if column not in matched]:
        if fold(names[column]) in absent:
            matched[column] = absent.pop(fold(names[column]))
    for column in [column for column in names if column not in matched]:
        if hint := suggestion(names[column], absent.values(), cutoff=0.75):
            raise InvalidInput(
                f"The model has no field {names[column]!r}.{hint} Rename or remove the column.",
                fields=[names[column]],
            )
    used = {column: name for column, name in matched.items() if "x-unused" not in fields[name]}
    if not used:
        raise InvalidInput(
            f"The table has none of the model's fields: {', '.join(findings[:20])}. Name its "
            "columns as the training table did; for a file with no header, give `columns`."
        )
    return used


def records_of(
    frame: pd.DataFrame, fields: Mapping[Any, str], schema: Mapping[str, Any] | None = None
) -> list[dict[str, Any]]:
    """A record for each row. An empty cell is left out, or is its field's blank state."""
    cells = np.empty((len(frame), len(fields)), dtype=object)
    empty = np.empty(cells.shape, dtype=bool)
    for at, (column, name) in enumerate(fields.items()):
        blank = schema["properties"][name].get("x-blank") if schema else None
        positions, distinct = pd.factorize(frame[column].array)
        plain = (_json_value(value, blank) for value in distinct.tolist())
        values = np.array([*plain, blank], object)  # -1 is an empty cell
        cells[:, at], empty[:, at] = values[positions], pd.isna(values)[positions]
    names = list(fields.values())
    records = [dict(zip(names, row, strict=True)) for row in cells.tolist()]
    for row, at in zip(*(each.tolist() for each in empty.nonzero()), strict=True):
        del records[row][names[at]]
    return records


def subjects_of(frame: pd.DataFrame, column: str | None) -> list[str | None] | None:
    if column is None:
        return None
    if column not in frame.columns:
        hint = suggestion(column, map(str, frame.columns))
        raise InvalidInput(f"The table has no column {column!r}.{hint}", fields=["subject"])
    return [text(row["name"]) if row else None for row in records_of(frame, {column: "name"})]


def as_parquet(frame: pd.DataFrame) -> bytes:
    """Columns of mixed objects become text, which is how the codebook would read them."""
    if frame.columns.has_duplicates:
        raise InvalidInput(
            f"Rename one of the columns {frame.columns[frame.columns.duplicated()][0]!r}."
        )
    plain = frame.rename(columns=str)
    for name in plain.columns[plain.dtypes == object]:  # noqa: E721
        plain[name] = plain[name].map(text, na_action="ignore")
    return plain.to_parquet(index=False)


def frame_of_results(
    results: Sequence[Mapping[str, Any]], classes: Sequence[str], extras: Sequence[str]
) -> pd.DataFrame:
    """A row for each result. A refused row has only its `error`."""

    def each(key: str) -> list[Any]:
        return [result.get(key) for result in results]

    columns: dict[str, Any] = {"prediction": each("prediction")}
    for name in classes:
        columns[f"p_{name}"] = [found[name] if found else np.nan for found in each("probabilities")]
    if "interval" in extras:
        for name in classes:
            for end in ("low", "high"):
                ends = [found[name][end] if found else np.nan for found in each("interval")]
                columns[f"p_{name}_{end}"] = ends
    if any(decisions := each("decision")):
        columns["decision"] = [found and found["outcome"] for found in decisions]
    if "explanation" in extras:
        columns["explanation"] = [found and found["sentence"] for found in each("explanation")]
    if "next_test" in extras:
        columns["next_test"] = [found[0]["field"] if found else None for found in each("next_test")]
    columns["missing"] = ["; ".join(found or ()) for found in each("missing")]
    columns["warnings"] = [
        " ".join(w["message"] for w in found or ()) for found in each("warnings")
    ]
    columns["error"] = [found and found["detail"] for found in each("error")]
    columns["prediction_id"] = each("id")
    return pd.DataFrame(columns)


def _json_value(value: Any, blank: str | None) -> Any:
    """Infinity becomes text, because JSON would make it null, which means unknown."""
    if isinstance(value, str):
        return {"": blank, "nan": None}.get(text(value).casefold(), value)
    finite = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if finite else str(value)

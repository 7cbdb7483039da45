"""A summary of each of a table's columns, without training."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priora.codebook import Category, Variable
from priora.codebook.columns import infer_variable, read_column
from priora.codebook.declarations import Declaration
from priora.errors import InvalidInput
from priora.numerics.arrays import Floats
from priora.screening.cautions import Caution
from priora.screening.identifiers import IdColumn
from priora.screening.screen import screen
from priora.study import Study

_COLUMN_CAUTIONS = (
    "near_perfect",
    "uneven_recording",
    "follow_up",
    "grouped_by_finding",
    "informative_blanks",
    "relies_on_blanks",
)


def profile(frame: pd.DataFrame, study: Study | None = None) -> dict[str, Any]:
    """Each column's kind, states or range, and unknown share, ready for JSON.

    With a study, each column also has a `role`, and the profile says what training would leave
    out, group by and caution about. A study that does not fit the table is refused.
    """
    if study is None:
        columns = [_inferred(frame[name], Declaration()) for name in frame.columns]
        return {"rows": len(frame), "columns": columns}

    screening = screen(frame, study)
    codebook, declared = screening.codebook, screening.study.variables
    columns = []
    for name in frame.columns:
        if name == codebook.target.name:
            labels, _ = read_column(frame[name], codebook.target)
            columns.append(_described(codebook.target, labels) | {"role": "target"})
        elif (at := codebook.position.get(name)) is not None:
            described = _described(codebook.findings[at], screening.values[:, at])
            columns.append(described | {"role": "finding"})
        else:
            role = "group" if name == screening.group else "excluded"
            described = _inferred(frame[name], declared.get(name, Declaration()))
            columns.append(described | {"role": role, "reason": codebook.unused[name]})
    return {
        "rows": len(frame),
        "columns": columns,
        "group": screening.group,
        "excluded": [{"column": name, "reason": why} for name, why in codebook.unused.items()],
        "cautions": [asdict(caution) for caution in screening.cautions],
    }


def profile_sample(sample: pd.DataFrame, rows: int, study: Study | None) -> dict[str, Any]:
    """The profile of a table of so many `rows`, without the cautions that count patients."""
    found = profile(sample, study)
    message = (
        f"The table is large, so this is judged from {len(sample):,} of its {rows:,} rows. "
        "Training checks them all."
    )
    of_columns = [each for each in found.get("cautions", ()) if each["kind"] in _COLUMN_CAUTIONS]
    return found | {"rows": rows, "cautions": [asdict(Caution("sampled", message)), *of_columns]}


def _inferred(column: pd.Series, declared: Declaration) -> dict[str, Any]:
    try:
        variable = infer_variable(column, declared)
    except InvalidInput as reason:
        unknown = _share(IdColumn.of(column).codes < 0)
        return {"name": column.name, "kind": "unusable", "unknown": unknown, "reason": str(reason)}
    return _described(variable, read_column(column, variable)[0])


def _described(variable: Variable, values: Floats) -> dict[str, Any]:
    known = values[np.isfinite(values)]
    described = {"name": variable.name, "unknown": _share(np.isnan(values))}
    if isinstance(variable, Category):
        counts = np.bincount(known.astype(np.intp), minlength=len(variable.states)).tolist()
        return described | {"kind": "category", "states": [*variable.states], "counts": counts}
    span = [float(known.min()), float(known.max())] if len(known) else None
    return described | {"kind": "measurement", "range": span}


def _share(marks: NDArray[np.bool_]) -> float:
    return float(marks.mean()) if len(marks) else 0.0

"""From a table's columns to variables, and to their values.

Each column is read without the labels, so nothing leaks between folds.
A frame's index numbers its rows in messages. A column of pandas' `category` type declares its
states, as a nominal attribute in an ARFF file does.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from priora.codebook.book import Codebook
from priora.codebook.cells import InvalidCell, ParsedColumn, parse_column, parse_columns
from priora.codebook.declarations import Declaration
from priora.codebook.type_inference import UnusableColumn, infer_classes, infer_finding
from priora.codebook.variables import Variable
from priora.errors import InvalidInput, suggestion
from priora.numerics.arrays import Floats

_UNDECLARED = Declaration()


def infer_codebook(
    frame: pd.DataFrame,
    target: str,
    declarations: Mapping[str, Declaration] | None = None,
    unused: Mapping[str, str] | None = None,
) -> Codebook:
    """A codebook for every column but those `unused`. Undeclared cuts are left to be fitted."""
    return _infer(frame, target, declarations or {}, unused or {})[0]


def read_findings(frame: pd.DataFrame, codebook: Codebook) -> tuple[Floats, list[InvalidCell]]:
    """The values of a codebook's findings, rows by findings. An absent column is unknown."""
    others = set(map(str, frame.columns.tolist())) - codebook.position.keys()
    return _read(parse_columns(frame, skip=others), codebook, len(frame))


def infer_and_read(
    frame: pd.DataFrame,
    target: str,
    declarations: Mapping[str, Declaration] | None = None,
    unused: Mapping[str, str] | None = None,
) -> tuple[Codebook, Floats, list[InvalidCell]]:
    """`infer_codebook` and then `read_findings`, with the cells parsed once for both."""
    codebook, columns = _infer(frame, target, declarations or {}, unused or {})
    return codebook, *_read(columns, codebook, len(frame))


def infer_variable(column: pd.Series, declared: Declaration) -> Variable:
    """The variable that a column holds, with whatever the study does not declare inferred."""
    return infer_finding(parse_column(column), declared)


def read_column(column: pd.Series, variable: Variable) -> tuple[Floats, InvalidCell | None]:
    """A column's values, with NaN for the cells that the variable refuses."""
    return parse_column(column).read(variable)


def _infer(
    frame: pd.DataFrame, target: str, declared: Mapping[str, Declaration], unused: Mapping[str, str]
) -> tuple[Codebook, dict[str, ParsedColumn]]:
    columns = parse_columns(frame, skip=unused.keys() - {target})
    if target not in columns:
        hint = suggestion(target, list(map(str, frame.columns)))
        raise InvalidInput(f"The table has no column {target!r}.{hint}", fields=["target"])
    findings, excluded = [], dict(unused)
    for name, column in columns.items():
        if name != target:
            try:
                findings.append(infer_finding(column, declared.get(name, _UNDECLARED)))
            except UnusableColumn as reason:
                excluded[name] = str(reason)
    for finding in findings:
        if source := declared.get(finding.name, _UNDECLARED).fhir:
            source.check(finding)
    classes = infer_classes(columns[target], declared.get(target, _UNDECLARED))
    return Codebook(classes, tuple(findings), excluded), columns


def _read(
    columns: Mapping[str, ParsedColumn], codebook: Codebook, rows: int
) -> tuple[Floats, list[InvalidCell]]:
    values, invalid_cells = np.empty((rows, len(codebook.findings)), order="F"), []
    for position, finding in enumerate(codebook.findings):
        column = columns.get(finding.name)
        values[:, position], invalid = column.read(finding) if column else (np.nan, None)
        if invalid:
            invalid_cells.append(invalid)
    return values, invalid_cells

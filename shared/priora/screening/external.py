"""Screens an external cohort, through the codebook of a model that is already trained."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from priora.codebook import Codebook, Variable
from priora.codebook.cells import InvalidCell
from priora.codebook.columns import read_column, read_findings
from priora.errors import InvalidInput, suggestion
from priora.numerics.arrays import Floats
from priora.scores.design_effect import row_weights
from priora.screening.cautions import Caution, small_classes
from priora.screening.duplicates import find_duplicates
from priora.screening.grouping import choose_group, named_identifiers, row_groups
from priora.screening.screen import Screening, unlabelled
from priora.screening.study_columns import column_lookup
from priora.study import Study
from priora.text.phrases import counted, listed

_MAX_ROWS_LISTED = 50  # keeps a caution readable


def screen_external(
    frame: pd.DataFrame, study: Study, codebook: Codebook, *, strict: bool = False
) -> Screening:
    """The study gives only the group and the subgroups, as far as the table has their columns.

    A cell that the codebook cannot read counts as unknown, and a row whose class it cannot read is
    left out. Cautions count both and name their rows. If `strict`, either is refused.
    """
    target = codebook.target
    study = _restricted_to(study, frame)
    _refuse_other_tables(codebook, frame)
    read, invalid_label = read_column(frame[target.name], target)
    if strict and invalid_label:
        raise invalid_label.error()
    rows = np.flatnonzero(~np.isnan(read))
    if not len(rows):
        raise InvalidInput(
            f"No row has one of the classes {listed(target.states, 30)} in {target.name!r}. "
            "Spell the diagnoses as the training table did.",
            fields=[target.name],
        )
    table, labels = frame.iloc[rows], read[rows].astype(np.intp)
    values, invalid_cells = read_findings(table, codebook)
    if strict and invalid_cells:
        raise invalid_cells[0].error()
    group = study.group
    if group is None:
        others = table.drop(columns=list(codebook.position), errors="ignore")
        group = choose_group(table, named_identifiers(others, study))
    duplicates = find_duplicates(values, labels, row_groups(table, group))
    groups = duplicates.groups

    unknown_class = invalid_label.cells if invalid_label else 0
    counts = {
        "total": len(frame),
        "used": len(rows),
        "unlabelled": len(frame) - len(rows) - unknown_class,
        "unknown_class": unknown_class,
        **duplicates.counts(),
    }
    cautions = [
        *_absent(codebook, frame),
        *small_classes(target, labels, groups, row_weights(values, labels, groups)),
        *duplicates.cautions(),
        *unlabelled(counts["unlabelled"], target.name),
    ]
    if invalid_label:
        outcome = "Those rows were not scored."
        cautions.append(_invalid_values(frame[target.name], read, target, invalid_label, outcome))
    for invalid in invalid_cells:
        at, cells = codebook.position[invalid.column], table[invalid.column]
        outcome = "They counted as unknown here; the service would refuse them."
        cautions.append(
            _invalid_values(cells, values[:, at], codebook.findings[at], invalid, outcome)
        )
    return Screening(
        study, codebook, rows, values, labels, groups, group, counts, invalid_cells, cautions
    )


def _restricted_to(study: Study, frame: pd.DataFrame) -> Study:
    """Another hospital's table need not have every column that the study names."""
    known = column_lookup(frame.columns)
    present = tuple(known[name] for name in study.validation.subgroups if name in known)
    return replace(
        study,
        id=None if study.id is None else known.get(study.id),
        group=None if study.group is None else known.get(study.group),
        validation=replace(study.validation, subgroups=present),
    )


def _refuse_other_tables(codebook: Codebook, frame: pd.DataFrame) -> None:
    target = codebook.target.name
    if target not in frame.columns:
        raise InvalidInput(
            f"The table has no column {target!r}, which must hold the true diagnoses."
            f"{suggestion(target, frame.columns)}",
            fields=[target],
        )
    if not any(name in frame.columns for name in codebook.position):
        raise InvalidInput(
            f"The table has none of the model's findings: {listed(codebook.position, 12)}. "
            "Name its columns as the training table did."
        )


def _absent(codebook: Codebook, frame: pd.DataFrame) -> Iterator[Caution]:
    if absent := tuple(name for name in codebook.position if name not in frame.columns):
        spare = [
            n for n in frame.columns if n not in codebook.position and n not in codebook.unused
        ]
        yield Caution(
            "absent_columns",
            f"The table has no column for {listed(absent)}, which counted as unknown in every "
            f"row.{suggestion(absent[0], spare)}",
            absent,
        )


def _invalid_values(
    cells: pd.Series, values: Floats, variable: Variable, invalid: InvalidCell, outcome: str
) -> Caution:
    """Names the rows of the cells that `variable` refused, which are among those read as NaN."""
    unknown = cells[np.isnan(values)]
    distinct = unknown.drop_duplicates().iloc[: 2 * _MAX_ROWS_LISTED]  # some mean unknown
    refused = [c for at, c in enumerate(distinct) if read_column(distinct.iloc[[at]], variable)[1]]
    named = unknown.index[unknown.isin(refused)][:_MAX_ROWS_LISTED]
    more = f" and {invalid.cells - len(named):,} more" if invalid.cells > len(named) else ""
    return Caution(
        "unread_values",
        f"The model cannot read {counted(invalid.cells, 'value')} of {variable.name!r}, in "
        f"{'row' if invalid.cells == 1 else 'rows'} {', '.join(map(str, named))}{more}. {outcome} "
        f"The first: {invalid.message}",
        (variable.name,),
    )

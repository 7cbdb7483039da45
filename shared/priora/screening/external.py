"""Reads another table through the codebook of a model that exists already."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priora.codebook import Codebook, Variable
from priora.codebook.cells import InvalidCell
from priora.codebook.columns import read_column, read_findings
from priora.errors import InvalidInput, suggestion
from priora.scores.design_effect import row_weights
from priora.screening.cautions import Caution, small_classes
from priora.screening.copies import find_duplicates
from priora.screening.grouping import choose_group, named_identifiers, row_groups
from priora.screening.names import spellings
from priora.screening.screen import Screening, unlabelled
from priora.study import Study
from priora.text.phrases import counted, listed

_ROWS_NAMED = 50


def screen_external(
    frame: pd.DataFrame, study: Study, codebook: Codebook, *, strict: bool = False
) -> Screening:
    """The study gives only the group and the subgroups, as far as the table has their columns.

    A cell that the codebook cannot read counts as unknown, and a row whose class it cannot read is
    left out. Cautions count both and name their rows. If `strict`, either is refused.
    """
    target = codebook.target
    study = _within(study, frame)
    _refuse_other_tables(codebook, frame)
    read, strange = read_column(frame[target.name], target)
    if strict and strange:
        raise strange.error()
    rows = np.flatnonzero(~np.isnan(read))
    if not len(rows):
        raise InvalidInput(
            f"No row has one of the classes {listed(target.states, 30)} in {target.name!r}. "
            "Spell the diagnoses as the training table did.",
            fields=[target.name],
        )
    table, labels = frame.iloc[rows], read[rows].astype(np.intp)
    values, misfits = read_findings(table, codebook)
    if strict and misfits:
        raise misfits[0].error()
    group = study.group
    if group is None:
        others = table.drop(columns=list(codebook.position), errors="ignore")
        group = choose_group(table, named_identifiers(others, study))
    duplicates = find_duplicates(values, labels, row_groups(table, group))
    groups = duplicates.groups

    foreign = strange.cells if strange else 0
    counts = {
        "total": len(frame),
        "used": len(rows),
        "unlabelled": len(frame) - len(rows) - foreign,
        "unknown_class": foreign,
        **duplicates.counts(),
    }
    cautions = [
        *_absent(codebook, frame),
        *small_classes(target, labels, groups, row_weights(values, labels, groups)),
        *duplicates.cautions(),
        *unlabelled(counts["unlabelled"], target.name),
    ]
    if strange:
        fate = "Those rows were not scored."
        cautions.append(_unread(frame[target.name], read, target, strange, fate))
    for misfit in misfits:
        at, cells = codebook.position[misfit.column], table[misfit.column]
        fate = "They counted as unknown here; the service would refuse them."
        cautions.append(_unread(cells, values[:, at], codebook.findings[at], misfit, fate))
    return Screening(
        study, codebook, rows, values, labels, groups, group, counts, misfits, cautions
    )


def _within(study: Study, frame: pd.DataFrame) -> Study:
    """Another hospital's table need not have every column that the study names."""
    known = spellings(frame.columns)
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


def _unread(
    cells: pd.Series,
    values: NDArray[np.float64],
    variable: Variable,
    misfit: InvalidCell,
    fate: str,
) -> Caution:
    """Names the rows of the cells that `variable` refused, which are among those read as NaN."""
    unknown = cells[np.isnan(values)]
    spelt = unknown.drop_duplicates().iloc[: 2 * _ROWS_NAMED]
    refused = [raw for at, raw in enumerate(spelt) if read_column(spelt.iloc[[at]], variable)[1]]
    named = unknown.index[unknown.isin(refused)][:_ROWS_NAMED]
    more = f" and {misfit.cells - len(named):,} more" if misfit.cells > len(named) else ""
    return Caution(
        "unread_values",
        f"The model cannot read {counted(misfit.cells, 'value')} of {variable.name!r}, in "
        f"{'row' if misfit.cells == 1 else 'rows'} {', '.join(map(str, named))}{more}. {fate} "
        f"The first: {misfit.message}",
        (variable.name,),
    )

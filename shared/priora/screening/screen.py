"""From a table and a study to the rows, findings and groups that may be learned from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from priora.codebook import Category, Codebook
from priora.codebook.cells import InvalidCell
from priora.codebook.columns import infer_and_read
from priora.errors import InvalidInput
from priora.numerics.arrays import Floats, Indices
from priora.scores.design_effect import row_weights
from priora.screening.cautions import Caution, small_classes, small_cohort
from priora.screening.duplicates import find_duplicates
from priora.screening.grouping import (
    choose_group,
    grouping_finding,
    inferred_identifiers,
    named_identifiers,
    row_groups,
)
from priora.screening.identifiers import IdColumn, IdKind
from priora.screening.leaks import blank_remedy, leak_cautions, presence_leaks
from priora.screening.missingness import missingness_cautions
from priora.screening.study_columns import resolve_columns
from priora.screening.target import read_target
from priora.study import Study
from priora.text.phrases import counted


@dataclass(frozen=True)
class Screening:
    """`rows` are the positions in the table of the labelled rows, which the arrays describe.

    `study` spells its columns as the table does. `group` is the column behind `groups`, if there
    is one. The codebook's `unused` says why each other column was left out, and `invalid_cells`
    lists the values outside a declared range, which became unknown.
    """

    study: Study
    codebook: Codebook
    rows: Indices
    values: Floats
    labels: Indices
    groups: Indices
    group: str | None
    counts: Mapping[str, int]
    invalid_cells: Sequence[InvalidCell]
    cautions: Sequence[Caution]


def screen(frame: pd.DataFrame, study: Study) -> Screening:
    study = resolve_columns(study, frame.columns)
    target, rows, labels = read_target(frame, study)
    table = frame if len(rows) == len(frame) else frame.iloc[rows]

    identifiers = named_identifiers(table, study)
    unused = dict.fromkeys(study.ignore, "The study ignores it.") | _reasons(identifiers)
    if study.group is not None:
        unused[study.group] = "It is the study's group: rows that share it stay in one fold."
    codebook, values, invalid_cells = infer_and_read(table, study.target, study.variables, unused)

    identifiers |= inferred_identifiers(table, study, codebook, values, labels, identifiers)
    group = study.group if study.group is not None else choose_group(table, identifiers)
    useless = _constants(codebook, values, study) | presence_leaks(codebook, values, labels)
    unused = {**codebook.unused, **{k: v for k, v in useless.items() if k not in study.keep}}
    unused |= _reasons({name: kind for name, kind in identifiers.items() if name != study.group})
    if group is not None and study.group is None:
        part = "that" if IdColumn.of(table[group]).repeats else "whose first part"
        unused[group] = (
            f"It is an identifier {part} repeats, so rows that share it stay in one fold."
        )

    used = [column for name, column in codebook.position.items() if name not in unused]
    codebook = Codebook(
        target,
        tuple(codebook.findings[column] for column in used),
        {name: unused[name] for name in frame.columns if name in unused},
    )
    _refuse_without_findings(codebook, study)
    values = values if len(used) == values.shape[1] else values[:, used]
    invalid_cells = [invalid for invalid in invalid_cells if invalid.column not in unused]
    by_finding = None if group is not None else grouping_finding(study, codebook, values, labels)
    group = by_finding or group
    duplicates = find_duplicates(values, labels, row_groups(table, group))
    groups = duplicates.groups
    if groups.max() == 0:
        raise InvalidInput(
            f"Every row has the same {group!r}, so none can be held out. Name another `group`.",
            fields=["group"],
        )
    weights = row_weights(values, labels, groups)
    cautions = (
        *leak_cautions(codebook, values, labels),
        *missingness_cautions(codebook, values, labels, weights.sum()),
        *_grouped_by(by_finding),
        *small_classes(target, labels, groups, weights),
        *small_cohort(codebook, labels, weights),
        *duplicates.cautions(),
        *unlabelled(len(frame) - len(rows), study.target),
        *map(_invalid_values, invalid_cells),
    )
    counts = {"total": len(frame), "used": len(rows), "unlabelled": len(frame) - len(rows)}
    counts |= duplicates.counts()
    return Screening(
        study, codebook, rows, values, labels, groups, group, counts, invalid_cells, cautions
    )


def unlabelled(rows: int, target: str) -> list[Caution]:
    message = f"{counted(rows, 'row')} with no value for {target!r} could not be used."
    return [Caution("unlabelled", message, (target,))] if rows else []


def _invalid_values(invalid: InvalidCell) -> Caution:
    message = (
        f"{counted(invalid.cells, 'value')} of {invalid.column!r} counted as unknown. "
        f"The first is in row {invalid.row}: {invalid.message}"
    )
    return Caution("unread_values", message, (invalid.column,))


def _grouped_by(finding: str | None) -> Iterator[Caution]:
    if finding is not None:
        yield Caution(
            "grouped_by_finding",
            f"Rows that share a value of {finding!r} are as alike as one person's visits, so they "
            "stayed in one fold. It is still a finding. If it is an identifier, name it as `id`.",
            (finding,),
        )


def _constants(codebook: Codebook, values: Floats, study: Study) -> dict[str, str]:
    """A constant is uninformative, and would refuse any patient who has another value."""
    described = {*study.variables, *(name for arc in study.network.arcs for name in arc)}
    return {
        each.name: f"Its only value is {each.states[0]!r}."
        + (f" {blank_remedy(each)}" if np.isnan(column).any() else "")
        for each, column in zip(codebook.findings, values.T, strict=True)
        if isinstance(each, Category) and len(each.states) == 1 and each.name not in described
    }


def _reasons(identifiers: Mapping[str, IdKind]) -> dict[str, str]:
    return {
        name: f"It is {'a row number or ' if kind is IdKind.ROW else ''}an identifier: it says "
        "nothing of a new patient, and may give away the order of the file."
        for name, kind in identifiers.items()
    }


def _refuse_without_findings(codebook: Codebook, study: Study) -> None:
    for name in dict.fromkeys(name for arc in study.network.arcs for name in arc):
        if name in codebook.unused:
            raise InvalidInput(
                f"An arc names {name!r}, which is left out. {codebook.unused[name]} "
                "Remove the arc, or list the column under `keep`.",
                fields=["network.arcs"],
            )
    if not codebook.findings:
        reasons = " ".join(f"{name!r}: {why}" for name, why in [*codebook.unused.items()][:5])
        raise InvalidInput(
            f"No column is left to predict {study.target!r} from. Add findings to the table, or "
            f"list a column under `keep`. {reasons}".strip(),
            fields=["keep"],
        )

"""From a table and a study to the rows, findings and groups that may be learned from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priora.codebook import Category, Codebook
from priora.codebook.cells import InvalidCell
from priora.codebook.columns import infer_and_read
from priora.errors import InvalidInput
from priora.numerics.arrays import Indices
from priora.scores.design_effect import row_weights
from priora.screening.blanks import blank_cautions
from priora.screening.cautions import Caution, small_classes, small_cohort
from priora.screening.copies import find_duplicates
from priora.screening.diagnoses import read_diagnoses
from priora.screening.grouping import (
    choose_group,
    named_identifiers,
    nameless_identifiers,
    personal_finding,
    row_groups,
)
from priora.screening.identifiers import Key, Kind
from priora.screening.leaks import blank_remedy, presence_leaks, suspects
from priora.screening.names import for_table
from priora.study import Study
from priora.text.phrases import counted


@dataclass(frozen=True)
class Screening:
    """`rows` are the positions in the table of the labelled rows, which the arrays describe.

    `study` spells its columns as the table does. `group` is the column behind `groups`, if there
    is one. The codebook's `unused` says why each other column was left out, and `misfits` tells
    of the values outside a declared range, which became unknown.
    """

    study: Study
    codebook: Codebook
    rows: Indices
    values: NDArray[np.float64]
    labels: Indices
    groups: Indices
    group: str | None
    counts: Mapping[str, int]
    misfits: Sequence[InvalidCell]
    cautions: Sequence[Caution]


def screen(frame: pd.DataFrame, study: Study) -> Screening:
    study = for_table(study, frame.columns)
    target, rows, labels = read_diagnoses(frame, study)
    table = frame if len(rows) == len(frame) else frame.iloc[rows]

    identifiers = named_identifiers(table, study)
    unused = dict.fromkeys(study.ignore, "The study ignores it.") | _reasons(identifiers)
    if study.group is not None:
        unused[study.group] = "It is the study's group: rows that share it stay in one fold."
    codebook, values, misfits = infer_and_read(table, study.target, study.variables, unused)

    identifiers |= nameless_identifiers(table, study, codebook, values, labels, identifiers)
    group = study.group if study.group is not None else choose_group(table, identifiers)
    useless = _constants(codebook, values, study) | presence_leaks(codebook, values, labels)
    unused = {**codebook.unused, **{k: v for k, v in useless.items() if k not in study.keep}}
    unused |= _reasons({name: kind for name, kind in identifiers.items() if name != study.group})
    if group is not None and study.group is None:
        part = "that" if Key.of(table[group]).repeats else "whose first part"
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
    misfits = [misfit for misfit in misfits if misfit.column not in unused]
    personal = None if group is not None else personal_finding(study, codebook, values, labels)
    group = personal or group
    duplicates = find_duplicates(values, labels, row_groups(table, group))
    groups = duplicates.groups
    if groups.max() == 0:
        raise InvalidInput(
            f"Every row has the same {group!r}, so none can be held out. Name another `group`.",
            fields=["group"],
        )
    weights = row_weights(values, labels, groups)
    cautions = (
        *suspects(codebook, values, labels),
        *blank_cautions(codebook, values, labels, weights.sum()),
        *_grouped_by(personal),
        *small_classes(target, labels, groups, weights),
        *small_cohort(codebook, labels, weights),
        *duplicates.cautions(),
        *unlabelled(len(frame) - len(rows), study.target),
        *map(unread, misfits),
    )
    counts = {
        "total": len(frame),
        "used": len(rows),
        "unlabelled": len(frame) - len(rows),
        **duplicates.counts(),
    }
    return Screening(
        study, codebook, rows, values, labels, groups, group, counts, misfits, cautions
    )


def unlabelled(rows: int, target: str) -> list[Caution]:
    message = f"{counted(rows, 'row')} with no value for {target!r} could not be used."
    return [Caution("unlabelled", message, (target,))] if rows else []


def unread(misfit: InvalidCell) -> Caution:
    message = (
        f"{counted(misfit.cells, 'value')} of {misfit.column!r} counted as unknown. "
        f"The first is in row {misfit.row}: {misfit.message}"
    )
    return Caution("unread_values", message, (misfit.column,))


def _grouped_by(finding: str | None) -> Iterator[Caution]:
    if finding is not None:
        yield Caution(
            "grouped_by_finding",
            f"Rows that share a value of {finding!r} are as alike as one person's visits, so they "
            "stayed in one fold. It is still a finding. If it is an identifier, name it as `id`.",
            (finding,),
        )


def _constants(codebook: Codebook, values: NDArray[np.float64], study: Study) -> dict[str, str]:
    """As findings they would tell nothing, and refuse any patient who has another value."""
    described = {*study.variables, *(name for arc in study.network.arcs for name in arc)}
    return {
        each.name: f"Its only value is {each.states[0]!r}."
        + (f" {blank_remedy(each)}" if np.isnan(its_values).any() else "")
        for each, its_values in zip(codebook.findings, values.T, strict=True)
        if isinstance(each, Category) and len(each.states) == 1 and each.name not in described
    }


def _reasons(identifiers: Mapping[str, Kind]) -> dict[str, str]:
    return {
        name: f"It is {'a row number or ' if kind is Kind.ROW else ''}an identifier: it says "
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

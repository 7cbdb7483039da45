"""Finds a table's identifiers, and the column that says which rows are one person's."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from priora.codebook import Codebook, Measurement
from priora.numerics.arrays import Floats, Indices
from priora.screening.identifier_statistics import MIN_DISTINCT, RowDistance
from priora.screening.identifiers import (
    IdColumn,
    IdKind,
    is_subject_constant,
    kind_by_name,
    kind_of_integers,
    kind_of_texts,
)
from priora.study import Study

_MAX_COMPARED = 100
"""Rows are compared on at most this many findings, which bounds the cost on a wide table."""


def named_identifiers(table: pd.DataFrame, study: Study) -> dict[str, IdKind]:
    """The study's `id`, and the columns that are named like identifiers."""
    kinds = {name: kind_by_name(table[name]) for name in _undeclared(table.columns, study)}
    declared = {} if study.id is None else {study.id: IdKind.PERSON}
    return {name: kind for name, kind in kinds.items() if kind is not None} | declared


def inferred_identifiers(
    table: pd.DataFrame,
    study: Study,
    codebook: Codebook,
    values: Floats,
    labels: Indices,
    named: Mapping[str, IdKind],
) -> dict[str, IdKind]:
    """Identifiers detected from their values alone.

    A measurement taken once for each person behaves like the person's identifier, so at most one
    numeric column is taken for that, and none if the group is known already. A code that cuts
    across that group, as a batch does, cannot take its place.
    """
    group = study.group if study.group is not None else choose_group(table, named)
    distance = _row_distance(codebook, values, labels)
    found, numeric_people = {}, []
    for name in _undeclared(table.columns.difference(list(named)), study):
        position = codebook.position.get(name)
        finding = None if position is None else codebook.findings[position]
        kind, others = None, distance.without(position)
        if isinstance(finding, Measurement):
            kind = kind_of_integers(table[name], values[:, position], others)
            if kind is IdKind.PERSON:
                numeric_people.append(name)
                continue
        elif finding is None or len(finding.states) >= MIN_DISTINCT:
            kind = kind_of_texts(table[name], others)
            if kind is IdKind.PERSON and group is not None:
                splits = IdColumn.of(table[name]).splits(IdColumn.of_subjects(table[group]))
                kind = IdKind.ROW if splits else kind
        if kind is not None:
            found[name] = kind
    if numeric_people and group is None and IdKind.PERSON not in found.values():
        found[max(numeric_people, key=lambda name: table[name].nunique())] = IdKind.PERSON
    return found


def choose_group(table: pd.DataFrame, identifiers: Mapping[str, IdKind]) -> str | None:
    """Of the repeating identifiers of the best kind, the one that makes the fewest groups."""
    keys = {name: IdColumn.of_subjects(table[name]) for name in identifiers}
    repeating = [name for name, key in keys.items() if key.repeats and key.groups().max() > 0]
    return min(repeating, key=lambda n: (identifiers[n], keys[n].groups().max(), n), default=None)


def grouping_finding(
    study: Study, codebook: Codebook, values: Floats, labels: Indices
) -> str | None:
    """The per-person measurement with most distinct values, for a table with no identifier.

    It may be an identifier or a true finding. Grouping by it and keeping it is right for both.
    """
    distance = _row_distance(codebook, values, labels)
    distinct = {
        name: len(np.unique(values[:, column]))
        for name, column in sorted(codebook.position.items())
        if name not in study.keep
        and isinstance(codebook.findings[column], Measurement)
        and is_subject_constant(values[:, column], distance.without(column))
    }
    return max(distinct, key=distinct.__getitem__, default=None)


def row_groups(table: pd.DataFrame, group: str | None) -> Indices:
    return np.arange(len(table)) if group is None else IdColumn.of_subjects(table[group]).groups()


def _undeclared(columns: Iterable[str], study: Study) -> list[str]:
    """A column that the study keeps or describes is never taken for an identifier."""
    settled = {study.target, study.id, study.group, *study.keep, *study.variables}
    return [name for name in columns if name not in settled]


def _row_distance(codebook: Codebook, values: Floats, labels: Indices) -> RowDistance:
    compared = sorted(codebook.position)[:: len(codebook.position) // _MAX_COMPARED + 1]
    return RowDistance(values, [codebook.position[name] for name in compared], labels)

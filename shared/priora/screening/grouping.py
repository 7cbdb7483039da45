"""Finds a table's identifiers, and the column that says which rows are one person's."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from priora.codebook import Codebook, Measurement
from priora.numerics.arrays import Floats, Indices
from priora.screening.identifiers import Key, Kind, by_name, by_numbers, by_texts, marks_people
from priora.screening.signs import LEAST_DISTINCT, Likeness
from priora.study import Study

_COMPARED = 100
"""Rows are compared on at most this many findings."""


def named_identifiers(table: pd.DataFrame, study: Study) -> dict[str, Kind]:
    """The study's `id`, and the columns whose names give them away."""
    kinds = {name: by_name(table[name]) for name in _open_to_doubt(table.columns, study)}
    declared = {} if study.id is None else {study.id: Kind.PERSON}
    return {name: kind for name, kind in kinds.items() if kind is not None} | declared


def nameless_identifiers(
    table: pd.DataFrame,
    study: Study,
    codebook: Codebook,
    values: Floats,
    labels: Indices,
    named: Mapping[str, Kind],
) -> dict[str, Kind]:
    """Identifiers known by form and behaviour alone.

    A measurement taken once for each person behaves like the person's identifier, so at most one
    numeric column is taken for that, and none if the group is known already. A code that cuts
    across that group, as a batch does, cannot take its place.
    """
    group = study.group if study.group is not None else choose_group(table, named)
    everything = _likeness(codebook, values, labels)
    found, numeric_people = {}, []
    for name in _open_to_doubt(table.columns.difference(list(named)), study):
        position = codebook.position.get(name)
        finding = None if position is None else codebook.findings[position]
        kind, others = None, everything.without(position)
        if isinstance(finding, Measurement):
            kind = by_numbers(table[name], values[:, position], others)
            if kind is Kind.PERSON:
                numeric_people.append(name)
                continue
        elif finding is None or len(finding.states) >= LEAST_DISTINCT:
            kind = by_texts(table[name], others)
            if kind is Kind.PERSON and group is not None:
                splits = Key.of(table[name]).splits(Key.of_owners(table[group]))
                kind = Kind.ROW if splits else kind
        if kind is not None:
            found[name] = kind
    if numeric_people and group is None and Kind.PERSON not in found.values():
        found[max(numeric_people, key=lambda name: table[name].nunique())] = Kind.PERSON
    return found


def choose_group(table: pd.DataFrame, identifiers: Mapping[str, Kind]) -> str | None:
    """Of the repeating identifiers of the best kind, the one that makes the fewest groups."""
    keys = {name: Key.of_owners(table[name]) for name in identifiers}
    repeating = [name for name, key in keys.items() if key.repeats and key.groups().max() > 0]
    return min(repeating, key=lambda n: (identifiers[n], keys[n].groups().max(), n), default=None)


def personal_finding(
    study: Study, codebook: Codebook, values: Floats, labels: Indices
) -> str | None:
    """The finest measurement that marks people, for a table in which no identifier does.

    It may be an identifier or a true finding. Grouping by it and keeping it is right for both.
    """
    everything = _likeness(codebook, values, labels)
    distinct = {
        name: len(np.unique(values[:, column]))
        for name, column in sorted(codebook.position.items())
        if name not in study.keep
        and isinstance(codebook.findings[column], Measurement)
        and marks_people(values[:, column], everything.without(column))
    }
    return max(distinct, key=distinct.__getitem__, default=None)


def row_groups(table: pd.DataFrame, group: str | None) -> Indices:
    return np.arange(len(table)) if group is None else Key.of_owners(table[group]).groups()


def _open_to_doubt(columns: Iterable[str], study: Study) -> list[str]:
    """A column that the study keeps or describes is what the study says."""
    settled = {study.target, study.id, study.group, *study.keep, *study.variables}
    return [name for name in columns if name not in settled]


def _likeness(codebook: Codebook, values: Floats, labels: Indices) -> Likeness:
    compared = sorted(codebook.position)[:: len(codebook.position) // _COMPARED + 1]
    return Likeness(values, [codebook.position[name] for name in compared], labels)

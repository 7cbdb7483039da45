"""Rows that repeat each other. A copy in a training fold gives away its twin in the test fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from priora.numerics.arrays import Indices
from priora.screening.cautions import Caution
from priora.text.phrases import counted

_CHANCE = 0.05
"""A row is evidently a copy if chance would give it less than this share of its twins."""


@dataclass(frozen=True)
class Duplicates:
    """How many `rows` repeat an earlier one, how many are `copies` that `groups` join to it."""

    rows: int
    copies: int
    groups: Indices

    def counts(self) -> dict[str, int]:
        return {"duplicate": self.rows, "copies": self.copies, "groups": int(self.groups.max()) + 1}

    def cautions(self) -> list[Caution]:
        if not self.rows:
            return []
        kept = "all" if self.copies == self.rows else f"{self.copies:,}"
        verdict = (
            f"To be safe, {kept} of them stayed in the same fold as their twins."
            if self.copies
            else "Patients can be alike by chance, so they were not kept in one fold."
        )
        found = f"{counted(self.rows, 'duplicate row')}, with the findings and label of another"
        return [Caution("duplicates", f"The table has {found}. {verdict}")]


def find_duplicates(values: NDArray[np.float64], labels: Indices, groups: Indices) -> Duplicates:
    """With a few coarse findings many patients look the same, so only unlikely twins are joined.

    Where rows are grouped by patient, twins in two groups count only if they are unlikely.
    """
    table = pd.DataFrame(values, copy=False).assign(label=labels)
    hashes = pd.util.hash_pandas_object(table, index=False)
    _, firsts, patterns = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
    twins = firsts[patterns]
    repeats = np.flatnonzero(twins != np.arange(len(labels)))
    found = np.bincount(patterns)[patterns[repeats]] - 1
    evident = repeats[_expected_twins(values, labels, repeats) < _CHANCE * found]
    grouped = groups.max() + 1 < len(groups)
    together = np.flatnonzero(pd.Series(groups * len(firsts) + patterns).duplicated())

    # If most twins are evidently copies, the rest probably came about in the same way.
    for copies in (repeats, evident) if len(evident) > len(repeats) / 2 else (evident,):
        joined = _join(groups, copies, twins[copies])
        # Copies that span large groups, such as hospitals, would chain the cohort into one.
        if np.bincount(joined).max() <= max(int(np.bincount(groups).max()), len(groups) / 10, 2):
            together, groups = np.union1d(together, copies), joined
            break
    rows = np.union1d(together, evident) if grouped else repeats
    return Duplicates(len(rows), len(together), groups)


def _join(groups: Indices, rows: Indices, twins: Indices) -> Indices:
    links = (np.ones(len(rows)), (groups[rows], groups[twins]))
    _, merged = connected_components(coo_array(links, shape=(groups.max() + 1,) * 2), False)
    return np.asarray(merged[groups], dtype=np.intp)


def _expected_twins(
    values: NDArray[np.float64], labels: Indices, rows: Indices
) -> NDArray[np.float64]:
    """How many of its class would equal each of `rows`, were the findings independent."""
    class_sizes = np.bincount(labels)
    others = class_sizes[labels[rows]] - 1
    twins = others.astype(float)
    for column in values.T if len(rows) else ():
        cells = pd.factorize(column, use_na_sentinel=False)[0] * len(class_sizes) + labels
        twins *= (np.bincount(cells)[cells[rows]] - 1) / others
    return twins

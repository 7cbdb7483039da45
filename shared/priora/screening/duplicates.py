"""Duplicate rows. A copy in a training fold leaks the label of its original in the test fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from priora.numerics.arrays import Floats, Indices
from priora.screening.cautions import Caution
from priora.text.phrases import counted

_MAX_CHANCE_SHARE = 0.05
"""A row is evidently a copy if chance explains under this share of its matches: the usual 5%."""


@dataclass(frozen=True)
class Duplicates:
    """`rows` repeat an earlier row. `copies` of them share its group in `groups`."""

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


def find_duplicates(values: Floats, labels: Indices, groups: Indices) -> Duplicates:
    """With a few coarse findings many patients look the same, so only unlikely matches join.

    Where rows are grouped by patient, matches across groups count only if they are unlikely.
    """
    table = pd.DataFrame(values, copy=False).assign(label=labels)
    hashes = pd.util.hash_pandas_object(table, index=False)
    _, firsts, patterns = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
    originals = firsts[patterns]
    repeats = np.flatnonzero(originals != np.arange(len(labels)))
    found = np.bincount(patterns)[patterns[repeats]] - 1
    evident = repeats[_expected_matches(values, labels, repeats) < _MAX_CHANCE_SHARE * found]
    grouped = groups.max() + 1 < len(groups)
    together = np.flatnonzero(pd.Series(groups * len(firsts) + patterns).duplicated())

    # If most duplicates are evidently copies, the rest probably came about in the same way.
    for copies in (repeats, evident) if len(evident) > len(repeats) / 2 else (evident,):
        joined = _join(groups, copies, originals[copies])
        # Copies that span large groups, such as hospitals, would chain the cohort into one.
        # So no group may grow past a tenth of the rows, which is one fold of ten.
        if np.bincount(joined).max() <= max(int(np.bincount(groups).max()), len(groups) / 10, 2):
            together, groups = np.union1d(together, copies), joined
            break
    rows = np.union1d(together, evident) if grouped else repeats
    return Duplicates(len(rows), len(together), groups)


def _join(groups: Indices, rows: Indices, originals: Indices) -> Indices:
    links = (np.ones(len(rows)), (groups[rows], groups[originals]))
    _, merged = connected_components(coo_array(links, shape=(groups.max() + 1,) * 2), False)
    return np.asarray(merged[groups], dtype=np.intp)


def _expected_matches(values: Floats, labels: Indices, rows: Indices) -> Floats:
    """How many of its class would equal each of `rows`, were the findings independent."""
    class_sizes = np.bincount(labels)
    others = class_sizes[labels[rows]] - 1
    matches = others.astype(float)
    for column in values.T if len(rows) else ():
        cells = pd.factorize(column, use_na_sentinel=False)[0] * len(class_sizes) + labels
        matches *= (np.bincount(cells)[cells[rows]] - 1) / others
    return matches

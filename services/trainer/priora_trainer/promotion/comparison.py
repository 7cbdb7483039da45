"""Out-of-sample predictions of two versions for the same rows.

A row of a version's own cohort gets its cross-validated prediction, and any other the served one.
"""

import io
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priora.codebook.columns import read_column, read_findings
from priora.errors import NotFound
from priora.model import load_model
from priora.numerics.arrays import Floats, Indices
from priora.registry import Registry
from priora.registry.versions import Version
from priora.study import load_study


@dataclass(frozen=True)
class ScoredRows:
    """A label that the version lacks is -1. `in_cohort` marks the rows that it was fitted on."""

    labels: Indices
    probabilities: Floats
    groups: Indices
    in_cohort: NDArray[np.bool_]


class ComparedVersion:
    def __init__(self, registry: Registry, version: Version) -> None:
        self._registry, self.version = registry, version
        self.model = load_model(partial(registry.versions.read, version))

    @cached_property
    def held_out(self) -> ScoredRows | None:
        """The cross-validated predictions, if the version was validated."""
        if self._stored is None:
            return None
        stored, in_cohort = self._stored, np.ones(len(self._stored["labels"]), dtype=bool)
        return ScoredRows(stored["labels"], stored["probabilities"], stored["groups"], in_cohort)

    @cached_property
    def cohort(self) -> pd.DataFrame | None:
        """The rows of `held_out`, unless their dataset has been deleted."""
        if self._stored is None:
            return None
        provenance = self.version.provenance
        options = None if "base" in provenance else load_study(provenance["study"]).table
        try:
            frame = self._registry.datasets.frame(provenance["dataset"], options)
        except NotFound:
            return None
        return frame.iloc[self._stored["rows"]]

    def predict_cohort_of(self, other: ComparedVersion) -> ScoredRows | None:
        if other.cohort is None or other.held_out is None:
            return None
        codebook = self.model.codebook
        classes = pd.Series(other.model.codebook.target.states)
        labels = np.nan_to_num(read_column(classes, codebook.target)[0], nan=-1).astype(np.intp)
        labels = labels[other.held_out.labels]
        values = read_findings(other.cohort, codebook)[0]
        probabilities = np.nan_to_num(self.model.probabilities(values))
        in_cohort = np.zeros(len(labels), dtype=bool)
        if self.cohort is not None and self.held_out is not None:
            shared = [name in other.cohort.columns for name in codebook.position]
            own = read_findings(self.cohort, codebook)[0][:, shared]
            distinct, first = np.unique(row_hashes(own, self.held_out.labels), return_index=True)
            found = pd.Index(distinct).get_indexer(row_hashes(values[:, shared], labels))
            in_cohort = found >= 0
            probabilities[in_cohort] = self.held_out.probabilities[first[found[in_cohort]]]
        return ScoredRows(labels, probabilities, other.held_out.groups, in_cohort)

    @cached_property
    def _stored(self) -> dict[str, NDArray[Any]] | None:
        if "held_out.npz" not in self.version.files:
            return None
        data = self._registry.versions.read(self.version, "held_out.npz")
        return dict(np.load(io.BytesIO(data), allow_pickle=False))


def row_hashes(*columns: Floats | Indices) -> pd.Index:
    rows = pd.DataFrame(np.column_stack(columns))
    return pd.Index(pd.util.hash_pandas_object(rows, index=False))

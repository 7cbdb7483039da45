"""Scores two versions on the same rows, where each answer comes from a fit that never saw its row.

A version answers for a row outside its cohort as it would when serving. For a row inside, the
answer that it gave in cross-validation is used.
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
from priora.numerics.arrays import Floats
from priora.registry import Registry
from priora.registry.versions import Version
from priora.scores.confusion import Labels
from priora.study import load_study


@dataclass(frozen=True)
class Answers:
    """A version's probabilities for some rows. A label that it does not know is -1."""

    labels: Labels
    probabilities: Floats
    groups: NDArray[np.intp]
    in_cohort: NDArray[np.bool_]


class Contender:
    def __init__(self, registry: Registry, version: Version) -> None:
        self._registry, self.version = registry, version
        self.model = load_model(partial(registry.versions.read, version))

    @cached_property
    def held_out(self) -> Answers | None:
        """Its answers in cross-validation, if it was validated."""
        if self._stored is None:
            return None
        labels = self._stored["labels"]
        everywhere = np.ones(len(labels), dtype=bool)
        return Answers(labels, self._stored["probabilities"], self._stored["groups"], everywhere)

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

    def answers_on(self, other: Contender) -> Answers | None:
        """Its answers for the rows of another version's `held_out`."""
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
            distinct, first = np.unique(_fingerprints(own, self.held_out.labels), return_index=True)
            found = pd.Index(distinct).get_indexer(
                pd.Index(_fingerprints(values[:, shared], labels))
            )
            in_cohort = found >= 0
            probabilities[in_cohort] = self.held_out.probabilities[first[found[in_cohort]]]
        return Answers(labels, probabilities, other.held_out.groups, in_cohort)

    @cached_property
    def _stored(self) -> dict[str, NDArray[Any]] | None:
        if "held_out.npz" not in self.version.files:
            return None
        data = self._registry.versions.read(self.version, "held_out.npz")
        return dict(np.load(io.BytesIO(data), allow_pickle=False))


def _fingerprints(values: Floats, labels: Labels) -> NDArray[Any]:
    rows = pd.DataFrame(np.column_stack([values, labels]))
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()

"""The labelled rows that a model learns from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Codebook
from priora.scores.design_effect import row_weights
from priora.screening import Screening
from priora.study.validation import Validation

Rows = NDArray[np.intp]

_MOST_IN_A_PATIENT = 10
"""A group whose rows are worth more patients than this is taken for a site."""


@dataclass(frozen=True)
class Cohort:
    """`values` is rows by the codebook's findings, and `labels` indexes the target's states.

    Rows with the same number in `groups` are one patient's or one site's, and share a fold.
    `positive` is the class in whose risk a finding may be monotone.
    """

    codebook: Codebook
    values: NDArray[np.float64]
    labels: NDArray[np.intp]
    groups: NDArray[np.intp]
    positive: int | None = None

    @classmethod
    def of(cls, screening: Screening) -> Self:
        codebook, named = screening.codebook, screening.study.positive
        positive = None if named is None else int(codebook.target.read(named))
        return cls(codebook, screening.values, screening.labels, screening.groups, positive)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """The part of a patient that each row is worth."""
        return row_weights(self.values, self.labels, self.groups)

    @cached_property
    def rows_per_patient(self) -> float:
        """How many rows are worth one patient, given how alike the rows of a group are."""
        return float(1 / self.weights.mean())

    @cached_property
    def by_patient(self) -> Self:
        """The same rows for inner folds, with any group that is worth many patients dissolved.

        What is fitted across such folds is served at the cohort's own sites. Holding out whole
        sites would teach it to distrust whatever tells them apart.
        """
        is_site = np.bincount(self.groups, self.weights)[self.groups] > _MOST_IN_A_PATIENT
        if not is_site.any():
            return self
        alone = self.groups.max() + 1 + np.arange(len(self))
        return replace(self, groups=np.where(is_site, alone, self.groups))

    def take(self, rows: Rows) -> Self:
        return replace(
            self, values=self.values[rows], labels=self.labels[rows], groups=self.groups[rows]
        )

    def without(self, rows: Rows) -> Self:
        return self.take(np.delete(np.arange(len(self)), rows))

    def narrowed(self, findings: Collection[str]) -> Self:
        """The same rows with only these findings."""
        if len(findings) == len(self.codebook.findings):
            return self
        columns = [self.codebook.position[name] for name in findings]
        variables = tuple(self.codebook.findings[column] for column in columns)
        codebook = replace(self.codebook, findings=variables)
        return replace(self, codebook=codebook, values=self.values[:, columns])

    def held_out(self, validation: Validation) -> list[Rows]:
        """The test rows of every fold of every repeat."""
        seeds = range(validation.seed, validation.seed + validation.repeats)
        return [rows for seed in seeds for _, rows in self.folds(validation.folds, seed)]

    def folds(self, count: int, seed: int) -> list[tuple[Rows, Rows]]:
        """Training and test rows for each fold."""
        dealt = self.fold_numbers(count, seed)
        return [
            (np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold))
            for fold in range(dealt.max() + 1)
        ]

    def fold_numbers(self, count: int, seed: int) -> Rows:
        """Each row's fold, stratified by class, with groups kept whole.

        Groups are shuffled, ordered by the class that they hold most of and by their rough size,
        and dealt like cards. With fewer groups than `count`, each group is a fold. A lone group,
        which only an inner fold can meet, is split by row.
        """
        _, groups, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        if len(sizes) == 1:
            groups, sizes = np.arange(len(self)), np.ones(len(self), dtype=np.intp)
        class_sizes = np.bincount(self.labels)
        held = np.bincount(
            groups * len(class_sizes) + self.labels,
            weights=1 / class_sizes[self.labels],
            minlength=len(sizes) * len(class_sizes),
        )
        strata = held.reshape(len(sizes), -1).argmax(axis=1)
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        deck = shuffled[np.lexsort((-np.log2(sizes[shuffled]).astype(int), strata[shuffled]))]
        hands = np.empty_like(deck)
        hands[deck] = np.arange(len(deck)) % count
        return hands[groups]

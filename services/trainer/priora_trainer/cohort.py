"""The labelled rows that a model learns from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from priora.codebook import Codebook
from priora.numerics.arrays import Floats, Indices
from priora.scores.design_effect import row_weights
from priora.screening import Screening
from priora.study.validation import Validation

_MAX_ROWS_PER_PATIENT = 10  # a group of a greater effective size is taken for a site


@dataclass(frozen=True)
class Cohort:
    """`values` is rows by the codebook's findings, and `labels` indexes the target's states.

    Rows with the same number in `groups` are one patient's or one site's, and share a fold.
    `positive` is the class in whose risk a finding may be monotone.
    """

    codebook: Codebook
    values: Floats
    labels: Indices
    groups: Indices
    positive: int | None = None

    @classmethod
    def of(cls, screening: Screening) -> Self:
        codebook, named = screening.codebook, screening.study.positive
        positive = None if named is None else int(codebook.target.read(named))
        return cls(codebook, screening.values, screening.labels, screening.groups, positive)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in effective patients: below 1 if its group's rows are correlated."""
        return row_weights(self.values, self.labels, self.groups)

    @cached_property
    def rows_per_patient(self) -> float:
        """The design effect: the number of rows over the effective sample size."""
        return float(1 / self.weights.mean())

    @cached_property
    def with_sites_ungrouped(self) -> Self:
        """The cohort for inner folds, in which each row of a site is its own group.

        The model is served at the same sites, so holding out whole ones would wrongly penalise
        findings that differ between them.
        """
        is_site = np.bincount(self.groups, self.weights)[self.groups] > _MAX_ROWS_PER_PATIENT
        if not is_site.any():
            return self
        alone = self.groups.max() + 1 + np.arange(len(self))
        return replace(self, groups=np.where(is_site, alone, self.groups))

    def take(self, rows: Indices) -> Self:
        return replace(
            self, values=self.values[rows], labels=self.labels[rows], groups=self.groups[rows]
        )

    def without(self, rows: Indices) -> Self:
        return self.take(np.delete(np.arange(len(self)), rows))

    def narrowed(self, findings: Collection[str]) -> Self:
        """The same rows with only these findings."""
        if len(findings) == len(self.codebook.findings):
            return self
        columns = [self.codebook.position[name] for name in findings]
        variables = tuple(self.codebook.findings[column] for column in columns)
        codebook = replace(self.codebook, findings=variables)
        return replace(self, codebook=codebook, values=self.values[:, columns])

    def held_out(self, validation: Validation) -> list[Indices]:
        """The test rows of every fold of every repeat."""
        seeds = range(validation.seed, validation.seed + validation.repeats)
        return [rows for seed in seeds for _, rows in self.folds(validation.folds, seed)]

    def folds(self, count: int, seed: int) -> list[tuple[Indices, Indices]]:
        """Training and test rows for each fold."""
        numbers = self.fold_numbers(count, seed)
        return [
            (np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold))
            for fold in range(numbers.max() + 1)
        ]

    def fold_numbers(self, count: int, seed: int) -> Indices:
        """Each row's fold, stratified by class, with groups kept whole.

        Groups are shuffled, sorted by their dominant class and rough size, and assigned
        round-robin. With fewer groups than `count`, each is a fold. A lone group (in an inner fold)
        is split by row.
        """
        _, groups, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        if len(sizes) == 1:
            groups, sizes = np.arange(len(self)), np.ones(len(self), dtype=np.intp)
        class_sizes = np.bincount(self.labels)
        class_shares = np.bincount(
            groups * len(class_sizes) + self.labels,
            weights=1 / class_sizes[self.labels],
            minlength=len(sizes) * len(class_sizes),
        )
        strata = class_shares.reshape(len(sizes), -1).argmax(axis=1)
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        order = shuffled[np.lexsort((-np.log2(sizes[shuffled]).astype(int), strata[shuffled]))]
        folds = np.empty_like(order)
        folds[order] = np.arange(len(order)) % count
        return folds[groups]

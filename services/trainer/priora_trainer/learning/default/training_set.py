"""A cohort encoded for the default model, with cross-fitted likelihood ratios."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from priora.codebook import Codebook
from priora.model.regression import DesignMatrix, FeatureMap, Regression
from priora.model.states import StateIndex, weighted_sums
from priora.numerics.arrays import Codes, Floats, Indices, normalised
from priora_trainer.cohort import Cohort
from priora_trainer.learning.default.factor_analysis import expected_scores
from priora_trainer.learning.default.knots import is_unordered
from priora_trainer.learning.default.likelihoods import (
    Likelihoods,
    fit_likelihoods,
    with_pooled_tails,
)

FOLDS = 10  # so that cross-fitted tables are nearly those of all rows
_MAX_ROWS, _MAX_VALUES = 100_000, 10_000_000  # bound the regression's time; tables count all rows
_MAX_SCORE = 3.5  # in standard deviations, so that a rare state cannot dominate the subtypes


def kept_rows(cohort: Cohort, seed: int) -> Indices:
    """All rows, or a large cohort undersampled to an equal cap on each class."""
    sizes = np.bincount(cohort.labels)
    width = max(cohort.values.shape[1], 10) * max(len(sizes) - 1, 1)
    room = max(min(_MAX_ROWS, _MAX_VALUES // width), 50 * len(sizes))
    if len(cohort) <= room:
        return np.arange(len(cohort))
    rising = np.sort(sizes)
    cap = ((room - (rising.cumsum() - rising)) // np.arange(len(sizes), 0, -1)).max()
    shuffled = np.random.default_rng(seed).permutation(len(cohort))
    by_class = np.split(shuffled[cohort.labels[shuffled].argsort(kind="stable")], sizes.cumsum())
    return np.sort(np.concatenate([rows[:cap] for rows in by_class]))


@dataclass(frozen=True)
class TrainingSet:
    """`spans`, `codes` (the nearest knots), `labels`, `weights` and `folds` describe the kept rows.

    `counts` is states by classes, in effective patients. `tables` has one fit on all rows, and then
    one without each fold. Findings that are not `active` are independent of the class. `class_rows`
    includes the rows of an earlier fit, and `new_rows` and `new_patients` do not.
    """

    codebook: Codebook
    states: StateIndex
    segments: Indices
    active: NDArray[np.bool_]
    spans: Floats
    codes: Codes
    labels: Indices
    weights: Floats
    folds: Indices
    counts: Floats
    class_rows: Floats
    new_rows: Indices
    new_patients: float
    positive: int | None
    tables: Likelihoods

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        kept: Indices,
        codebook: Codebook,
        segments: Indices,
        unselected: Collection[str],
        seed: int,
        earlier: Regression | None = None,
    ) -> Self:
        """The counts of an `earlier` fit are added to those of every fold."""
        states, classes = StateIndex(codebook.findings), len(codebook.target.states)
        folds, width = cohort.with_sites_ungrouped.fold_numbers(FOLDS, seed), FOLDS * classes
        strata, by_stratum = folds * classes + cohort.labels, np.empty((len(states), width))
        codes = np.empty((len(kept), len(states.sizes)), np.int32)
        for column, finding in enumerate(codebook.findings):
            own, size = finding.encode(cohort.values[:, column]), len(finding.states) + 1
            tally = np.bincount((own + 1) * width + strata, cohort.weights, size * width)
            by_stratum[states.of(column)], codes[:, column] = tally.reshape(size, -1)[1:], own[kept]
        by_fold = by_stratum.reshape(-1, FOLDS, classes).swapaxes(0, 1)
        counts = by_fold.sum(axis=0) + (earlier.counts if earlier else 0)
        by_fit = np.concatenate([counts[None], np.maximum(counts - by_fold, 0)])
        pooled = with_pooled_tails(codebook, states, segments, by_fit)
        new_rows = np.bincount(cohort.labels, minlength=classes)
        active = ~np.isin(list(codebook.position), list(unselected))
        return cls(
            codebook,
            states,
            segments,
            active,
            states.spans(cohort.values[kept], None, np.ones(len(states))),
            codes,
            cohort.labels[kept],
            cohort.weights[kept],
            folds[kept],
            counts,
            new_rows + (earlier.class_rows if earlier else np.zeros(classes)),
            new_rows,
            float(cohort.weights.sum()),
            cohort.positive,
            fit_likelihoods(states, segments, pooled, active),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def base_rate(self) -> Floats:
        return class_shares(self.class_rows)

    @cached_property
    def shares(self) -> Floats:
        """Each state's probability."""
        return np.asarray(self.tables.likelihoods[0] @ self.base_rate)

    @cached_property
    def ratios(self) -> Floats:
        return self.tables.ratios(self.base_rate)

    @cached_property
    def strongest(self) -> Indices:
        """The active findings, by falling variance of their log likelihood ratios, then name."""
        ratios = self.ratios[0]
        squares = (ratios - (ratios @ self.base_rate)[:, None]) ** 2 @ self.base_rate
        strengths = self.states.by_finding(self.shares * squares)
        ranked = np.lexsort((np.array([*self.codebook.position]), -strengths.round(12)))
        return ranked[self.active[ranked]]

    @cached_property
    def known(self) -> Floats:
        """Rows by findings, 1 or 0."""
        return (self.spans[:, :, 1] > 0).astype(float)

    @cached_property
    def scores(self) -> Floats:
        """Each state's standardised normal score, from its mid-rank.

        Nominal states take `leading_ratio` instead, and a blank is central.
        """
        states, scaled = self.states, self.shares * (self.segments >= 0)
        ranks = scaled.cumsum() - scaled / 2
        ranks -= (ranks - scaled / 2)[states.first][states.columns]
        places = ndtri((ranks / states.by_finding(scaled)[states.columns]).clip(1e-9, 1 - 1e-9))
        places *= self.segments >= 0
        for column in np.flatnonzero(self.unordered).tolist():
            places[states.of(column)] = self.leading_ratio(column)
        return self._standardised(places)

    @cached_property
    def axes(self) -> Floats:
        """States by the two variables in which findings correlate: score, and being blank."""
        axes = np.column_stack([self.scores, self._standardised((self.segments < 0).astype(float))])
        if len(axes):
            furthest = np.maximum.reduceat(np.abs(axes), self.states.first)
            axes /= np.maximum(furthest / _MAX_SCORE, 1)[self.states.columns]
        return axes

    @cached_property
    def unordered(self) -> NDArray[np.bool_]:
        return np.array([*map(is_unordered, self.codebook.findings)], bool)

    def _standardised(self, places: Floats) -> Floats:
        states = self.states
        places -= states.by_finding(self.shares * places)[states.columns]
        spreads = np.sqrt(states.by_finding(self.shares * places**2))
        standardised: Floats = places / np.maximum(spreads, 1e-6)[states.columns]
        return standardised

    def leading_ratio(self, column: int) -> Floats:
        """The first principal component, across classes, of a finding's log likelihood ratios."""
        own = self.states.of(column)
        ratios = self.ratios[0, own] - self.shares[own] @ self.ratios[0, own]
        ratios -= (ratios @ self.base_rate)[:, None]
        weighted = ratios * np.sqrt(np.outer(self.shares[own], self.base_rate))
        component: Floats = ratios @ np.linalg.svd(weighted, full_matrices=False)[2][0]
        return component

    @cached_property
    def positions(self) -> Floats:
        """Rows by findings: the score of each value, or 0 where it is unknown."""
        return self.states.sums(self.scores[:, None], self.spans)[:, :, 0]

    @cached_property
    def expected(self) -> Floats | None:
        """Rows by findings: unknown scores imputed by factor analysis, and 0 for known ones.

        Without them, a coefficient would grow to make up for gaps in correlated findings.
        """
        if self.known.all():
            return None
        expected, columns = np.zeros_like(self.known), self.strongest
        expected[:, columns] = expected_scores(self.positions[:, columns], self.known[:, columns])
        return expected

    @cached_property
    def held_out_ratios(self) -> Floats:
        """Rows by findings by classes, each row from the tables that did not see its fold."""
        ratios = np.empty((*self.spans.shape[:2], len(self.base_rate)))
        for fold in range(FOLDS):
            rows = self.folds == fold
            ratios[rows] = self.states.sums(self.ratios[1 + fold], self.spans[rows])
        return ratios

    def design(self, terms: FeatureMap) -> DesignMatrix:
        """For an unknown value, each feature is its linear regression on the imputed score."""
        ratios, functions = self.held_out_ratios, self.values_of(terms.basis, terms.owners)
        if self.expected is not None:
            moments = self.shares * self.scores
            trends = self.states.by_finding(moments[:, None] * self.ratios[0])
            ratios = ratios + self.expected[:, :, None] * trends
            trends = (moments[terms.places(self.states)] * terms.basis).sum(axis=1)
            functions += self.expected[:, terms.owners] * trends
        return terms.design(ratios, functions)

    def values_of(self, basis: Floats, owners: Indices) -> Floats:
        """Rows by functions, with 0 where a function's finding is unknown."""
        first = np.arange(len(basis)) * basis.shape[1]
        return weighted_sums(basis.reshape(-1, 1), first, owners, self.spans)[:, :, 0]


def class_shares(rows: ArrayLike) -> Floats:
    """A class that is absent, as it may be from a fold, gets half a row."""
    return normalised(np.maximum(rows, 0.5))

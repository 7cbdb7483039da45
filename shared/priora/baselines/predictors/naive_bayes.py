"""Naive Bayes over measurements and categories together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from priora.baselines.predictors import LabelledFeatures
from priora.baselines.predictors.state_counts import checked_states
from priora.numerics.arrays import Floats


@dataclass(frozen=True)
class NaiveBayes:
    """A Gaussian for each measurement and a table for each category. Unknowns are skipped.

    `means` and `variances` are measurements by classes. `tables` has log probabilities, categories
    by states by classes, with a last state of zeros that an unknown looks up.
    """

    kind = "naive_bayes"

    log_prior: Floats
    means: Floats
    variances: Floats
    tables: Floats
    states: Sequence[int] | None

    @classmethod
    def fit(cls, training: LabelledFeatures, alpha: float, widening: float) -> Self:
        """`alpha` is added to every count, and `widening` of its column's to every variance."""
        features, classes = training.features, len(training.classes)
        states = checked_states(training.states, features)
        members = np.eye(classes)[training.labels]
        gaussians = _fit_gaussians(features[:, states == 0], members, widening)
        tables = np.zeros((np.count_nonzero(states), states.max() + 1, classes))
        for table, column in zip(tables, np.flatnonzero(states), strict=True):
            counts = (features[:, column] == np.c_[: states[column]]) @ members + alpha
            table[: len(counts)] = np.log(counts / counts.sum(axis=0))
        return cls(np.log(members.mean(axis=0)), *gaussians, tables, training.states)

    def log_likelihoods(self, features: Floats) -> Floats:
        """Rows by features by classes, up to a constant for each feature."""
        is_category = checked_states(self.states, features) > 0
        terms = np.empty((*features.shape, len(self.log_prior)))
        codes = np.nan_to_num(features[:, is_category], nan=-1).astype(np.intp)
        terms[:, is_category] = self.tables[np.arange(codes.shape[1]), codes]
        squares = (features[:, ~is_category, None] - self.means) ** 2 / self.variances
        densities = np.nan_to_num(-(squares + np.log(self.variances)) / 2)
        terms[:, ~is_category] = densities - densities.max(axis=2, keepdims=True)
        return terms

    def probabilities(self, features: Floats) -> Floats:
        logits = self.log_prior + self.log_likelihoods(features).sum(axis=1)
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities


def _fit_gaussians(measurements: Floats, members: Floats, widening: float) -> tuple[Floats, Floats]:
    """Means and variances, for one-hot class `members`.

    Each variance is shrunk towards the whole column's by one pseudo-row, so that a class of two
    rows does not get a near-zero one.
    """
    known = ~np.isnan(measurements)
    rows = known.T @ members
    all_rows = np.maximum(rows.sum(axis=1), 1)
    centre = np.nansum(measurements, axis=0) / all_rows
    offsets = np.where(known, measurements - centre, 0).T
    sums, squares = offsets @ members, offsets**2 @ members
    overall = np.c_[squares.sum(axis=1) / all_rows]
    shifts = sums / np.maximum(rows, 1)
    variances = (squares - shifts * sums + overall) / (rows + 1) + widening * overall
    varies = np.fmax.reduce(measurements) > np.fmin.reduce(measurements)
    return np.c_[centre] + shifts, np.where(np.c_[varies] & (variances > 0), variances, 1.0)

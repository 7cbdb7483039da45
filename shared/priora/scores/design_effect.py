"""The effective sample size of rows that are clustered by patient or by site.

A group of m rows is worth m / (1 + (m - 1) rho) independent ones (Kish's design effect). For a
regression slope, rho = rho_y rho_x, the product of the intraclass correlations of the class and of
the findings (Moulton's factor). Rows can also be compared within a group, so it is worth at least 1
+ (m - 1)(1 - rho_y)(1 - rho_x).
"""

import numpy as np

from priora.numerics.arrays import Floats, Indices

_PAIRS = 1000  # enough to estimate a correlation to about 0.03
_CASE_MIX = 0.1
"""The correlation that is discounted, because hospitals differ in their patients. Multiplied by a
hospital's size, even this much would reduce thousands of patients to a handful."""


def rows_per_patient(values: Floats, labels: Indices | None, groups: Indices) -> float:
    """The design effect: 1 for unrelated rows, up to the mean size of a group for exact copies."""
    return float(1 / row_weights(values, labels, groups).mean())


def row_weights(values: Floats, labels: Indices | None, groups: Indices) -> Floats:
    """Each row's weight: its group's effective size over its number of rows.

    `values` is rows by findings, and may have gaps. Without `labels`, rho_y is taken to be rho_x.
    """
    sizes = np.bincount(groups)[groups]
    if sizes.max(initial=1) == 1:
        return np.ones(len(groups))
    random = np.random.default_rng(0)
    rows, partners = _pairs(groups, random)
    if labels is None:
        unrelated = _pairs(np.zeros_like(groups), random)
        rho_y = rho_x = _correlation(values, (rows, partners), unrelated)
    else:
        same = labels[rows] == labels[partners]
        by_chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
        rho_y = max(1 - np.mean(~same) / by_chance, 0) if by_chance else 1
        rho_x = _correlation(values, (rows[same], partners[same]), _pairs(labels, random))
    rho = max(rho_y * rho_x - _CASE_MIX, 0) / (1 - _CASE_MIX)
    lower_bound = 1 + (sizes - 1) * (1 - rho_y) * (1 - rho_x)
    return np.asarray(np.maximum(1 / (1 + (sizes - 1) * rho), lower_bound / sizes))


def _pairs(groups: Indices, random: np.random.Generator) -> tuple[Indices, Indices]:
    """Rows that are paired at random within their groups, in random order."""
    shuffled = random.permutation(len(groups))
    rows = shuffled[np.argsort(groups[shuffled], kind="stable")]
    firsts = random.permutation(np.flatnonzero(np.diff(groups[rows]) == 0))
    return rows[firsts], rows[firsts + 1]


def _correlation(
    values: Floats, related: tuple[Indices, Indices], unrelated: tuple[Indices, Indices]
) -> float:
    """The interquartile mean of the findings' intraclass correlations.

    Each is 1 - (mean squared difference of `related` pairs) / (that of `unrelated` pairs).
    """
    within, overall = _mean_squares(values, *related), _mean_squares(values, *unrelated)
    defined = (overall > 0) & ~np.isnan(within)
    if not defined.any():
        return 1.0
    correlations = np.sort(1 - within[defined] / overall[defined])
    quarter = len(correlations) // 4
    return max(float(correlations[quarter : len(correlations) - quarter].mean()), 0)


def _mean_squares(values: Floats, rows: Indices, partners: Indices) -> Floats:
    """Each finding's mean squared difference, or NaN if no pair has both values."""
    with np.errstate(invalid="ignore", over="ignore"):
        squares = np.square(values[rows[:_PAIRS]] - values[partners[:_PAIRS]])
        known = np.isfinite(squares)
        return np.asarray(squares.sum(axis=0, where=known) / known.sum(axis=0))

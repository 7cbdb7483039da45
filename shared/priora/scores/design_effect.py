"""How many rows are worth one patient, when rows come in groups.

A group of m rows whose correlation is rho holds as much information as m / (1 + (m - 1) rho)
independent ones (Kish's design effect). For the slope of a regression, rho is the intraclass
correlation of the outcome times that of the predictor (Moulton's factor). Where both vary
within a group, as they do within a hospital, its rows can also be compared with each other, so each
further row is worth at least the product of the two shares of variance that lie within groups.
"""

import numpy as np

from priora.numerics.arrays import Floats, Indices

_PAIRS = 1000
_CASE_MIX = 0.1
"""The correlation that is put down to case mix, and discounted.

Hospitals differ in their patients. Multiplied by a hospital's size, even that weak correlation
would reduce thousands of patients to a handful.
"""


def rows_per_patient(values: Floats, labels: Indices | None, groups: Indices) -> float:
    """The design effect: 1 for unrelated rows, up to the mean size of a group for exact copies."""
    return float(1 / row_weights(values, labels, groups).mean())


def row_weights(values: Floats, labels: Indices | None, groups: Indices) -> Floats:
    """The part of a patient that each row is worth.

    `values` is rows by findings, and only its finite entries are compared. Without `labels`, the
    class is taken to be as alike within a group as the findings are.
    """
    sizes = np.bincount(groups)[groups]
    if sizes.max(initial=1) == 1:
        return np.ones(len(groups))
    random = np.random.default_rng(0)
    rows, partners = _pairs(groups, random)
    if labels is None:
        strangers = _pairs(np.zeros_like(groups), random)
        of_class = of_findings = _correlation(values, (rows, partners), strangers)
    else:
        same = labels[rows] == labels[partners]
        by_chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
        of_class = max(1 - np.mean(~same) / by_chance, 0) if by_chance else 1
        of_findings = _correlation(values, (rows[same], partners[same]), _pairs(labels, random))
    rho = max(of_class * of_findings - _CASE_MIX, 0) / (1 - _CASE_MIX)
    least = 1 + (sizes - 1) * (1 - of_class) * (1 - of_findings)
    return np.asarray(np.maximum(1 / (1 + (sizes - 1) * rho), least / sizes))


def _pairs(groups: Indices, random: np.random.Generator) -> tuple[Indices, Indices]:
    """Rows that are paired at random within their groups, in random order."""
    shuffled = random.permutation(len(groups))
    rows = shuffled[np.argsort(groups[shuffled], kind="stable")]
    firsts = random.permutation(np.flatnonzero(np.diff(groups[rows]) == 0))
    return rows[firsts], rows[firsts + 1]


def _correlation(
    values: Floats, related: tuple[Indices, Indices], strangers: tuple[Indices, Indices]
) -> float:
    """The interquartile mean of the findings' intraclass correlations.

    Each is 1 less the mean squared difference of `related` rows over that of `strangers`.
    """
    within, overall = _mean_squares(values, *related), _mean_squares(values, *strangers)
    judged = (overall > 0) & ~np.isnan(within)
    if not judged.any():
        return 1.0
    correlations = np.sort(1 - within[judged] / overall[judged])
    quarter = len(correlations) // 4
    return max(float(correlations[quarter : len(correlations) - quarter].mean()), 0)


def _mean_squares(values: Floats, rows: Indices, partners: Indices) -> Floats:
    """Each finding's mean squared difference, or NaN if no pair has both values."""
    with np.errstate(invalid="ignore", over="ignore"):
        squares = np.square(values[rows[:_PAIRS]] - values[partners[:_PAIRS]])
        known = np.isfinite(squares)
        return np.asarray(squares.sum(axis=0, where=known) / known.sum(axis=0))

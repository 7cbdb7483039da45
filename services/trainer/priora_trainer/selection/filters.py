"""Filter methods, which score findings without a classifier, and PCA."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import entr
from sklearn.decomposition import PCA

from priora.baselines.encoding import NumericEncoding, PrincipalComponents
from priora.codebook import BLANK, Measurement
from priora.codebook.variables import bin_index
from priora.numerics.arrays import Floats, Indices
from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import mdl_cuts
from priora_trainer.selection.searches import Merit, Subset

_MAX_BINS = 32
"""Bounds the size of the contingency tables. The MDL criterion usually stops well before."""


def discretise(cohort: Cohort, names: Sequence[str]) -> Indices:
    """Findings by rows. Measurements get Fayyad and Irani's MDL cuts, and unknown is state 0."""
    codes = np.zeros((len(names), len(cohort)), dtype=np.intp)
    for name, finding_codes in zip(names, codes, strict=True):
        column = cohort.codebook.position[name]
        known = ~np.isnan(cohort.values[:, column])
        values, labels = cohort.values[known, column], cohort.labels[known]
        if isinstance(cohort.codebook.findings[column], Measurement):
            measured = values != BLANK
            cuts = mdl_cuts(values[measured], labels[measured], _MAX_BINS) if measured.any() else ()
            values = bin_index((*cuts, BLANK), values)
        finding_codes[known] = values + 1
    return codes


def information_gains(codes: Indices, labels: Indices) -> Floats:
    """Each finding's mutual information with the class, in bits."""
    information, _ = _mutual_information(codes, labels)
    return information / math.log(2)


def correlation_merit(codes: Indices, labels: Indices) -> Merit:
    """Hall's CFS merit (1999), k r_cf / sqrt(k + k (k - 1) r_ff), for a subset of k findings.

    r_cf is their mean symmetric uncertainty with the class, and r_ff that with each other.
    """
    relevance = _symmetric_uncertainty(codes, labels)
    redundancy = np.array([_symmetric_uncertainty(codes, other) for other in codes])
    np.fill_diagonal(redundancy, 1)  # even for a constant, whose entropy is 0

    def merit(subset: Subset) -> float:
        members = np.zeros(len(codes))
        members[list(subset)] = 1
        return float(relevance @ members / math.sqrt(members @ redundancy @ members))

    return merit


def principal_components(cohort: Cohort, selection: Selection) -> PrincipalComponents:
    """The leading `count` components, or as many as hold the selection's share of `variance`."""
    columns = [column for _, column in sorted(cohort.codebook.position.items())]
    numeric = NumericEncoding.fit(cohort.codebook.findings, columns, cohort.values)
    features = numeric.features(cohort.values)
    if not features.shape[1]:
        return PrincipalComponents(numeric, np.zeros(0), np.zeros((0, 0)))
    tall = len(features) > features.shape[1]
    pca = PCA(svd_solver="covariance_eigh" if tall else "full").fit(features)
    wanted = selection.variance - 1e-12  # rounding may leave the cumulative sum just short
    enough = np.searchsorted(pca.explained_variance_ratio_.cumsum(), wanted) + 1
    axes = pca.components_[: selection.count or enough].T.copy()
    return PrincipalComponents(numeric, pca.mean_, axes)


def _symmetric_uncertainty(codes: Indices, other: Indices) -> Floats:
    information, entropies = _mutual_information(codes, other)
    return 2 * information / np.maximum(entropies, 1e-9)  # two constants would give 0 / 0


def _mutual_information(codes: Indices, other: Indices) -> tuple[Floats, Floats]:
    """Each finding's mutual information with `other`, and their summed entropies, in nats."""
    shape = len(codes), int(codes.max()) + 1, int(other.max()) + 1
    cells = (np.c_[: len(codes)] * shape[1] + codes) * shape[2] + other
    joint = np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape) / len(other)
    entropies = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return entropies - entr(joint).sum(axis=(1, 2)), entropies

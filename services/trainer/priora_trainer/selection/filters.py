"""Methods that judge findings without a classifier."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import entr
from sklearn.decomposition import PCA

from priora.baselines.encoding import Components, Matrix, Numeric
from priora.baselines.estimator import Labels
from priora.codebook import BLANK, Measurement
from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import mdl_cuts
from priora_trainer.selection.searches import Merit, Subset

_MOST_BINS = 32


def discretise(cohort: Cohort, names: Sequence[str]) -> Labels:
    """Findings by rows. Measurements are cut by description length, and unknown is state 0."""
    codes = np.zeros((len(names), len(cohort)), dtype=np.intp)
    for name, its_codes in zip(names, codes, strict=True):
        column = cohort.codebook.position[name]
        known = ~np.isnan(cohort.values[:, column])
        values, labels = cohort.values[known, column], cohort.labels[known]
        if isinstance(cohort.codebook.findings[column], Measurement):
            measured = values != BLANK
            cuts = (
                mdl_cuts(values[measured], labels[measured], _MOST_BINS) if measured.any() else ()
            )
            values = np.searchsorted((*cuts, BLANK), values, side="right")
        its_codes[known] = values + 1
    return codes


def information_gains(codes: Labels, labels: Labels) -> Matrix:
    """The bits that each finding tells about the class."""
    shared, _ = _mutual_information(codes, labels)
    return shared / math.log(2)


def correlation_merit(codes: Labels, labels: Labels) -> Merit:
    """Hall's CFS (1999): findings that go with the class, and not with each other."""
    relevance = _symmetric_uncertainty(codes, labels)
    redundancy = np.array([_symmetric_uncertainty(codes, other) for other in codes])

    np.fill_diagonal(redundancy, 1)  # even for a constant, which has no uncertainty to share

    def merit(subset: Subset) -> float:
        members = np.zeros(len(codes))
        members[list(subset)] = 1
        return float(relevance @ members / math.sqrt(members @ redundancy @ members))

    return merit


def principal_components(cohort: Cohort, selection: Selection) -> Components:
    """The leading `count` components, or as many as hold the selection's share of `variance`."""
    columns = [column for _, column in sorted(cohort.codebook.position.items())]
    numeric = Numeric.fit(cohort.codebook.findings, columns, cohort.values)
    features = numeric.features(cohort.values)
    if not features.shape[1]:
        return Components(numeric, np.zeros(0), np.zeros((0, 0)))
    tall = len(features) > features.shape[1]
    pca = PCA(svd_solver="covariance_eigh" if tall else "full").fit(features)
    enough = np.searchsorted(pca.explained_variance_ratio_.cumsum(), selection.variance - 1e-12) + 1
    return Components(numeric, pca.mean_, pca.components_[: selection.count or enough].T.copy())


def _symmetric_uncertainty(codes: Labels, other: Labels) -> Matrix:
    shared, separate = _mutual_information(codes, other)
    return 2 * shared / np.maximum(separate, 1e-9)


def _mutual_information(codes: Labels, other: Labels) -> tuple[Matrix, Matrix]:
    """The nats that each finding shares with `other`, and the sum of their two entropies."""
    shape = len(codes), int(codes.max()) + 1, int(other.max()) + 1
    cells = (np.c_[: len(codes)] * shape[1] + codes) * shape[2] + other
    joint = np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape) / len(other)
    separate = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return separate - entr(joint).sum(axis=(1, 2)), separate

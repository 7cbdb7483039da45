"""Residual correlations: those within the classes that a network does not reproduce."""

from collections.abc import Iterable

import numpy as np

from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.latent_classes import WeightedRows
from priora_trainer.learning.default.terms import Pair
from priora_trainer.learning.default.training_set import TrainingSet

_MAX_ROWS, _MAX_PRODUCTS = 20_000, 1e9  # rows, and rows times pairs: precision against time
_MIN_TOGETHER = 10  # rows that know both findings, below which a correlation is ignored


def excess_correlations(
    data: TrainingSet,
    patients: WeightedRows,
    columns: Indices,
    means: Floats,
    joint: Floats,
    pairs: Iterable[Pair] = (),
) -> tuple[Floats, Floats]:
    """For each of these findings, sum((observed r - model r)^2 - sampling variance) over the
    others, and that sum's standard error.

    Apart from `pairs`, the model has them independent given class and subtype, whose distribution
    is `joint`. `means` is findings by axes by classes by subtypes.
    """
    count = int(min(len(patients.labels), _MAX_ROWS, _MAX_PRODUCTS / max(len(columns), 1) ** 2))
    rows = patients.draw(count, np.random.default_rng(0))
    places, axes = np.nonzero(data.states.by_finding(np.abs(data.axes))[columns])
    owners, codes = columns[places], patients.codes[rows][:, columns[places]]
    known, means = codes >= 0, means[owners, axes]
    # Centring within each class removes the correlation that the diagnosis explains.
    centres = (means * joint).sum(axis=2) / joint.sum(axis=1)
    scores = data.axes[data.states.first[owners] + codes, axes] - centres.T[patients.labels[rows]]
    scores, known = (scores * known).astype(np.float32), known.astype(np.float32)
    roots = ((means - centres[:, :, None]) * np.sqrt(joint)).reshape(len(owners), joint.size)
    both, squares = known.T @ known + 1e-9, scores**2
    observed = scores.T @ scores / both
    noise = (squares.T @ squares / both - observed**2) * max(count / patients.size, 1) / both
    tested = (both >= _MIN_TOGETHER) & (owners[:, None] != owners)
    for pair in pairs:  # a pair's own table holds its dependence
        tested[np.ix_(*[np.isin(owners, pair)] * 2)] = False
    excess = (((observed - roots @ roots.T) ** 2 - noise) * tested).sum(axis=1)
    variances = 2 * (noise**2 * tested).sum(axis=1)
    members = places == np.arange(len(columns))[:, None]
    return members @ excess, np.sqrt(members @ variances)

"""Compares how findings go together in the cohort with how they do in a network."""

from collections.abc import Iterable

import numpy as np

from priora.numerics.arrays import Floats, Indices
from priora_trainer.learning.default.sample import TrainingSet
from priora_trainer.learning.default.subtypes import Patients
from priora_trainer.learning.default.terms import Pair

_MOST_ROWS, _MOST_PRODUCTS = 20_000, 1e9
_FEWEST_TOGETHER = 10


def excess_correlations(
    sample: TrainingSet,
    patients: Patients,
    columns: Indices,
    means: Floats,
    joint: Floats,
    pairs: Iterable[Pair] = (),
) -> tuple[Floats, Floats]:
    """For each of these findings, the sum of the squares of its correlations with the others that
    the network lacks, less what chance would give. Then the standard error of that.

    In the network they are independent given the class and the subtype, whose distribution is
    `joint`, except for `pairs`. `means` is findings by axes by classes by subtypes.
    """
    count = int(min(len(patients.labels), _MOST_ROWS, _MOST_PRODUCTS / max(len(columns), 1) ** 2))
    rows = patients.draw(count, np.random.default_rng(0))
    places, axes = np.nonzero(sample.states.by_finding(np.abs(sample.axes))[columns])
    owners, codes = columns[places], patients.codes[rows][:, columns[places]]
    known, means = codes >= 0, means[owners, axes]
    # Both sides are taken within the classes, which the diagnosis alone does not explain.
    centres = (means * joint).sum(axis=2) / joint.sum(axis=1)
    scores = (
        sample.axes[sample.states.first[owners] + codes, axes] - centres.T[patients.labels[rows]]
    )
    scores, known = (scores * known).astype(np.float32), known.astype(np.float32)
    roots = ((means - centres[:, :, None]) * np.sqrt(joint)).reshape(len(owners), joint.size)
    both, squares = known.T @ known + 1e-9, scores**2
    observed = scores.T @ scores / both
    chance = (squares.T @ squares / both - observed**2) * max(count / patients.size, 1) / both
    judged = (both >= _FEWEST_TOGETHER) & (owners[:, None] != owners)
    for pair in pairs:  # a pair's own table holds its dependence
        judged[np.ix_(*[np.isin(owners, pair)] * 2)] = False
    excess = (((observed - roots @ roots.T) ** 2 - chance) * judged).sum(axis=1)
    variances = 2 * (chance**2 * judged).sum(axis=1)
    members = places == np.arange(len(columns))[:, None]
    return members @ excess, np.sqrt(members @ variances)

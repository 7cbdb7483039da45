"""Compares how findings go together in the cohort with how they do in a network."""

import numpy as np

from priora.arrays import Floats, Indices
from priora_trainer.learning.default.sample import Sample
from priora_trainer.learning.default.subtypes import Patients

_MOST_ROWS, _MOST_PRODUCTS = 20_000, 1e9
_FEWEST_TOGETHER = 10


def excess_correlations(
    sample: Sample, patients: Patients, columns: Indices, means: Floats, joint: Floats
) -> tuple[Floats, Floats]:
    """For each two of these findings: the square of the correlation that the network lacks, less
    what chance would give, and what chance would give.

    In the network they are independent given the class and the subtype, whose distribution is
    `joint`. `means` is findings by classes by subtypes, of the findings' scores.
    """
    count = int(min(len(patients.labels), _MOST_ROWS, _MOST_PRODUCTS / max(len(columns), 1) ** 2))
    rows = patients.draw(count, np.random.default_rng(0))
    codes = patients.codes[rows][:, columns]
    known, means = codes >= 0, means[columns]
    # Both sides are taken within the classes, which the diagnosis alone does not explain.
    centres = (means * joint).sum(axis=2) / joint.sum(axis=1)
    scores = sample.scores[sample.states.first[columns] + codes] - centres.T[patients.labels[rows]]
    scores, known = (scores * known).astype(np.float32), known.astype(np.float32)
    roots = ((means - centres[:, :, None]) * np.sqrt(joint)).reshape(len(columns), joint.size)
    both, squares = known.T @ known + 1e-9, scores**2
    observed = scores.T @ scores / both
    chance = (squares.T @ squares / both - observed**2) * max(count / patients.size, 1) / both
    judged = both >= _FEWEST_TOGETHER
    np.fill_diagonal(judged, False)
    return ((observed - roots @ roots.T) ** 2 - chance) * judged, chance * judged

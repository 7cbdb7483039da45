"""Factor analysis of the findings' normal scores."""

import numpy as np

from priora.numerics.arrays import Floats

_FACTORS, _MAX_ROWS = 6, 2000  # accuracy against time
NOISE = 0.5  # the noise variance that is subtracted from each eigenvalue, as in probabilistic PCA


def expected_scores(scores: Floats, known: Floats) -> Floats:
    """Rows by findings: each unknown score's conditional mean, and 0 for a known one.

    This is Thomson's regression estimate, with loadings from principal components. Floors of 0.1
    keep a rarely known or fully explained finding from dominating.
    """
    rows = slice(None, None, len(scores) // _MAX_ROWS + 1)
    seen = np.maximum(known[rows].mean(axis=0), 0.1)
    axes, variances = principal_axes(scores[rows] / seen, 1 / seen - 1, _FACTORS)
    loadings, count = axes * np.sqrt(np.maximum(variances - NOISE, 0)), len(variances)
    weights = loadings / np.maximum(1 - (loadings**2).sum(axis=1), 0.1)[:, None]
    precisions = known @ (weights[:, :, None] * loadings[:, None]).reshape(len(weights), count**2)
    precisions = precisions.reshape(len(known), count, count) + np.eye(count)
    factors = np.linalg.solve(precisions, (scores @ weights)[:, :, None])[:, :, 0]
    return factors @ loadings.T * (1 - known)


def principal_axes(scores: Floats, excess: Floats | float, rank: int) -> tuple[Floats, Floats]:
    """The leading eigenpairs of the scores' second moments, less `excess` on their diagonal.

    Randomised subspace iteration (Halko et al., 2011) avoids forming that matrix.
    """
    width = scores.shape[1]

    def moments(axes: Floats) -> Floats:
        return scores.T @ (scores @ axes) / len(scores) - (axes.T * excess).T

    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(width, min(3 * rank, width))))[0]
    for _ in range(4 if width > 3 * rank else 0):
        axes = np.linalg.qr(moments(axes))[0]
    variances, rotation = np.linalg.eigh(axes.T @ moments(axes))
    return (axes @ rotation)[:, -rank:], np.maximum(variances[-rank:], 0)

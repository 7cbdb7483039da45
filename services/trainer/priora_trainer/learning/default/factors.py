"""Common factors behind the findings' scores."""

import numpy as np

from priora.numerics.arrays import Floats

_FACTORS, _MOST_ROWS = 6, 2000

NOISE = 0.5
"""The variance of a principal component that is put down to the findings' own noise."""


def expected_scores(scores: Floats, known: Floats) -> Floats:
    """Rows by findings: what the known scores predict of each unknown one, and 0 elsewhere.

    This is Thomson's regression estimate, with loadings from principal components.
    """
    rows = slice(None, None, len(scores) // _MOST_ROWS + 1)
    seen = np.maximum(known[rows].mean(axis=0), 0.1)
    axes, variances = principal_axes(scores[rows] / seen, 1 / seen - 1, _FACTORS)
    loadings, count = axes * np.sqrt(np.maximum(variances - NOISE, 0)), len(variances)
    pulls = loadings / np.maximum(1 - (loadings**2).sum(axis=1), 0.1)[:, None]
    precisions = known @ (pulls[:, :, None] * loadings[:, None]).reshape(len(pulls), count**2)
    precisions = precisions.reshape(len(known), count, count) + np.eye(count)
    factors = np.linalg.solve(precisions, (scores @ pulls)[:, :, None])[:, :, 0]
    expected: Floats = factors @ loadings.T * (1 - known)
    return expected


def principal_axes(scores: Floats, excess: Floats | float, most: int) -> tuple[Floats, Floats]:
    """The leading eigenvectors and eigenvalues of the scores' second moments, less an `excess` on
    their diagonal. Subspace iteration never forms that matrix, so wide tables stay cheap."""
    width = scores.shape[1]

    def moments(axes: Floats) -> Floats:
        return scores.T @ (scores @ axes) / len(scores) - (axes.T * excess).T

    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(width, min(3 * most, width))))[0]
    for _ in range(4 if width > 3 * most else 0):
        axes = np.linalg.qr(moments(axes))[0]
    variances, turns = np.linalg.eigh(axes.T @ moments(axes))
    return (axes @ turns)[:, -most:], np.maximum(variances[-most:], 0)

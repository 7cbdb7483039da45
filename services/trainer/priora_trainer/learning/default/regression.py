"""Multinomial logistic regression with normal priors, whose variances the rows choose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from priora.model.regression import Design
from priora.numerics.arrays import Floats, Indices
from priora.numerics.newton import minimise

_ROUNDS = 6
_OWN_DEGREES, _FAMILY_DEGREES = 2.0, 8.0
"""The degrees of freedom of the priors on a feature's variance, and on a family's."""

_MOST_LOOSENING = 30.0
"""How far a family's variance may grow. Where classes are separable, nothing else bounds it."""

_SETTLED = 0.02
"""The Newton decrement at which a fit is done."""

_CHUNK = 1 << 18


class NormalPrior(NamedTuple):
    """For each feature, shared and then own: its coefficient's mean and standard deviation.

    Each variance is rescaled by empirical Bayes (automatic relevance determination), around a scale
    that its family has in common. Family 0 stays as it is.
    """

    means: Floats
    deviations: Floats
    families: Indices


class Solution(NamedTuple):
    """The most probable `coefficients`, their `covariance` by Laplace's approximation, the prior's
    `mean` and `precision`, and the log probabilities, classes by rows."""

    coefficients: Floats
    covariance: Floats
    mean: Floats
    precision: Floats
    logs: Floats


@dataclass(frozen=True)
class Problem:
    """`offsets` are added to the scores, as classes by rows or by 1. `weights` are in patients."""

    design: Design
    offsets: Floats
    labels: Indices
    weights: Floats

    def take(self, rows: Indices) -> Problem:
        offsets = self.offsets[:, rows] if self.offsets.shape[1] > 1 else self.offsets
        return Problem(self.design.take(rows), offsets, self.labels[rows], self.weights[rows])

    def logs(self, coefficients: Floats) -> Floats:
        scores = self.offsets + np.vstack(
            [np.zeros(len(self.labels)), self.design.scores(coefficients)]
        )
        scores -= scores.max(axis=0)
        logs: Floats = scores - np.log(np.exp(scores).sum(axis=0))
        return logs

    def solve(self, prior: NormalPrior) -> Solution:
        """MacKay's evidence framework: a Newton step, then the variances that it speaks for."""
        others, _, shared = self.design.shared.shape
        features = np.concatenate(
            [np.arange(shared), np.tile(np.arange(shared, len(prior.means)), others)]
        )
        mean, families = prior.means[features], prior.families
        scales, own = np.ones(families.max() + 1), np.ones(len(families))
        # Each class, the first included, has the same prior, which correlates the contrasts.
        coupling = (features[:, None] == features) * -1 / (others + 1) * (features >= shared)
        coupling += np.eye(len(features))

        def precision() -> Floats:
            variances: Floats = prior.deviations**2 * scales[families] * own
            return np.asarray(coupling / variances[features])

        fit = self.newton(mean, precision(), mean, steps=1)
        for _ in range(_ROUNDS):
            fit = self.newton(mean, precision(), fit.coefficients, steps=1)
            moved = fit.coefficients - mean
            pulls = np.einsum("ij,ij->i", fit.covariance, fit.precision)
            squares = np.bincount(features, moved * (fit.precision @ moved), len(own)) * own
            freedom = np.bincount(features, 1 - pulls, len(own))
            own = np.where(families > 0, (squares + _OWN_DEGREES) / (freedom + _OWN_DEGREES), 1)
            in_family = np.bincount(families, squares / own) * scales + _FAMILY_DEGREES
            scales = in_family / (np.bincount(families, freedom) + _FAMILY_DEGREES)
            scales[0], scales[1:] = 1, np.minimum(scales[1:], _MOST_LOOSENING)
        return self.newton(mean, precision(), fit.coefficients)

    def newton(self, mean: Floats, precision: Floats, start: Floats, steps: int = 40) -> Solution:
        """The posterior mode under a fixed normal prior."""

        def loss(coefficients: Floats, logs: Floats) -> float:
            shift, own = coefficients - mean, logs[self.labels, np.arange(len(self.labels))]
            return float(shift @ precision @ shift / 2 - own @ self.weights)

        def differentiate(coefficients: Floats, logs: Floats) -> tuple[Floats, Floats]:
            gradient, hessian = self._derivatives(logs)
            return gradient + precision @ (coefficients - mean), hessian + precision

        mode = minimise(
            self.logs,
            differentiate,
            start,
            tolerance=_SETTLED,
            max_steps=steps,
            invert=inverse,
            loss=loss,
        )
        return Solution(mode.point, mode.inverse_hessian, mean, precision, mode.fitted)

    def _derivatives(self, logs: Floats) -> tuple[Floats, Floats]:
        """The gradient and Hessian of the negative log likelihood."""
        shared, own = self.design
        chances = np.exp(logs[1:])
        errors = self.weights * (chances - (self.labels == np.arange(1, len(logs))[:, None]))
        gradient = np.concatenate([np.tensordot(errors, shared), (errors @ own).ravel()])
        hessian, step = np.zeros((len(gradient), len(gradient))), _CHUNK // len(gradient) + 1
        for rows in (slice(start, start + step) for start in range(0, len(own), step)):
            hessian += _information(
                shared[:, rows], own[rows], chances[:, rows, None], self.weights[rows, None]
            )
        return gradient, hessian


def _information(shared: Floats, own: Floats, chances: Floats, weights: Floats) -> Floats:
    """The weighted sum over rows of the features' covariance under each row's probabilities."""
    if len(shared) == 1:
        roots = np.hstack([shared[0], own]) * np.sqrt(weights * chances[0] * (1 - chances[0]))
        return np.asarray(roots.T @ roots)
    shared, own = shared * np.sqrt(weights), own * np.sqrt(weights)
    weighted, by_class, width = chances * shared, chances * own, shared.shape[2]
    means = np.hstack([weighted.sum(axis=0), *by_class])
    information: Floats = -(means.T @ means)
    information[:width, :width] += np.tensordot(weighted, shared, axes=([0, 1], [0, 1]))
    for label, start in enumerate(range(width, len(information), own.shape[1])):
        block, side = slice(start, start + own.shape[1]), weighted[label].T @ own
        information[:width, block] += side
        information[block, :width] += side.T
        information[block, block] += own.T @ by_class[label]
    return information


def inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix, in a third of the time of a general inverse."""
    upper, _ = lapack.dpotri(lapack.dpotrf(matrix)[0])
    symmetric: Floats = upper + upper.T - np.diag(upper.diagonal())
    return symmetric

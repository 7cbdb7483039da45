"""Bayesian multinomial logistic regression, with prior variances chosen by empirical Bayes.

A coefficient's prior is normal, with variance deviation^2 * (its group's scale) * (its own scale).
Scales follow MacKay's (1992) fixed point for the marginal likelihood, under Laplace's approximation
and a hyperprior on v degrees of freedom (automatic relevance determination):

    scale = (sum((coefficient - mean)^2 / unscaled variance) + v) / (effective parameters + v)
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_softmax

from priora.model.regression import DesignMatrix
from priora.numerics.arrays import Floats, Indices
from priora.numerics.newton import minimise

_ROUNDS = 6  # of the fixed point: convergence against time
_OWN_DEGREES, _GROUP_DEGREES = 2.0, 8.0  # v; more holds a scale nearer to 1
_MAX_GROUP_SCALE = 30.0  # where classes are separable, nothing else bounds it
_TOLERANCE = 0.02  # about twice the log posterior that is left to gain
_CHUNK = 1 << 18  # design entries at a time, to stay in the processor's cache


class NormalPrior(NamedTuple):
    """For each feature, shared and then own. The variances in group 0 are not rescaled."""

    means: Floats
    deviations: Floats
    groups: Indices


class LaplaceFit(NamedTuple):
    """The posterior's mode and `covariance`, the prior's `mean` and `precision`, and the fitted log
    probabilities, classes by rows."""

    coefficients: Floats
    covariance: Floats
    mean: Floats
    precision: Floats
    logs: Floats


@dataclass(frozen=True)
class LogisticProblem:
    """`offsets` are added to the scores, as classes by rows or by 1. `weights` are in patients."""

    design: DesignMatrix
    offsets: Floats
    labels: Indices
    weights: Floats

    def take(self, rows: Indices) -> LogisticProblem:
        offsets = self.offsets[:, rows] if self.offsets.shape[1] > 1 else self.offsets
        design = self.design.take(rows)
        return LogisticProblem(design, offsets, self.labels[rows], self.weights[rows])

    def logs(self, coefficients: Floats) -> Floats:
        scores = np.vstack([np.zeros(len(self.labels)), self.design.scores(coefficients)])
        return np.asarray(log_softmax(self.offsets + scores, axis=0))

    def solve(self, prior: NormalPrior) -> LaplaceFit:
        """Alternates Newton steps with updates of the prior variances."""
        others, _, shared = self.design.shared.shape
        features = np.concatenate(
            [np.arange(shared), np.tile(np.arange(shared, len(prior.means)), others)]
        )
        mean, groups = prior.means[features], prior.groups
        scales, own = np.ones(groups.max() + 1), np.ones(len(groups))
        # Each class, the first included, has the same prior, which correlates the contrasts.
        coupling = (features[:, None] == features) * -1 / (others + 1) * (features >= shared)
        coupling += np.eye(len(features))

        def precision() -> Floats:
            variances: Floats = prior.deviations**2 * scales[groups] * own
            return np.asarray(coupling / variances[features])

        fit = self.newton(mean, precision(), mean, steps=1)
        for _ in range(_ROUNDS):
            fit = self.newton(mean, precision(), fit.coefficients, steps=1)
            shift = fit.coefficients - mean
            shrinkage = np.einsum("ij,ij->i", fit.covariance, fit.precision)
            squares = np.bincount(features, shift * (fit.precision @ shift), len(own)) * own
            effective = np.bincount(features, 1 - shrinkage, len(own))
            own = np.where(groups > 0, (squares + _OWN_DEGREES) / (effective + _OWN_DEGREES), 1)
            in_group = np.bincount(groups, squares / own) * scales + _GROUP_DEGREES
            scales = in_group / (np.bincount(groups, effective) + _GROUP_DEGREES)
            scales[0], scales[1:] = 1, np.minimum(scales[1:], _MAX_GROUP_SCALE)
        return self.newton(mean, precision(), fit.coefficients)

    def newton(self, mean: Floats, precision: Floats, start: Floats, steps: int = 40) -> LaplaceFit:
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
            tolerance=_TOLERANCE,
            max_steps=steps,
            invert=inverse,
            loss=loss,
        )
        return LaplaceFit(mode.point, mode.inverse_hessian, mean, precision, mode.fitted)

    def _derivatives(self, logs: Floats) -> tuple[Floats, Floats]:
        """The gradient and Hessian of the negative log likelihood."""
        shared, own = self.design
        fitted = np.exp(logs[1:])
        errors = self.weights * (fitted - (self.labels == np.arange(1, len(logs))[:, None]))
        gradient = np.concatenate([np.tensordot(errors, shared), (errors @ own).ravel()])
        hessian, step = np.zeros((len(gradient), len(gradient))), _CHUNK // len(gradient) + 1
        for rows in (slice(start, start + step) for start in range(0, len(own), step)):
            hessian += _information(
                shared[:, rows], own[rows], fitted[:, rows, None], self.weights[rows, None]
            )
        return gradient, hessian


def _information(shared: Floats, own: Floats, fitted: Floats, weights: Floats) -> Floats:
    """The Fisher information: the features' covariance under each row's `fitted`, summed."""
    if len(shared) == 1:
        roots = np.hstack([shared[0], own]) * np.sqrt(weights * fitted[0] * (1 - fitted[0]))
        return np.asarray(roots.T @ roots)
    shared, own = shared * np.sqrt(weights), own * np.sqrt(weights)
    weighted, by_class, width = fitted * shared, fitted * own, shared.shape[2]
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
    """By Cholesky factorisation, in a third of the time of a general inverse."""
    upper, _ = lapack.dpotri(lapack.dpotrf(matrix)[0])
    symmetric: Floats = upper + upper.T - np.diag(upper.diagonal())
    return symmetric

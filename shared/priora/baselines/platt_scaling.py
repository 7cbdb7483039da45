"""Calibrating and smoothing a predictor's probabilities."""

from dataclasses import dataclass

import numpy as np

from priora.numerics.arrays import Floats, Indices

_LOG_SLOPE, _LOG_KNEE = (-7.0, 5.0), (-2.0, 5.0)
"""Bounds that keep both finite, yet let the curve be nearly flat, linear or logarithmic."""


def floored_log(probabilities: Floats) -> Floats:
    """Finite even for 0: the floor is near the smallest normal float."""
    return np.log(np.maximum(probabilities, 1e-300, dtype=np.float64))


def smoothed(probabilities: Floats, rows: int) -> Floats:
    """Additive smoothing with one pseudo-row in all, so that no class is ever ruled out."""
    classes: int = probabilities.shape[1]
    return (rows * probabilities + 1 / classes) / (rows + 1)


@dataclass(frozen=True)
class PlattScaling:
    """logit = slope * knee * asinh(m / knee) + shift, where m is a class's log probability.

    That is linear in m near 0 and logarithmic beyond `knee`. The damping is for naive Bayes and
    K*, which are overconfident where correlated findings count the same evidence many times.
    With `shifts` of 0 it is temperature scaling, which never changes the likeliest class.
    """

    kind = "platt_scaling"

    slope: float
    knee: float
    shifts: Floats

    @classmethod
    def fit(cls, log_p: Floats, labels: Indices, *, shift: bool) -> PlattScaling:
        """The calibration of least log loss, for out-of-fold log probabilities.

        It uses Platt's (1999) smoothed targets, (n + 1) / (n + 2) for a class of n rows, so that a
        perfect separation of a few rows does not make the slope infinite.
        """
        from scipy.optimize import minimize  # slow to import, and checking a study does not need it
        from scipy.special import softmax

        rows, classes = log_p.shape
        smoothing = np.c_[1 / (np.bincount(labels)[labels] + 2)]
        is_label = np.c_[labels] == np.arange(classes)
        targets = np.where(is_label, 1 - smoothing, smoothing / (classes - 1))

        def at(point: Floats) -> PlattScaling:
            return cls(float(np.exp(point[0])), float(np.exp(point[1])), point[2:].copy())

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            tried = at(point)
            logits = tried.logits(log_p)
            probabilities = softmax(logits, axis=1)
            errors = probabilities - targets
            by_slope = logits - tried.shifts
            by_knee = by_slope - tried.slope * log_p / np.hypot(1, log_p / tried.knee)
            gradient = np.r_[np.vdot(errors, by_slope), np.vdot(errors, by_knee), errors.sum(0)]
            return -np.vdot(targets, floored_log(probabilities)) / rows, gradient / rows

        bounds = [_LOG_SLOPE, _LOG_KNEE, *[(None, None) if shift else (0, 0)] * classes]
        return at(minimize(loss_and_gradient, np.zeros(2 + classes), jac=True, bounds=bounds).x)

    def logits(self, log_probabilities: Floats) -> Floats:
        return self.slope * self.knee * np.arcsinh(log_probabilities / self.knee) + self.shifts

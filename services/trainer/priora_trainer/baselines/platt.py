"""Fits a baseline's calibration to out-of-fold log probabilities, after Platt (1999)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from priora.baselines.platt_scaling import PlattScaling, floored_log
from priora.numerics.arrays import Floats, Indices

_LOG_SLOPE, _LOG_KNEE = (-7.0, 5.0), (-2.0, 5.0)
"""Bounds that keep both finite, yet let the curve be nearly flat, linear or logarithmic."""


def fit_platt_scaling(log_p: Floats, labels: Indices, *, shift: bool) -> PlattScaling:
    """The calibration of least log loss. Without `shift`, it never changes the likeliest class.

    It uses Platt's smoothed targets, (n + 1) / (n + 2) for a class of n rows, so that a perfect
    separation of a few rows does not make the slope infinite.
    """
    classes = log_p.shape[1]
    smoothing = np.c_[1 / (np.bincount(labels)[labels] + 2)]
    targets = np.where(
        np.c_[labels] == np.arange(classes), 1 - smoothing, smoothing / (classes - 1)
    )

    def calibration(point: Floats) -> PlattScaling:
        return PlattScaling(float(np.exp(point[0])), float(np.exp(point[1])), point[2:].copy())

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        tried = calibration(point)
        logits = tried.logits(log_p)
        probabilities = softmax(logits, axis=1)
        errors = probabilities - targets
        by_slope = logits - tried.shifts
        by_knee = by_slope - tried.slope * log_p / np.hypot(1, log_p / tried.knee)
        gradient = np.r_[np.vdot(errors, by_slope), np.vdot(errors, by_knee), errors.sum(axis=0)]
        return -np.vdot(targets, floored_log(probabilities)) / len(labels), gradient / len(labels)

    bounds = [_LOG_SLOPE, _LOG_KNEE, *[(None, None) if shift else (0, 0)] * classes]
    return calibration(
        minimize(loss_and_gradient, np.zeros(2 + classes), jac=True, bounds=bounds).x
    )

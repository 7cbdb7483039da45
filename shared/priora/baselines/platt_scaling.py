"""Calibrating and smoothing a predictor's probabilities."""

from dataclasses import dataclass

import numpy as np

from priora.numerics.arrays import Floats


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
    With `shifts` of 0 it is temperature scaling.
    """

    kind = "platt_scaling"

    slope: float
    knee: float
    shifts: Floats

    def logits(self, log_probabilities: Floats) -> Floats:
        return self.slope * self.knee * np.arcsinh(log_probabilities / self.knee) + self.shifts

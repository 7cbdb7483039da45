"""The probability that each finding tells the classes apart at all, by empirical Bayes."""

import numpy as np
from scipy.special import expit

from priora.numerics.arrays import Floats

_SIGNALS = np.array([1.0, 4.0, 16.0, 64.0])[:, None]
"""Variances of a real difference between classes, in units of its sampling variance."""

_PRESUMED = 2.0
"""Informative findings that are imagined beside the real ones, since someone chose the columns."""

_ROUNDS = 50
_TINY = 1e-9


def relevance(evidence: Floats) -> Floats:
    """From log Bayes factors, findings by samples. The prior is the findings' own mean, by EM.

    So a weak finding is kept among informative ones, and doubted among many that are noise.
    """
    chances = np.full_like(evidence, 0.5)
    for _ in range(_ROUNDS):
        informative, noise = chances.sum(axis=0) + _PRESUMED, (1 - chances).sum(axis=0)
        chances = expit(evidence + np.log(informative / (noise + _TINY)))
    return chances


def log_bayes_factor(counts: Floats, *, scale: bool) -> Floats:
    """For a difference between the classes, from counts, samples by classes by states.

    It averages over chi-squared for any difference and, along a scale, for a trend.
    """
    by_class, by_state = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    pooled = by_state / (by_state.sum(axis=2, keepdims=True) + _TINY)
    excess = (counts - by_class * pooled) / np.sqrt(by_class + _TINY)
    classes = np.maximum((by_class > 0).sum(axis=(1, 2)) - 1, 0)
    states = np.maximum((by_state > 0).sum(axis=(1, 2)) - 1, 0)
    tests = [((excess**2 / (pooled + _TINY)).sum(axis=(1, 2)), classes * states)]
    if scale:
        ranks = pooled.cumsum(axis=2) - pooled / 2 - 0.5
        spread = (pooled * ranks**2).sum(axis=(1, 2)) + _TINY
        trend = ((excess * ranks).sum(axis=2) ** 2).sum(axis=1) / spread
        tests.append((trend, classes * (states > 0)))
    factors = np.vstack(
        [chi2 * _SIGNALS / (1 + _SIGNALS) - free * np.log1p(_SIGNALS) for chi2, free in tests]
    )
    mean: Floats = np.logaddexp.reduce(factors / 2) - np.log(len(factors))
    return mean

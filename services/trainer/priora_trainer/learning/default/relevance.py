"""The posterior probability that a finding is associated with the class, by empirical Bayes."""

import numpy as np
from scipy.special import expit

from priora.numerics.arrays import Floats

_SIGNALS = np.array([1.0, 4.0, 16.0, 64.0])[:, None]  # the grid for g in `log_bayes_factor`
_PRIOR_RELEVANT = 2.0  # a pseudo-count of relevant findings, since someone chose the columns
_ROUNDS = 50  # of EM
_TINY = 1e-9


def relevance(evidence: Floats) -> Floats:
    """From log Bayes factors, findings by fits, with the prior share of relevant ones fitted by EM.

    So a weak finding is kept among informative ones, and discounted among many that are noise.
    """
    posterior = np.full_like(evidence, 0.5)
    for _ in range(_ROUNDS):
        informative, noise = posterior.sum(axis=0) + _PRIOR_RELEVANT, (1 - posterior).sum(axis=0)
        posterior = expit(evidence + np.log(informative / (noise + _TINY)))
    return posterior


def log_bayes_factor(counts: Floats, *, scale: bool) -> Floats:
    """For association with the class, from counts, fits by classes by states.

    A chi-squared statistic X on d degrees of freedom, where an effect has g times the sampling
    variance, gives 2 log BF = X g / (1 + g) - d log(1 + g). BF is averaged over g, and over
    Pearson's statistic and, on a `scale`, that for a trend in ranks.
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
        [chi2 * _SIGNALS / (1 + _SIGNALS) - df * np.log1p(_SIGNALS) for chi2, df in tests]
    )
    mean: Floats = np.logaddexp.reduce(factors / 2) - np.log(len(factors))
    return mean

"""P(state | class), by kernel smoothing, Dirichlet smoothing and empirical Bayes shrinkage.

With n the counts smoothed over neighbouring states, and p the frequencies of all classes pooled:

    q(s | y) = (n(s, y) + m p(s)) / (n(y) + m)
    P(s | y) = p(s) + relevance * (mean q(s | y) - p(s))

The mean is over kernel widths and m, weighted by tempered leave-one-out likelihood. Relevance is
the posterior probability that the finding is associated with the class.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from priora.codebook import Codebook
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices, normalised

_WIDTHS = np.array([1e-4, 0.05, 0.12, 0.25])  # as parts of the scale; the first smooths nothing
_PSEUDO_COUNTS = np.array([1.0, 4.0, 16.0, 64.0])[:, None, None, None, None]  # the grid for m
_POWER = 0.35  # tempers the leave-one-out likelihood, which is itself a noisy estimate
_TAIL_SHARE, _TAIL_PATIENTS = 0.02, 30  # a tail holds the lesser: variance against bias
_BLOCK = 1 << 13  # counts at a time, to stay in the processor's cache
_SIGNALS = np.array([1.0, 4.0, 16.0, 64.0])[:, None]  # the grid for g in `_log_bayes_factor`
_PRIOR_RELEVANT = 2.0  # a pseudo-count of relevant findings, since someone chose the columns
_ROUNDS = 50  # of EM
_TINY = 1e-9


class Likelihoods(NamedTuple):
    """`likelihoods` is fits by states by classes. For the first fit, each finding has the part of
    its sampling variance that smoothing leaves, and its `relevance`."""

    likelihoods: Floats
    retained_variance: Floats
    relevance: Floats

    def ratios(self, base_rate: Floats) -> Floats:
        """log P(state | class) / P(state)."""
        return np.log(self.likelihoods / (self.likelihoods @ base_rate)[:, :, None])


def fit_likelihoods(
    states: StateIndex, segments: Indices, counts: Floats, active: NDArray[np.bool_]
) -> Likelihoods:
    """From counts, fits by states by classes. A finding that is not `active` has relevance 0."""
    fits, _, classes = counts.shape
    alike = defaultdict(list)
    for column in range(len(active)):
        alike[tuple(segments[states.of(column)].tolist())].append(column)
    smoothed, retained_variance = np.empty_like(counts), np.empty(len(active))
    evidence = np.empty((len(active), fits))
    for own, members in alike.items():
        kernels, scale = smoothing_kernels(np.array(own)), len(set(own)) < len(own)
        step = _BLOCK // (fits * classes * len(own)) + 1
        for columns in np.split(np.array(members), range(step, len(members), step)):
            places = states.first[columns, None] + np.arange(len(own))
            stacked = counts[:, places].swapaxes(2, 3).reshape(-1, classes, len(own))
            tables, by_fit = _smoothed(stacked, kernels)
            smoothed[:, places] = tables.reshape(fits, len(columns), classes, -1).swapaxes(2, 3)
            retained_variance[columns] = by_fit[: len(columns)]
            evidence[columns] = _log_bayes_factor(stacked, scale=scale).reshape(fits, -1).T
    relevant = np.zeros_like(evidence)
    relevant[active] = _relevance(evidence[active])
    pooled = counts.sum(axis=2) + 0.5 / states.sizes[states.columns]
    pooled /= states.by_finding(pooled.T).T[:, states.columns]
    smoothed -= pooled[:, :, None]
    shrunk = pooled[:, :, None] + relevant.T[:, states.columns, None] * smoothed
    return Likelihoods(shrunk, retained_variance * relevant[:, 0], relevant[:, 0])


def with_pooled_tails(
    codebook: Codebook, states: StateIndex, segments: Indices, counts: Floats
) -> Floats:
    """Counts, fits by states by classes, in which each tail's knots share their class proportions.

    Alone, the outermost knots' few patients would make risk swing, or fall back to the base rate.
    """
    totals = counts[0].sum(axis=1) * (segments >= 0)
    patients = states.by_finding(totals)[states.columns]
    below = totals.cumsum() - totals
    below -= below[states.first][states.columns]
    knotted = np.array([bool(getattr(each, "knots", None)) for each in codebook.findings], bool)
    tail = np.minimum(patients * _TAIL_SHARE, _TAIL_PATIENTS) * knotted[states.columns]
    lower, upper = below < tail, (patients - below - totals < tail) & (segments >= 0)
    joins = (lower[1:] | upper[:-1]) & (states.codes[1:] > 0) & (segments[1:] == segments[:-1])
    starts = np.flatnonzero(~np.insert(joins, 0, False)[: len(states)])
    if len(starts) == len(states):
        return counts
    sizes = np.diff(starts, append=len(states))
    mixes = normalised(np.add.reduceat(counts, starts, axis=1) + 1e-12).repeat(sizes, axis=1)
    pooled: Floats = mixes * counts.sum(axis=2, keepdims=True)
    return pooled


def smoothing_kernels(segments: Indices) -> Floats:
    """Gaussian kernels, widths by states by states, that are zero between segments."""
    together, places = segments[:, None] == segments, np.arange(len(segments)) / len(segments)
    widths = _WIDTHS if together.sum(axis=0).max() > 2 else _WIDTHS[:1]
    kernels = np.exp(-0.5 * ((places[:, None] - places) / widths[:, None, None]) ** 2)
    return np.where(together, kernels, 0)


def _smoothed(counts: Floats, kernels: Floats) -> tuple[Floats, Floats]:
    """The mean of q, as fits by classes by states like `counts`, and its retained variance."""
    column = counts.sum(axis=1, keepdims=True) + 0.5 / counts.shape[-1]

    def convolve(table: Floats) -> Floats:
        return (table.reshape(-1, table.shape[-1]) @ kernels).reshape(len(kernels), *table.shape)

    own = column / convolve(column)
    near = convolve(counts) * own
    patients = near.sum(axis=-1, keepdims=True)
    rest = np.maximum(column - 1, 0.5 / column.shape[-1])
    pooled_loo = rest / (column.sum(axis=-1, keepdims=True) - column + rest)
    left_out = np.maximum(near - own, 0) + _PSEUDO_COUNTS * pooled_loo
    loo = np.einsum("sck,bwsck->bws", counts, np.log(left_out, out=left_out))
    totals = np.log(np.maximum(patients - 1, 0) + _PSEUDO_COUNTS)[..., 0]
    loo -= np.einsum("sc,bwsc->bws", counts.sum(axis=2), totals)
    weights = softmax(_POWER * loo, axis=(0, 1))[..., None, None] / (patients + _PSEUDO_COUNTS)
    kept, prior = weights.sum(axis=0), (weights * _PSEUDO_COUNTS).sum(axis=(0, 1))
    retained_variance = (kept * patients * own * counts).sum(axis=(0, 2, 3))
    tables = (kept * near).sum(axis=0) + prior * normalised(column)
    return tables, retained_variance / np.maximum(counts.sum(axis=(1, 2)), 1)


def _relevance(evidence: Floats) -> Floats:
    """From log Bayes factors, findings by fits, with the prior share of relevant ones fitted by EM.

    So a weak finding is kept among informative ones, and discounted among many that are noise.
    """
    posterior = np.full_like(evidence, 0.5)
    for _ in range(_ROUNDS):
        informative, noise = posterior.sum(axis=0) + _PRIOR_RELEVANT, (1 - posterior).sum(axis=0)
        posterior = expit(evidence + np.log(informative / (noise + _TINY)))
    return posterior


def _log_bayes_factor(counts: Floats, *, scale: bool) -> Floats:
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

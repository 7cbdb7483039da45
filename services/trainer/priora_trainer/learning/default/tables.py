"""P(state | class), smoothed only as far as the rows themselves ask for."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from priora.codebook import Codebook
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices, normalised
from priora_trainer.learning.default.relevance import log_bayes_factor, relevance

_WIDTHS = np.array([1e-4, 0.05, 0.12, 0.25])
"""Of the kernels over neighbouring states, as parts of the scale. The first changes nothing."""

_BORROWED = np.array([1.0, 4.0, 16.0, 64.0])[:, None, None, None, None]
"""Patients that a class borrows from all classes pooled."""

_TRUST = 0.35
"""The power of the left-out likelihood. Below 1, because it is itself a noisy estimate."""

_TAIL_SHARE, _TAIL_PATIENTS = 0.02, 30
"""A tail runs until it holds this share of the patients, or this many."""

_BLOCK = 1 << 13
"""Counts that are smoothed at once, so that the work stays in the processor's cache."""


class Tables(NamedTuple):
    """`likelihoods` is samples by states by classes. For the first sample, each finding has the
    part of its sampling variance that smoothing leaves, and the probability that it tells the
    classes apart at all."""

    likelihoods: Floats
    retained_variance: Floats
    relevance: Floats

    def ratios(self, base_rate: Floats) -> Floats:
        """log P(state | class) / P(state)."""
        return np.log(self.likelihoods / (self.likelihoods @ base_rate)[:, :, None])


def fit_tables(
    states: StateIndex,
    segments: Indices,
    counts: Floats,
    active: NDArray[np.bool_],
) -> Tables:
    """From counts, samples by states by classes.

    A table is drawn towards all classes pooled by the chance that its finding is noise, and
    all the way if it is not `active`.
    """
    samples, _, classes = counts.shape
    alike = defaultdict(list)
    for column in range(len(active)):
        alike[tuple(segments[states.of(column)].tolist())].append(column)
    smoothed, retained_variance = np.empty_like(counts), np.empty(len(active))
    evidence = np.empty((len(active), samples))
    for own, members in alike.items():
        kernels, scale = smoothing_kernels(np.array(own)), len(set(own)) < len(own)
        step = _BLOCK // (samples * classes * len(own)) + 1
        for columns in np.split(np.array(members), range(step, len(members), step)):
            places = states.first[columns, None] + np.arange(len(own))
            stacked = counts[:, places].swapaxes(2, 3).reshape(-1, classes, len(own))
            tables, by_sample = _smoothed(stacked, kernels)
            smoothed[:, places] = tables.reshape(samples, len(columns), classes, -1).swapaxes(2, 3)
            retained_variance[columns] = by_sample[: len(columns)]
            evidence[columns] = log_bayes_factor(stacked, scale=scale).reshape(samples, -1).T
    chances = np.zeros_like(evidence)
    chances[active] = relevance(evidence[active])
    pooled = counts.sum(axis=2) + 0.5 / states.sizes[states.columns]
    pooled /= states.by_finding(pooled.T).T[:, states.columns]
    drawn = pooled[:, :, None] + chances.T[:, states.columns, None] * (
        smoothed - pooled[:, :, None]
    )
    return Tables(drawn, retained_variance * chances[:, 0], chances[:, 0])


def with_pooled_tails(
    codebook: Codebook, states: StateIndex, segments: Indices, counts: Floats
) -> Floats:
    """Counts, samples by states by classes, in which each tail's knots have one class mix.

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
    """Widths by states by states, the narrowest first. None reaches into another segment."""
    together, places = segments[:, None] == segments, np.arange(len(segments)) / len(segments)
    widths = _WIDTHS if together.sum(axis=0).max() > 2 else _WIDTHS[:1]
    kernels: Floats = np.exp(-0.5 * ((places[:, None] - places) / widths[:, None, None]) ** 2)
    return np.where(together, kernels, 0)


def _smoothed(counts: Floats, kernels: Floats) -> tuple[Floats, Floats]:
    """Tables from counts, both samples by classes by states, and each sample's retained_variance.

    Each is an average over ways of smoothing, weighted by how well they predict each patient
    when that patient is left out. With many rows the narrowest kernel wins.
    """
    column = counts.sum(axis=1, keepdims=True) + 0.5 / counts.shape[-1]

    def spread(table: Floats) -> Floats:
        return (table.reshape(-1, table.shape[-1]) @ kernels).reshape(len(kernels), *table.shape)

    own = column / spread(column)
    near = spread(counts) * own
    patients = near.sum(axis=-1, keepdims=True)
    left_out = np.maximum(near - own, 0) + _BORROWED * _without_one(column)
    fits = np.einsum("sck,bwsck->bws", counts, np.log(left_out, out=left_out))
    totals = np.log(np.maximum(patients - 1, 0) + _BORROWED)[..., 0]
    fits -= np.einsum("sc,bwsc->bws", counts.sum(axis=2), totals)
    votes = softmax(_TRUST * fits, axis=(0, 1))[..., None, None] / (patients + _BORROWED)
    kept, borrowed = votes.sum(axis=0), (votes * _BORROWED).sum(axis=(0, 1))
    retained_variance = (kept * patients * own * counts).sum(axis=(0, 2, 3))
    tables = (kept * near).sum(axis=0) + borrowed * normalised(column)
    return tables, retained_variance / np.maximum(counts.sum(axis=(1, 2)), 1)


def _without_one(column: Floats) -> Floats:
    """Each state's pooled frequency once one of its patients is left out."""
    rest = np.maximum(column - 1, 0.5 / column.shape[-1])
    frequencies: Floats = rest / (column.sum(axis=-1, keepdims=True) - column + rest)
    return frequencies

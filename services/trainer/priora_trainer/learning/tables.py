"""From a family's counts to its table. The last axis is the variable's; the rest, its parents'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from priora.numerics.arrays import Floats, normalised
from priora_trainer.learning.counts import Flags

BDEU_SAMPLE_SIZE = 1.0

_WEIGHTS = 2.0 ** np.arange(-1, 8)
"""How many patients a coarser table may be worth to each row of a finer one."""

_POWERS = np.array([(1, 0), (0.5, 0), (0.25, 0), (1, 0.5), (1, 1)])
"""Of the coarser table, and of what the new parent says alone. (1, 1) is what naive Bayes does."""

_EVEN = 0.3
"""Patients spread evenly over each row, so that an unseen state is rare and not absurd."""

_LIFT_WEIGHT = 4.0
"""How many patients the variable's own frequencies are worth to what one parent says alone."""


@dataclass(frozen=True)
class Prior:
    """What is known of a table before new rows are counted.

    `counts` are the patients behind it so far, real or imagined by an expert. Rows that are
    `elicited` are not smoothed, and entries that are not `possible` stay zero.
    """

    counts: Floats
    elicited: Flags
    possible: Flags
    smoothing: str

    def borrowed(self, counts: Floats) -> Floats:
        """The imaginary patients that smoothing adds to `counts`."""
        return _SMOOTHINGS[self.smoothing](counts) * (self.possible & ~self.elicited)

    def table(self, counts: Floats) -> Floats:
        """The table for `counts`, which include the prior's own."""
        return self.normalise(counts + self.borrowed(counts))

    def normalise(self, counts: Floats) -> Floats:
        """A row with no counts is uniform over what is possible."""
        return normalised(np.where(counts.any(axis=-1, keepdims=True), counts, self.possible))


def backoff(counts: Floats) -> Floats:
    """For each row, imaginary patients spread as the table with one parent fewer has them.

    That table borrows from a coarser one in turn, down to the variable's own frequencies. At each
    step the spread may be flattened, or lean toward what the new parent says alone. The parent, the
    spread and the number of patients are those that best predict each patient from all the others.
    Nothing but `counts` is consulted, so a model can be updated without its patients.
    """
    tally, states = _Tally(counts), counts.shape[-1]
    left, used = list(tally.parents), list[int]()
    level, others = tally.given([])
    borrowed = np.full(level.shape, 1 / states)
    base, held_base = normalised(level + borrowed), normalised(others + 1 / states)
    lifts = {}
    for axis in left:
        alone, others = tally.given([axis])
        lifts[axis] = alone / base + _LIFT_WEIGHT, others / held_base + _LIFT_WEIGHT

    held = held_base
    while left:
        powers = _POWERS if used else _POWERS[_POWERS[:, 1] == 0]
        leanings = [np.array([_leaning(held, lifts[axis][1], p) for p in powers]) for axis in left]
        trials = zip(left, leanings, strict=True)
        fits = np.array([tally.fits([*used, axis], spreads) for axis, spreads in trials])
        best, power = divmod(int(fits.max(axis=2).round(9).argmax()), len(powers))
        shares = softmax(fits[best, power])
        weight = np.exp(shares @ np.log(_WEIGHTS))
        used.append(axis := left.pop(best))
        borrowed = weight * _leaning(level + borrowed, lifts[axis][0], powers[power])
        level, others = tally.given(used)
        held = normalised(others + weight * leanings[best][power])
    return np.broadcast_to(borrowed + _EVEN / states, counts.shape)


def _leaning(coarse: Floats, lift: Floats, powers: Floats) -> Floats:
    return normalised(coarse ** powers[0] * lift ** powers[1])


class _Tally:
    """A family's counts, and how they look to a patient in each occupied cell who is left out."""

    def __init__(self, counts: Floats) -> None:
        self._counts, self._cells = counts, counts.nonzero()
        self._patients = counts[self._cells]
        self._own = np.arange(len(self._patients)), self._cells[-1]
        self.parents = [axis for axis in range(counts.ndim - 1) if counts.shape[axis] > 1]

    def given(self, parents: Sequence[int]) -> tuple[Floats, Floats]:
        """The counts over just these parents, and each cell's row of them without its patient."""
        level = self._counts.sum(axis=tuple({*self.parents} - {*parents}), keepdims=True)
        others = np.empty((len(self._patients), level.shape[-1]))
        others[:] = np.broadcast_to(level, self._counts.shape)[self._cells[:-1]]
        others[self._own] -= np.minimum(self._patients, 1)
        return level, others

    def fits(self, parents: Sequence[int], spreads: Floats) -> Floats:
        """The leave-one-out log likelihood, by the spread that is borrowed and by its weight."""
        others, weights = self.given(parents)[1], _WEIGHTS[:, None]
        right = others[self._own] + weights * spreads[:, None, *self._own]
        return np.asarray(np.log(right / (others.sum(axis=1) + weights)) @ self._patients)


def _bdeu(counts: Floats) -> Floats:
    return np.full(counts.shape, BDEU_SAMPLE_SIZE / counts.size)


def _nothing(counts: Floats) -> Floats:
    return np.zeros(counts.shape)


_SMOOTHINGS = {"backoff": backoff, "bdeu": _bdeu, "none": _nothing}

"""Dirichlet smoothing of conditional probability tables, whose last axis is the child's.

    P(x | parents) = (n(x, parents) + a(x, parents)) / (n(parents) + a(parents))

The pseudo-counts a are 0 for `none`, uniform for `bdeu`, and hierarchical for `backoff`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from priora.numerics.arrays import Floats, normalised
from priora_trainer.learning.discrete_data import Mask

BDEU_SAMPLE_SIZE = 1.0  # the customary equivalent sample size

_WEIGHTS = 2.0 ** np.arange(-1, 8)  # the grid for w in `backoff`
_POWERS = np.array([(1, 0), (0.5, 0), (0.25, 0), (1, 0.5), (1, 1)])  # and for (b, c)
_UNIFORM = 0.3  # the pseudo-count spread over each row, so that no state is impossible
_LIFT_WEIGHT = 4.0  # the pseudo-count that shrinks P(x | parent) / P(x) towards 1


@dataclass(frozen=True)
class TablePrior:
    """A table's Dirichlet prior.

    `counts` come from earlier rows or from an expert. `elicited` rows are not smoothed, and entries
    that are not `possible` stay zero.
    """

    counts: Floats
    elicited: Mask
    possible: Mask
    smoothing: str

    def pseudo_counts(self, counts: Floats) -> Floats:
        return _SMOOTHINGS[self.smoothing](counts) * (self.possible & ~self.elicited)

    def table(self, counts: Floats) -> Floats:
        """The table for `counts`, which include the prior's own."""
        return self.normalise(counts + self.pseudo_counts(counts))

    def normalise(self, counts: Floats) -> Floats:
        """A row with no counts is uniform over what is possible."""
        return normalised(np.where(counts.any(axis=-1, keepdims=True), counts, self.possible))


def backoff(counts: Floats) -> Floats:
    """Pseudo-counts that shrink each row towards the table with one parent fewer, recursively.

        a(x, parents) = w * normalised(P(x | other parents)^b * (P(x | parent) / P(x))^c)

    b = c = 1 is naive Bayes. The order of the parents, b, c and w are chosen by leave-one-out
    likelihood. It needs only `counts`, so a model can be updated without its rows.
    """
    loo, states = _LeaveOneOut(counts), counts.shape[-1]
    left, used = list(loo.parents), list[int]()
    level, others = loo.given([])
    pseudo = np.full(level.shape, 1 / states)
    base, loo_base = normalised(level + pseudo), normalised(others + 1 / states)
    lifts = {}
    for axis in left:
        alone, others = loo.given([axis])
        lifts[axis] = alone / base + _LIFT_WEIGHT, others / loo_base + _LIFT_WEIGHT

    coarse = loo_base
    while left:
        powers = _POWERS if used else _POWERS[_POWERS[:, 1] == 0]
        means = [
            np.array([_prior_mean(coarse, lifts[axis][1], p) for p in powers]) for axis in left
        ]
        trials = zip(left, means, strict=True)
        fits = np.array([loo.fits([*used, axis], candidates) for axis, candidates in trials])
        best, power = divmod(int(fits.max(axis=2).round(9).argmax()), len(powers))
        shares = softmax(fits[best, power])
        weight = np.exp(shares @ np.log(_WEIGHTS))
        used.append(axis := left.pop(best))
        pseudo = weight * _prior_mean(level + pseudo, lifts[axis][0], powers[power])
        level, others = loo.given(used)
        coarse = normalised(others + weight * means[best][power])
    return np.broadcast_to(pseudo + _UNIFORM / states, counts.shape)


def _prior_mean(coarse: Floats, lift: Floats, powers: Floats) -> Floats:
    return normalised(coarse ** powers[0] * lift ** powers[1])


class _LeaveOneOut:
    """A family's counts with one patient left out, for each occupied cell."""

    def __init__(self, counts: Floats) -> None:
        self._counts, self._cells = counts, counts.nonzero()
        self._patients = counts[self._cells]
        self._own = np.arange(len(self._patients)), self._cells[-1]
        self.parents = [axis for axis in range(counts.ndim - 1) if counts.shape[axis] > 1]

    def given(self, parents: Sequence[int]) -> tuple[Floats, Floats]:
        """The counts over just these parents, and each cell's row of them less that patient."""
        level = self._counts.sum(axis=tuple({*self.parents} - {*parents}), keepdims=True)
        others = np.empty((len(self._patients), level.shape[-1]))
        others[:] = np.broadcast_to(level, self._counts.shape)[self._cells[:-1]]
        others[self._own] -= np.minimum(self._patients, 1)
        return level, others

    def fits(self, parents: Sequence[int], candidates: Floats) -> Floats:
        """The leave-one-out log likelihood, by prior mean and by weight."""
        others, weights = self.given(parents)[1], _WEIGHTS[:, None]
        own = others[self._own] + weights * candidates[:, None, *self._own]
        return np.asarray(np.log(own / (others.sum(axis=1) + weights)) @ self._patients)


_SMOOTHINGS: dict[str, Callable[[Floats], Floats]] = {
    "backoff": backoff,
    "bdeu": lambda counts: np.full(counts.shape, BDEU_SAMPLE_SIZE / counts.size),
    "none": np.zeros_like,
}

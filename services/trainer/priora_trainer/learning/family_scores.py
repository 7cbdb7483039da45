"""The change in a family's score (log likelihood, BIC, BDeu or K2) from adding one parent.

Both scores use the n rows, out of N, in which the child and all the parents are known:

    gain = (score with - score without - log(N / n) / 2 * added parameters) * N / n

Without the factor N / n, reversing an arc out of a family with few complete rows would always look
cheap. The penalty is raised to BIC's on N rows, or a chance pattern in three rows would outweigh
every real arc. The log likelihood has no penalty to limit such noise, so it gets neither change.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy.special import xlogy

from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel
from priora_trainer.learning.discrete_data import DiscreteData, Mask
from priora_trainer.learning.smoothing import BDEU_SAMPLE_SIZE

_LIKELIHOOD, _BIC, _BDEU, _K2 = range(4)
_SCORES = {"likelihood": _LIKELIHOOD, "bic": _BIC, "bdeu": _BDEU, "k2": _K2}

_MAX_BITSET_CELLS = 256  # each cell takes a pass over N / 64 words; past this, count by row


class FamilyScorer:
    def __init__(self, data: DiscreteData, score: str) -> None:
        self.data, self._score = data, _SCORES[score]
        self._firsts = data.sizes.cumsum() - data.sizes
        counts = np.arange(len(data) + 1.0)
        self._n_log_n = xlogy(counts, counts)

    def gains(self, child: int, parents: Sequence[int], candidates: Indices) -> Floats:
        """What each candidate alone would add to the score of `child` given `parents`."""
        data, family = self.data, np.array([*parents, child], dtype=np.intp)
        sizes = data.sizes[candidates]
        cells, states = math.prod(data.sizes[family].tolist()), int(sizes.sum())
        counts = np.zeros((states, cells), dtype=np.int32)
        if cells * states <= _MAX_BITSET_CELLS * len(candidates):
            _count_bitsets(
                data.bits, self._firsts, data.sizes, data.complete, family, candidates, counts
            )
        else:
            _count_rows(data.codes, data.sizes, family, candidates, counts)
        gains = np.empty(len(candidates))
        _gains(counts, sizes, data.sizes[child], self._score, self._n_log_n, gains)
        return gains

    def arc_gain(self, child: int, parents: Sequence[int], parent: int) -> float:
        """What `parent` adds to the score, given the rest of `parents`."""
        others = [other for other in parents if other != parent]
        return float(self.gains(child, others, np.array([parent], dtype=np.intp))[0])


def _emit_popcount(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


_popcount: Any = intrinsic(_emit_popcount)


@kernel
def _count_bitsets(
    bits: NDArray[np.uint64],
    firsts: Indices,
    sizes: Indices,
    complete: Mask,
    family: Indices,
    candidates: Indices,
    counts: NDArray[np.int32],
) -> None:
    """Fills `counts`: the candidates' states in turn, by the family's cells in row-major order."""
    words = bits.shape[1]
    rows = np.empty(words, np.uint64)
    for cell in range(counts.shape[1]):
        rest = cell
        for member in range(len(family) - 1, -1, -1):
            variable = family[member]
            state = bits[firsts[variable] + rest % sizes[variable]]
            rest //= sizes[variable]
            for word in range(words):
                rows[word] = state[word] if member == len(family) - 1 else rows[word] & state[word]
        total = 0
        for word in range(words):
            total += _popcount(rows[word])
        if total == 0:
            continue
        at = 0
        for candidate in candidates:
            left = total
            # A complete variable's last count follows by subtraction.
            for code in range(sizes[candidate] - complete[candidate]):
                state, shared = bits[firsts[candidate] + code], 0
                for word in range(words):
                    shared += _popcount(rows[word] & state[word])
                counts[at + code, cell] = shared
                left -= shared
            at += sizes[candidate]
            if complete[candidate]:
                counts[at - 1, cell] = left


@kernel
def _count_rows(
    codes: NDArray[np.int32],
    sizes: Indices,
    family: Indices,
    candidates: Indices,
    counts: NDArray[np.int32],
) -> None:
    """The same as `_count_bitsets`, a row at a time."""
    cells = np.zeros(codes.shape[1], np.int32)
    for variable in family:
        for row in range(len(cells)):
            code = codes[variable, row]
            cells[row] = cells[row] * sizes[variable] + code if cells[row] | code >= 0 else -1
    at = 0
    for candidate in candidates:
        for row in range(len(cells)):
            code = codes[candidate, row]
            if cells[row] | code >= 0:
                counts[at + code, cells[row]] += 1
        at += sizes[candidate]


@kernel
def _gains(
    counts: NDArray[np.int32],
    sizes: Indices,
    states: int,
    score: int,
    n_log_n: Floats,
    gains: Floats,
) -> None:
    """Fills `gains` from `counts`, in which candidates of these `sizes` follow each other."""
    cells, rows = counts.shape[1], len(n_log_n) - 1
    pooled = np.empty((1, cells), np.int32)
    at = 0
    for candidate in range(len(sizes)):
        split = counts[at : at + sizes[candidate]]
        at += sizes[candidate]
        known = 0
        for cell in range(cells):
            pooled[0, cell] = 0
            for code in range(len(split)):
                pooled[0, cell] += split[code, cell]
            known += pooled[0, cell]
        gain = _score(split, states, score, n_log_n) - _score(pooled, states, score, n_log_n)
        if score != _LIKELIHOOD:
            scale = max(rows, 1) / max(known, 1)
            parameters = (len(split) - 1) * (cells // states) * (states - 1)
            gain = (gain - math.log(scale) / 2 * parameters) * scale
        gains[candidate] = gain


@kernel
def _score(counts: NDArray[np.int32], states: int, score: int, n_log_n: Floats) -> float:
    """A family's log score. Each run of `states` entries in `counts` is a row of its table."""
    prior = BDEU_SAMPLE_SIZE / counts.size if score == _BDEU else 1.0
    empty_cell, empty_row = 0.0, 0.0
    if score >= _BDEU:
        empty_cell, empty_row = math.lgamma(prior), math.lgamma(prior * states)
    value, patients = 0.0, 0
    for code in range(counts.shape[0]):
        for start in range(0, counts.shape[1], states):
            total = 0
            for cell in range(start, start + states):
                count = counts[code, cell]
                total += count
                if score < _BDEU:
                    value += n_log_n[count]
                elif count:
                    value += math.lgamma(prior + count) - empty_cell
            if score < _BDEU:
                value -= n_log_n[total]
            elif total:
                value -= math.lgamma(prior * states + total) - empty_row
            patients += total
    if score == _BIC and patients:
        value -= math.log(patients) / 2 * (counts.size // states) * (states - 1)
    return value

"""k nearest neighbours by Euclidean distance."""

import numpy as np
from numpy.typing import NDArray

from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Estimator, Labels
from priora.numerics.kernels import kernel, lean_kernel

Points = NDArray[np.float32]


class Neighbours(Estimator):
    """The `k` nearest rows vote, with all that tie for last place, so row order cannot matter.

    One more vote is shared out by the classes' sizes.
    """

    def __init__(self, k: int = 15) -> None:
        self.k = k

    def _fit(self, features: Matrix, labels: Labels) -> None:
        self.points_ = points(features)
        self.labels_ = labels

    def _probabilities(self, features: Matrix) -> Matrix:
        shares = np.zeros((len(features), len(self.classes_)))
        columns = np.arange(len(self.points_))
        vote(self.points_, self.labels_, points(features), columns, self.k, shares)
        return shares


def points(features: Matrix) -> Points:
    """Features by rows, so that one feature's distances to every row are computed together."""
    return np.ascontiguousarray(features.T, dtype=np.float32)


@kernel
def vote(
    known: Points, labels: Labels, asked: Points, columns: Labels, k: int, shares: Matrix
) -> None:
    """Fills `shares`, asked rows by classes, measuring distance over `columns` only."""
    rows, classes = len(labels), shares.shape[1]
    k = max(1, min(k, rows))
    prior = np.zeros(classes)
    for row in range(rows):
        prior[labels[row]] += 1 / rows
    distances = np.zeros(rows, np.float32)
    bits = distances.view(np.int32)
    for query in range(asked.shape[1]):
        for row in range(rows):
            distances[row] = 0
        for column in columns:
            value, others = asked[column, query], known[column]
            for row in range(rows):
                distances[row] += (others[row] - value) * (others[row] - value)
        reach = _reach(bits, k)
        votes = shares[query]
        for label in range(classes):
            votes[label] = 0
        voters = 1
        for row in range(rows):
            if bits[row] <= reach:
                votes[labels[row]] += 1
                voters += 1
        for label in range(classes):
            votes[label] = (votes[label] + prior[label]) / voters


@lean_kernel
def _reach(distances: NDArray[np.int32], k: int) -> int:
    """A distance that takes in the k least and their ties, and no more.

    Positive floats sort as their bits do, so this bisects whole numbers. Each pass only counts,
    which the processor does many at a time; keeping a sorted few costs several times as much.
    """
    short, enough = -1, 2**31 - 1
    while enough - short > 1:
        middle, within = np.int32((short + enough) // 2), np.int32(0)
        for row in range(len(distances)):
            within = np.int32(within + (distances[row] <= middle))
        if within == k:
            return int(middle)
        short, enough = (int(middle), enough) if within < k else (short, int(middle))
    return enough

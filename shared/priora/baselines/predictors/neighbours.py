"""k nearest neighbours by Euclidean distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

type Points = NDArray[np.float32]


@dataclass(frozen=True)
class NearestNeighbours:
    """The `k` nearest rows vote, with all that tie for last place, so row order cannot matter.

    One more vote is split among the classes by their prior.
    """

    kind = "knn"

    points: Points
    labels: Indices
    k: int

    @classmethod
    def fit(cls, training: LabelledFeatures, k: int) -> Self:
        return cls(as_points(training.features), training.labels, k)

    def probabilities(self, features: Floats) -> Floats:
        shares = np.zeros((len(features), self.labels.max() + 1))
        columns = np.arange(len(self.points))
        vote(self.points, self.labels, as_points(features), columns, self.k, shares)
        return shares


def as_points(features: Floats) -> Points:
    """Features by rows, so that one feature's distances to every row vectorise."""
    return np.ascontiguousarray(features.T, dtype=np.float32)


@kernel
def vote(
    points: Points, labels: Indices, queries: Points, columns: Indices, k: int, shares: Floats
) -> None:
    """Fills `shares`, queries by classes, measuring distance over `columns` only."""
    rows, classes = len(labels), shares.shape[1]
    k = max(1, min(k, rows))
    prior = np.zeros(classes)
    for row in range(rows):
        prior[labels[row]] += 1 / rows
    distances = np.zeros(rows, np.float32)
    bits = distances.view(np.int32)
    for query in range(queries.shape[1]):
        for row in range(rows):
            distances[row] = 0
        for column in columns:
            value, others = queries[column, query], points[column]
            for row in range(rows):
                distances[row] += (others[row] - value) * (others[row] - value)
        radius = _radius(bits, k)
        votes = shares[query]
        for label in range(classes):
            votes[label] = 0
        voters = 1
        for row in range(rows):
            if bits[row] <= radius:
                votes[labels[row]] += 1
                voters += 1
        for label in range(classes):
            votes[label] = (votes[label] + prior[label]) / voters


@kernel(refcount=False)
def _radius(distances: NDArray[np.int32], k: int) -> int:
    """A radius that includes the k smallest distances and their ties, and no others.

    Positive floats sort as their bits do, so this bisects over int32. Each pass only counts,
    which vectorises; a partial sort costs several times as much.
    """
    low, high = -1, 2**31 - 1
    while high - low > 1:
        middle, within = np.int32((low + high) // 2), np.int32(0)
        for row in range(len(distances)):
            within = np.int32(within + (distances[row] <= middle))
        if within == k:
            return int(middle)
        low, high = (int(middle), high) if within < k else (low, int(middle))
    return high

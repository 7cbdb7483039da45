"""C4.5 release 8, which WEKA calls J48.

After Quinlan, "C4.5: Programs for Machine Learning" (1993), and "Improved use of continuous
attributes in C4.5" (1996).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from scipy.special import xlogy

from priora.baselines.predictors import LabelledFeatures
from priora.baselines.predictors.c45.growing import grow
from priora.baselines.predictors.c45.pruning import prune
from priora.baselines.predictors.c45.tree import classify, compact
from priora.baselines.predictors.state_counts import checked_states
from priora.numerics.arrays import Floats, Indices


@dataclass(frozen=True)
class C45Tree:
    """The arrays have an entry for each node, laid out as the `tree` module describes."""

    kind = "c45"

    feature: Indices
    first: Indices
    threshold: Floats
    rows: Floats
    shares: Floats
    states: Sequence[int] | None

    @classmethod
    def fit(cls, training: LabelledFeatures, confidence: float, leaf: int, laplace: bool) -> Self:
        states = checked_states(training.states, training.features)
        labels, classes = training.labels, len(training.classes)
        columns = np.ascontiguousarray(training.features.T)
        order = columns[states == 0].argsort()
        sizes = np.arange(len(labels) + 1.0)
        tree = grow(columns, states, labels, classes, order, float(leaf), xlogy(sizes, sizes))
        counts = np.zeros((len(tree[0]), classes))
        deviate = NormalDist().inv_cdf(1 - confidence)
        prune(*tree, counts, columns, states, labels, confidence, deviate)
        return cls(*compact(*tree, counts, states, float(laplace)), training.states)

    def probabilities(self, features: Floats) -> Floats:
        records = np.ascontiguousarray(features)
        probabilities = np.zeros((len(records), self.shares.shape[1]))
        tree = self.feature, self.first, self.threshold, self.rows, self.shares
        classify(*tree, checked_states(self.states, records), records, probabilities)
        return probabilities

"""scikit-learn's tree ensembles, kept as flat arrays.

scikit-learn spends tens of microseconds on each tree of a forest before it looks at a record,
and stores five times as much about a node as a prediction needs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from priora.baselines.calibration import softmax
from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Estimator, Labels
from priora.numerics.kernels import lean_kernel

Indices = NDArray[np.int32]

_LARGE_COHORT = 10_000


@dataclass(frozen=True)
class Trees:
    """Binary trees in preorder, so that a node's left child is the node after it.

    A split sends a row to its `right` node if its feature is above its threshold. At a leaf the
    feature is -1, and `right` is a row of `leaves`, which has a column for each class.
    """

    roots: Indices
    feature: Indices
    threshold: Matrix
    right: Indices
    leaves: NDArray[np.float32]

    @classmethod
    def join(cls, trees: Iterable[tuple[Indices, Matrix, Indices, Matrix]]) -> Self:
        """From each tree's feature, threshold, right child (0 or less if none) and node values."""
        features, thresholds, rights, values = zip(*trees, strict=True)
        sizes = [len(nodes) for nodes in rights]
        roots = np.cumsum(sizes) - sizes
        right = np.concatenate(rights).astype(np.int64)
        leaf = right <= 0
        return cls(
            roots.astype(np.int32),
            np.where(leaf, -1, np.concatenate(features)).astype(np.int32),
            np.concatenate(thresholds),
            np.where(leaf, np.cumsum(leaf) - 1, right + np.repeat(roots, sizes)).astype(np.int32),
            np.concatenate(values)[leaf].astype(np.float32),
        )

    def total(self, features: Matrix) -> Matrix:
        """The sum of the leaves that each row reaches."""
        totals = np.zeros((len(features), self.leaves.shape[1]))
        _descend(
            self.roots, self.feature, self.threshold, self.right, self.leaves, features, totals
        )
        return totals


@lean_kernel
def _descend(
    roots: Indices,
    feature: Indices,
    threshold: Matrix,
    right: Indices,
    leaves: NDArray[np.float32],
    rows: Matrix,
    totals: Matrix,
) -> None:
    for root in roots:  # one tree at a time stays in the processor's cache
        for row in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = right[node] if rows[row, feature[node]] > threshold[node] else node + 1
            for label in range(leaves.shape[1]):
                totals[row, label] += leaves[right[node], label]


class RandomForest(Estimator):
    """Breiman's random forest. `features` is the share of them that each split may choose from.

    Unless told otherwise it grows 200 full trees, or above 10,000 rows 100 trees with at least
    10 rows in a `leaf`.
    """

    def __init__(
        self,
        trees: int | None = None,
        leaf: int | None = None,
        features: float | str = "sqrt",
        random_state: int | None = None,
    ) -> None:
        self.trees = trees
        self.leaf = leaf
        self.features = features
        self.random_state = random_state

    def size_for(self, rows: int) -> tuple[int, int]:
        """The number of trees, and the fewest rows in a leaf."""
        trees, leaf = (100, 10) if rows > _LARGE_COHORT else (200, 1)
        return self.trees or trees, self.leaf or leaf

    def _fit(self, features: Matrix, labels: Labels) -> None:
        trees, leaf = self.size_for(len(labels))
        forest = RandomForestClassifier(
            trees,
            min_samples_leaf=leaf,
            max_features=self.features,
            random_state=self.random_state,
        ).fit(features, labels)
        grown = (estimator.tree_ for estimator in forest.estimators_)
        self.trees_ = Trees.join(
            (tree.feature, tree.threshold, tree.children_right, tree.value[:, 0]) for tree in grown
        )

    def _probabilities(self, features: Matrix) -> Matrix:
        votes = self.trees_.total(features.astype(np.float32).astype(np.float64))  # as when grown
        shares: Matrix = votes / votes.sum(axis=1, keepdims=True)
        return shares


class Boosting(Estimator):
    """The settings of every gradient booster. They are cautious, as small cohorts need."""

    def __init__(
        self,
        trees: int = 100,
        depth: int = 3,
        rate: float = 0.05,
        l2: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.rate = rate
        self.l2 = l2
        self.random_state = random_state


class GradientBoosting(Boosting):
    """scikit-learn's histogram gradient boosting."""

    def _fit(self, features: Matrix, labels: Labels) -> None:
        booster = HistGradientBoostingClassifier(
            max_iter=self.trees,
            max_depth=self.depth,
            learning_rate=self.rate,
            l2_regularization=self.l2,
            early_stopping=False,  # its own validation split would cut through groups
            random_state=self.random_state,
        ).fit(features, labels)
        # A round has a tree for each class, or for the second of two. scikit-learn gives no
        # public view of them, so a test holds these arrays to its predictions.
        rounds = booster._predictors
        targets = np.eye(max(len(self.classes_), 2))[-len(rounds[0]) :]
        self.start_ = booster._baseline_prediction @ targets
        self.trees_ = Trees.join(
            (n["feature_idx"], n["num_threshold"], n["right"], np.outer(n["value"], target))
            for trees in rounds
            for n, target in zip((tree.nodes for tree in trees), targets, strict=True)
        )

    def _probabilities(self, features: Matrix) -> Matrix:
        return softmax((self.start_ + self.trees_.total(features))[:, : len(self.classes_)])

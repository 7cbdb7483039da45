"""scikit-learn's tree ensembles, kept as flat arrays.

scikit-learn has an overhead of tens of microseconds for each tree of a forest, and stores five
times as much about a node as a prediction needs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats, normalised
from priora.numerics.kernels import kernel

type Int32s = NDArray[np.int32]

_LARGE_COHORT = 10_000
"""Above this many rows a forest is made smaller, to bound its training time and stored size."""

_CHECKED_ROWS, _CHECK_TOLERANCE = 100, 1e-4
"""Enough rows to expose a misread tree cheaply, and room for rounding the leaves to float32."""


@dataclass(frozen=True)
class _TreeEnsemble:
    """Binary trees in preorder, so that a node's left child is the node after it.

    A split sends a row to its `right` node if its feature is above its threshold. At a leaf the
    feature is -1, and `right` is a row of `leaves`, which has a column for each class.
    """

    roots: Int32s
    feature: Int32s
    threshold: Floats
    right: Int32s
    leaves: NDArray[np.float32]

    @classmethod
    def _join(cls, trees: Iterable[tuple[Int32s, Floats, Int32s, Floats]], **others: Any) -> Self:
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
            **others,
        )

    def _leaf_sums(self, features: Floats) -> Floats:
        rows, sums = np.ascontiguousarray(features), np.zeros((len(features), self.leaves.shape[1]))
        _add_leaves(self.roots, self.feature, self.threshold, self.right, self.leaves, rows, sums)
        return sums


@kernel(refcount=False)
def _add_leaves(
    roots: Int32s,
    feature: Int32s,
    threshold: Floats,
    right: Int32s,
    leaves: NDArray[np.float32],
    rows: Floats,
    sums: Floats,
) -> None:
    for root in roots:  # one tree at a time stays in the processor's cache
        for row in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = right[node] if rows[row, feature[node]] > threshold[node] else node + 1
            for label in range(leaves.shape[1]):
                sums[row, label] += leaves[right[node], label]


def default_forest_size(rows: int) -> tuple[int, int]:
    """The number of trees, and the fewest rows in a leaf."""
    return (100, 10) if rows > _LARGE_COHORT else (200, 1)


class RandomForest(_TreeEnsemble):
    """Breiman's random forest."""

    kind = "random_forest"

    @classmethod
    def fit(
        cls,
        training: LabelledFeatures,
        trees: int | None = None,
        leaf: int | None = None,
        features: float | str = "sqrt",
    ) -> Self:
        """`features` is the share of them that each split may choose from."""
        from sklearn.ensemble import RandomForestClassifier

        default_trees, default_leaf = default_forest_size(len(training.labels))
        forest = RandomForestClassifier(
            trees or default_trees,
            min_samples_leaf=leaf or default_leaf,
            max_features=features,
            random_state=training.seed,
        ).fit(training.features, training.labels)
        grown = (estimator.tree_ for estimator in forest.estimators_)
        return cls._join(
            (tree.feature, tree.threshold, tree.children_right, tree.value[:, 0]) for tree in grown
        )

    def probabilities(self, features: Floats) -> Floats:
        rounded = features.astype(np.float32).astype(np.float64)  # as scikit-learn's trees do
        return normalised(self._leaf_sums(rounded))


@dataclass(frozen=True)
class GradientBoosting(_TreeEnsemble):
    """Histogram gradient boosting. `start` has each class's logit before the first tree."""

    kind = "gradient_boosting"

    start: Floats

    @classmethod
    def fit(
        cls, training: LabelledFeatures, trees: int, depth: int, rate: float, l2: float
    ) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier

        booster = HistGradientBoostingClassifier(
            max_iter=trees,
            max_depth=depth,
            learning_rate=rate,
            l2_regularization=l2,
            early_stopping=False,  # its own validation split would cut through groups
            random_state=training.seed,
        ).fit(training.features, training.labels)
        return cls.from_estimator(booster, training.features)

    @classmethod
    def from_estimator(cls, booster: Any, features: Floats) -> Self:
        """scikit-learn has no public view of these trees, so this reads private attributes.

        A release may change their meaning, so the copy must reproduce `predict_proba`.
        """
        rounds = booster._predictors  # each has a tree for each class, or for the second of two
        targets = np.eye(len(booster.classes_))[-len(rounds[0]) :]
        trees = (
            (n["feature_idx"], n["num_threshold"], n["right"], np.outer(n["value"], target))
            for trees in rounds
            for n, target in zip((tree.nodes for tree in trees), targets, strict=True)
        )
        copy = cls._join(trees, start=booster._baseline_prediction @ targets)
        rows = features[:: max(len(features) // _CHECKED_ROWS, 1)]
        expected = booster.predict_proba(rows)
        if not np.allclose(copy.probabilities(rows), expected, atol=_CHECK_TOLERANCE):
            raise RuntimeError(
                "Priora misreads the gradient boosting trees of this release of scikit-learn. "
                "Install the release that constraints.txt names."
            )
        return copy

    def probabilities(self, features: Floats) -> Floats:
        probabilities: Floats = softmax(self.start + self._leaf_sums(features), axis=1)
        return probabilities

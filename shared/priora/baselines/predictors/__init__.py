"""Predictors: the fitted state of each classifier, and the code that serves it.

A predictor is a frozen dataclass of arrays and JSON values, with a class method
`fit(training, **settings)`. Only `fit` may import scikit-learn, so that serving does without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from priora.numerics.arrays import Floats, Indices


class Predictor(Protocol):
    @property
    def kind(self) -> str:
        """Its name in stored files, which must never change."""

    def probabilities(self, features: Floats) -> Floats:
        """Rows by the classes that it was fitted to, before any calibration."""


@dataclass(frozen=True)
class LabelledFeatures:
    """`labels` indexes `classes`, the sorted classes that have rows.

    `states` is each feature's number of states, 0 for a number; None if all are numbers.
    """

    features: Floats
    labels: Indices
    classes: NDArray[Any]
    states: Sequence[int] | None
    seed: int

    @classmethod
    def of(
        cls, features: Floats, labels: ArrayLike, states: Sequence[int] | None = None, seed: int = 0
    ) -> Self:
        classes = np.unique(labels)
        return cls(features, classes.searchsorted(np.asarray(labels)), classes, states, seed)


@dataclass(frozen=True)
class ClassPrior:
    """Replaces any classifier that has only one class or no features to learn from."""

    kind = "class_prior"

    shares: Floats

    @classmethod
    def fit(cls, training: LabelledFeatures) -> Self:
        return cls(np.bincount(training.labels) / len(training.labels))

    def probabilities(self, features: Floats) -> Floats:
        return np.tile(self.shares, (len(features), 1))

"""Logistic regression and the multilayer perceptron. Settings are scikit-learn's own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats


@dataclass(frozen=True)
class LogisticRegression:
    """`weights` is features by outputs."""

    kind = "logistic_regression"

    weights: Floats
    biases: Floats

    @classmethod
    def fit(cls, training: LabelledFeatures, **settings: Any) -> Self:
        from sklearn import linear_model

        model = linear_model.LogisticRegression(**settings, random_state=training.seed)
        model.fit(training.features, training.labels)
        return cls(model.coef_.T, model.intercept_)

    def probabilities(self, features: Floats) -> Floats:
        return _output_layer(features @ self.weights + self.biases)


@dataclass(frozen=True)
class MultilayerPerceptron:
    """Each layer's `weights` are inputs by outputs. Hidden layers are ReLU."""

    kind = "mlp"

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    @classmethod
    def fit(cls, training: LabelledFeatures, **settings: Any) -> Self:
        from sklearn.neural_network import MLPClassifier

        model = MLPClassifier(**settings, activation="relu", random_state=training.seed)
        model.fit(training.features, training.labels)
        return cls(tuple(model.coefs_), tuple(model.intercepts_))

    def probabilities(self, features: Floats) -> Floats:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            features = np.maximum(features @ weights + biases, 0)
        return _output_layer(features @ self.weights[-1] + self.biases[-1])


def _output_layer(logits: Floats) -> Floats:
    """Two classes have a single output, the log odds of the second."""
    if logits.shape[1] == 1:
        second = expit(logits)
        return np.hstack([1 - second, second])
    probabilities: Floats = softmax(logits, axis=1)
    return probabilities

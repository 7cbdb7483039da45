"""One-vs-rest support vector machines.

scikit-learn's one-vs-one vote is too coarse to rank patients or to calibrate. The probabilities
here are only a softmax of the decision values; a baseline calibrates them.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats
from priora.numerics.kernels import kernel

_MAX_ITERATIONS = 200_000
"""Outliers can keep the solver going for hours, long after the boundary has stopped moving."""


@dataclass(frozen=True)
class SVM:
    """The C-SVM. A class's decision value is sum_i coefficient_i K(vector_i, x) + intercept.

    K is `linear`, u.v; `poly`, (gamma u.v + 1)^degree; or `rbf`, exp(-gamma |u - v|^2).
    A class's `vectors` are features by support vectors. Two classes need only one machine, so the
    first then has none.
    """

    kind = "svm"

    kernel: str
    gamma: float
    degree: int
    vectors: tuple[Floats, ...]
    coefficients: tuple[Floats, ...]
    intercepts: Floats

    @classmethod
    def fit(
        cls,
        training: LabelledFeatures,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 1,
        **settings: Any,
    ) -> Self:
        features, classes = np.ascontiguousarray(training.features), len(training.classes)
        if gamma is None:  # scikit-learn's "scale", whose value it does not publish
            variance = float(features.var())
            gamma = 1 / (features.shape[1] * variance) if variance else 1.0
        settings |= {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": 1.0}
        vectors = [np.zeros((features.shape[1], 0))] * classes
        coefficients, intercepts = [np.zeros(0)] * classes, np.zeros(classes)
        for label in range(1 if classes == 2 else 0, classes):
            if machine := cls._fit_machine(features, training.labels == label, **settings):
                vectors[label] = machine.support_vectors_.T.copy()
                [coefficients[label]], [intercepts[label]] = machine.dual_coef_, machine.intercept_
        return cls(kernel, gamma, degree, tuple(vectors), tuple(coefficients), intercepts)

    def probabilities(self, features: Floats) -> Floats:
        rows = np.ascontiguousarray(features)
        linear = self.kernel == "linear"
        form = (1.0, 0.0, 1) if linear else (float(self.gamma), 1.0, self.degree)
        sums = [
            _kernel_sums(rows, vectors, coefficients, self.kernel == "rbf", *form)
            for vectors, coefficients in zip(self.vectors, self.coefficients, strict=True)
        ]
        probabilities: Floats = softmax(np.column_stack(sums) + self.intercepts, axis=1)
        return probabilities

    @staticmethod
    def _fit_machine(features: Floats, members: NDArray[np.bool_], **settings: Any) -> Any:
        from sklearn.svm import SVC

        return SVC(**settings, max_iter=_MAX_ITERATIONS).fit(features, members)


class NuSVM(SVM):
    """The nu-SVM.

    It is infeasible once nu passes twice the minority's share of the rows, so `nu` here is a
    fraction of that limit. With balanced classes it is the usual nu.
    """

    @staticmethod
    def _fit_machine(features: Floats, members: NDArray[np.bool_], **settings: Any) -> Any:
        from sklearn.svm import NuSVC

        settings["nu"] *= 2 * min(members.mean(), 1 - members.mean())
        try:
            return NuSVC(**settings, max_iter=_MAX_ITERATIONS).fit(features, members)
        except ValueError as error:
            if "not finite" in str(error):  # the classes overlap so much that there is no margin
                return None
            raise


@kernel
def _kernel_sums(
    rows: Floats,
    vectors: Floats,
    coefficients: Floats,
    rbf: bool,
    gamma: float,
    offset: float,
    degree: int,
) -> Floats:
    """Each row's weighted sum of kernel values.

    Unlike a matrix product, this rounds equal rows equally, so that they still tie in an AUC.
    """
    sums, inner = np.zeros(len(rows)), np.zeros(len(coefficients))
    for row in range(len(rows)):
        for at in range(len(inner)):
            inner[at] = 0
        for feature in range(len(vectors)):
            value, others = rows[row, feature], vectors[feature]
            for at in range(len(inner)):
                inner[at] += (value - others[at]) ** 2 if rbf else value * others[at]
        for at in range(len(inner)):
            scaled = gamma * inner[at]
            similarity = math.exp(-scaled) if rbf else (scaled + offset) ** degree
            sums[row] += coefficients[at] * similarity
    return sums

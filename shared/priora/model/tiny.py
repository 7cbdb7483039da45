"""The smallest model of each kind, on which a service compiles its kernels."""

import numpy as np

from priora.model.base import Model
from priora.model.counted import CountedModel
from priora.model.regression import Regression
from priora.model.subtypes import SubtypeModel
from priora.network import Network


def tiny_models() -> tuple[Model, ...]:
    """Each has a `class`, and a `finding` and an `other` that are independent of it."""
    halves, findings = np.full((2, 2), 0.5), ("finding", "other")
    states = dict.fromkeys(("class", *findings), ("yes", "no"))
    tables = {"class": halves[0], **dict.fromkeys(findings, halves)}
    network = Network(states, dict.fromkeys(findings, ("class",)), tables)
    codebook, nothing = Model.of_network(network, "class").codebook, np.empty(0, np.intp)
    intercept_alone = Regression(
        weighted=nothing,
        basis=np.empty((0, 1)),
        owners=nothing,
        factors=np.array([[-1, -1]]),
        coefficients=np.zeros(2),
        covariance=np.eye(2),
        counts=np.ones((4, 2)),
        ratios=np.zeros((4, 2)),
        segments=np.zeros(4, np.intp),
        retained_variance=np.ones(2),
        class_rows=np.full(2, 2.0),
        rows_per_patient=1.0,
    )
    return (
        CountedModel(codebook, network, tables),
        SubtypeModel(codebook, network, intercept_alone, np.zeros(2)),
    )

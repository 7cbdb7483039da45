"""How far the default model's log scores may be from the truth.

A complete record's error is the regression's. As findings go unknown, its share of the answer
falls, and the errors of the known findings' own tables take its place. The two constants were set
by simulation from 18 known truths.
"""

import numpy as np

from priora.arrays import Floats, Indices
from priora.kernels import kernel
from priora.model.base import Patient
from priora.model.delta import interval_ends
from priora.model.regression import Regression
from priora.model.states import StateIndex

_OVERLAP = 0.65
"""The part of a table's variance that counts beside the regression's, which has mended the rest."""

_SKEW = 0.75


class Errors:
    def __init__(
        self,
        fit: Regression,
        unexplained: Floats,
        states: StateIndex,
        likelihoods: Floats,
        base_rate: Floats,
    ) -> None:
        self._fit, self._states, self._base_rate = fit, states, base_rate
        self._scores, self._places = fit.by_state(states)[1], fit.places(states)
        self._likelihoods, self._patients = likelihoods, states.by_finding(fit.counts)
        self._weights, self._unexplained = fit.weights, unexplained
        self.of_base_rate = np.diag(1 / (fit.class_rows / fit.rows_per_patient + 0.5))

    def parts(self, patient):
        fit, states, base_rate = self._fit, self._states, self._base_rate
        known, classes = patient.spans[:, 1] > 0, len(base_rate)
        chances = patient.likelihoods @ patient.posterior
        ratios = states.by_finding(chances[:, None] * fit.ratios)
        functions = (chances[self._places] * fit.basis).sum(axis=1)
        shared, own = fit.design(ratios[None], functions[None])
        slopes = np.zeros((classes, len(fit.coefficients)))
        slopes[1:] = np.hstack([shared[:, 0], np.kron(np.eye(classes - 1), own)])
        regression = slopes @ fit.covariance @ slopes.T
        gaps = patient.likelihoods - (patient.likelihoods @ base_rate)[:, None]
        apart = states.by_finding(gaps * self._scores @ base_rate)
        divergence = max(apart[~known].sum(), 0) * 2 / max(1 - base_rate @ base_rate, 1e-9)
        inside = states.by_finding(states.weights(patient.spans)[:, None] * self._likelihoods)
        tables = np.maximum(1 / (inside * self._patients + 0.5) - 1 / (self._patients + 0.5), 0)
        sh = self._likelihoods @ base_rate
        f = self._scores - states.by_finding(sh[:, None] * self._scores)[states.columns]
        wt = sh * (self._unexplained * ~known)[states.columns]
        self.mis = (f.T * wt) @ f * (known.sum() - 1).clip(0) / max(len(known) - 1, 1)
        f = self._scores
        self.mis2 = self._unexplained[known].mean() if known.sum() > 1 else 0
        return regression, divergence, tables * (known * fit.freedom)[:, None]


def skewed_ends(): ...

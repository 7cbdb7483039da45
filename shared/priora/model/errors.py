"""How far the default model's log scores may be from the truth."""

import numpy as np

from priora.arrays import Floats
from priora.model.base import Patient
from priora.model.regression import Regression
from priora.model.states import StateIndex


class Errors:
    def __init__(self, fit: Regression, states: StateIndex, base_rate: Floats) -> None:
        self._fit, self._states, self._base_rate = fit, states, base_rate
        self._scores, self._places = fit.by_state(states)[1], fit.places(states)
        self._patients = states.by_finding(fit.counts)
        self.of_base_rate = np.diag(1 / (fit.class_rows / fit.rows_per_patient + 0.5))

    def parts(self, patient: Patient):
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
        weights = states.weights(patient.spans)[:, None]
        shares = fit.counts.sum(axis=1, keepdims=True) + 0.5 / states.sizes[states.columns, None]
        shares = shares / states.by_finding(shares)[states.columns]
        inside = states.by_finding(weights * shares * np.exp(fit.ratios))
        tables = np.maximum(1 / (inside * self._patients + 0.5) - 1 / (self._patients + 0.5), 0)
        return regression, divergence, tables * (known * fit.freedom)[:, None]

    def covariance(self, patient: Patient) -> Floats:
        regression, divergence, tables = self.parts(patient)
        a = np.exp(-divergence / 8) / np.sqrt(1 + divergence / 4)
        weights = a * self._fit.weights + 1 - a
        return a * a * (regression - self.of_base_rate) + np.diag(weights**2 @ tables)

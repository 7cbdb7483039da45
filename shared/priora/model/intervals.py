"""The default model's 90% interval.

A complete record's error is the regression's. As findings go unknown, the regression explains less
of the answer, and the errors of the known findings' own tables take its place. The three constants
were set by simulation from 18 known truths.
"""

import numpy as np
from numpy.typing import NDArray

from priora.model.base import Patient
from priora.model.delta import Z_SCORE, interval_ends, log_odds_variances
from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

_OVERLAP = 0.4
"""The part of a table's variance that counts beside the regression's, which has mended the rest."""

_DEPENDENCE = 5.0
"""The variance in log odds that dependence which the network misses can bring, at its greatest."""

_SKEW = 0.75
"""How much further an end reaches towards certainty. Rows bound a small risk far better from above
than from below, where one tenth of it would have looked the same."""


class Intervals:
    """`likelihoods` is P(state | class). `unexplained` is that of `SubtypeModel`."""

    def __init__(
        self, fit: Regression, unexplained: Floats, states: StateIndex, likelihoods: Floats
    ) -> None:
        self._fit, self._unexplained, self._states = fit, unexplained, states
        self._likelihoods, self._patients = likelihoods, states.by_finding(fit.counts)
        self._scores, self._places, self._weights = (
            fit.by_state(states)[1],
            fit.places(states),
            fit.weights,
        )
        self._of_base_rate = np.diag(1 / (fit.class_rows / fit.rows_per_patient + 0.5))

    def of(self, patient: Patient, served: Floats, *, certain_prior: bool) -> Floats:
        """Classes by low and high, around what is `served` at some prevalence."""
        known = patient.spans[:, 1] > 0
        explained, of_tables, ratios = _by_finding(
            self._states.first,
            self._states.weights(patient.spans),
            known,
            patient.likelihoods,
            patient.posterior,
            patient.model.base_rate,
            self._likelihoods,
            self._scores,
            self._fit.ratios,
            self._patients,
        )
        explained *= known.any()
        # The intercept's variance holds the base rate's (Prentice and Pyke, 1979).
        regression = self._of_regression(patient, ratios) - self._of_base_rate
        weights = explained * self._weights
        counted = _OVERLAP * weights * (weights + 2 * (1 - explained)) + (1 - explained) ** 2
        rest = np.diag(np.abs(counted) * self._fit.retained_variance @ of_tables)
        variances = explained**2 * log_odds_variances(served, regression)
        variances += log_odds_variances(
            served, rest if certain_prior else rest + self._of_base_rate
        )
        if (count := np.count_nonzero(known)) > 1:
            variances += _DEPENDENCE * (1 - explained) * (self._unexplained @ known) / count
        sureness = 2 * patient.posterior - 1
        outward = variances * (1 + _SKEW * Z_SCORE * np.sqrt(variances) * sureness**2) ** 2
        near, far = interval_ends(served, variances), interval_ends(served, outward)
        return np.where(sureness[:, None] * [-1, 1] > 0, far, near)

    def _of_regression(self, patient: Patient, ratios: Floats) -> Floats:
        """The covariance of the log scores, with each unknown finding at its expectation."""
        fit, chances = self._fit, patient.likelihoods @ patient.posterior
        functions = np.einsum("ms,ms->m", chances[self._places], fit.basis)
        shared, own = fit.design(ratios[None], functions[None])
        return _propagated(shared[:, 0], own[0], fit.covariance)


@kernel
def _by_finding(
    first: Indices,
    weights: Floats,
    known: NDArray[np.bool_],
    given: Floats,
    posterior: Floats,
    base_rate: Floats,
    likelihoods: Floats,
    scores: Floats,
    ratios: Floats,
    patients: Floats,
) -> tuple[float, Floats, Floats]:
    """The part of p(1 - p) that completing the record would leave. Then, findings by classes: the
    sampling variance of each known one's log likelihood, and each one's expected log ratio.

    `given` is P(state | class, findings). If the unknown findings' log likelihood ratio is normal
    with variance d, the part that remains is about exp(-d / 8) / sqrt(1 + d / 4).
    """
    variances, expected = np.zeros(patients.shape), np.zeros(patients.shape)
    divergence, classes = 0.0, len(base_rate)
    for column in range(len(first)):
        end = first[column + 1] if column + 1 < len(first) else len(weights)
        for state in range(first[column], end):
            chance = usual = 0.0
            for label in range(classes):
                chance += given[state, label] * posterior[label]
                usual += given[state, label] * base_rate[label]
            for label in range(classes):
                expected[column, label] += chance * ratios[state, label]
                if known[column]:
                    variances[column, label] += weights[state] * likelihoods[state, label]
                else:
                    gap = given[state, label] - usual
                    divergence += base_rate[label] * gap * scores[state, label]
        for label in range(classes if known[column] else 0):
            count = patients[column, label]
            alike = min(variances[column, label], 1) * count
            variances[column, label] = 1 / (alike + 0.5) - 1 / (count + 0.5)
    divergence = max(divergence, 0) * 2 / max(1 - (base_rate**2).sum(), 1e-9)
    return np.exp(-divergence / 8) / np.sqrt(1 + divergence / 4), variances, expected


def _propagated(shared: Floats, own: Floats, covariance: Floats) -> Floats:
    """From the coefficients' covariance to the classes'. The first class's score is always 0."""
    others, width = shared.shape
    slopes = np.zeros((others + 1, len(covariance)))
    slopes[1:, :width] = shared
    slopes[1:, width:] = (np.eye(others)[:, :, None] * own).reshape(others, others * len(own))
    propagated: Floats = slopes @ covariance @ slopes.T
    return propagated

"""The default model's 90% interval, by the delta method on the log odds.

With r from 0 for an empty record to 1 for a complete one, and w a finding's weight in the score:

    variance = r^2 * (the regression's variance - the base rate's) + the base rate's
             + sum over known findings of c * (the sampling variance of its table)
             + _DEPENDENCE * (1 - r) * (their mean unexplained variance)
    c = |(1 - r)^2 + _OVERLAP * r w * (r w + 2 (1 - r))|

The three constants were set by simulation from 18 known models.
"""

import numpy as np
from numpy.typing import NDArray

from priora.model.base import RecordPosterior
from priora.model.delta_method import Z_SCORE, interval_ends, log_odds_variances
from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel

_OVERLAP = 0.4  # the part of a table's variance that the regression does not correct
_DEPENDENCE = 5.0  # the greatest variance due to dependence that the network misses
_SKEW = 0.75
"""Widens the side towards 0 or 1, since data bound a small risk far better from above."""


class SubtypeIntervals:
    """`likelihoods` is P(state | class). `unexplained` is that of `SubtypeModel`."""

    def __init__(
        self, fit: Regression, unexplained: Floats, states: StateIndex, likelihoods: Floats
    ) -> None:
        self._fit, self._unexplained, self._states = fit, unexplained, states
        self._likelihoods, self._patients = likelihoods, states.by_finding(fit.counts)
        self._scores, self._weights = fit.by_state(states)[1], fit.weights
        self._places = fit.places(states)
        self._base_rate_covariance = np.diag(1 / (fit.class_rows / fit.rows_per_patient + 0.5))

    def of(self, record: RecordPosterior, served: Floats, *, certain_prior: bool) -> Floats:
        """Classes by low and high, around the `served` probabilities."""
        known = record.spans[:, 1] > 0
        explained, table_variances, ratios = _by_finding(
            self._states.first,
            self._states.weights(record.spans),
            known,
            record.likelihoods,
            record.posterior,
            record.model.base_rate,
            self._likelihoods,
            self._scores,
            self._fit.ratios,
            self._patients,
        )
        explained *= known.any()
        # The intercept's variance holds the base rate's (Prentice and Pyke, 1979).
        regression = self._regression_covariance(record, ratios) - self._base_rate_covariance
        weights = explained * self._weights
        counted = _OVERLAP * weights * (weights + 2 * (1 - explained)) + (1 - explained) ** 2
        rest = np.diag(np.abs(counted) * self._fit.retained_variance @ table_variances)
        variances = explained**2 * log_odds_variances(served, regression)
        if not certain_prior:
            rest += self._base_rate_covariance
        variances += log_odds_variances(served, rest)
        if (count := np.count_nonzero(known)) > 1:
            variances += _DEPENDENCE * (1 - explained) * (self._unexplained @ known) / count
        certainty = 2 * record.posterior - 1
        outward = variances * (1 + _SKEW * Z_SCORE * np.sqrt(variances) * certainty**2) ** 2
        near, far = interval_ends(served, variances), interval_ends(served, outward)
        return np.where(certainty[:, None] * [-1, 1] > 0, far, near)

    def _regression_covariance(self, record: RecordPosterior, ratios: Floats) -> Floats:
        """The covariance of the log scores, with each unknown finding at its expectation."""
        fit, probabilities = self._fit, record.likelihoods @ record.posterior
        functions = np.einsum("ms,ms->m", probabilities[self._places], fit.basis)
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
    """Returns r, and then as findings by classes, the sampling variance of each known finding's log
    likelihood and each finding's expected log likelihood ratio.

    `given` is P(state | class, findings). r is the expected p(1 - p) of the completed record over
    the present one: about exp(-d / 8) / sqrt(1 + d / 4), if the unknown findings' log likelihood
    ratio is normal with variance d.
    """
    variances, expected = np.zeros(patients.shape), np.zeros(patients.shape)
    divergence, classes = 0.0, len(base_rate)
    for column in range(len(first)):
        end = first[column + 1] if column + 1 < len(first) else len(weights)
        for state in range(first[column], end):
            probability = marginal = 0.0
            for label in range(classes):
                probability += given[state, label] * posterior[label]
                marginal += given[state, label] * base_rate[label]
            for label in range(classes):
                expected[column, label] += probability * ratios[state, label]
                if known[column]:
                    variances[column, label] += weights[state] * likelihoods[state, label]
                else:
                    gap = given[state, label] - marginal
                    divergence += base_rate[label] * gap * scores[state, label]
        for label in range(classes if known[column] else 0):
            count = patients[column, label]
            matching = min(variances[column, label], 1) * count
            # The variance of a log proportion, with Jeffreys' prior.
            variances[column, label] = 1 / (matching + 0.5) - 1 / (count + 0.5)
    divergence = max(divergence, 0) * 2 / max(1 - (base_rate**2).sum(), 1e-9)
    return np.exp(-divergence / 8) / np.sqrt(1 + divergence / 4), variances, expected


def _propagated(shared: Floats, own: Floats, covariance: Floats) -> Floats:
    """From the coefficients' covariance to the classes'. The first class's score is always 0."""
    others, width = shared.shape
    slopes = np.zeros((others + 1, len(covariance)))
    slopes[1:, :width] = shared
    slopes[1:, width:] = (np.eye(others)[:, :, None] * own).reshape(others, others * len(own))
    return slopes @ covariance @ slopes.T

"""Models of format 1 that were calibrated after inference. They are served, but not trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from priora.codebook import Codebook
from priora.model.base import Model, RecordPosterior
from priora.model.counted import CountedModel
from priora.model.delta_method import Z_SCORE, interval_ends, log_odds_variances
from priora.model.states import is_wide
from priora.network import Network
from priora.numerics.arrays import Floats, Indices, normalised


def format_1_model(
    document: Mapping[str, Any], counts: Any, codebook: Codebook, network: Network, **keys: Any
) -> Model:
    """Format 1 stored no kind, so it is inferred from the calibration's keys."""
    calibration, repeats = document["calibration"], document["rows_per_patient"]
    parts = codebook, network
    if not calibration:
        return CountedModel(*parts, counts, repeats, **keys) if counts else Model(*parts, **keys)
    if "power" in calibration:
        return TemperedModel(*parts, counts, repeats, calibration["power"], **keys)
    return ScorecardModel(*parts, counts, repeats, calibration, **keys)


@dataclass(frozen=True, eq=False)
class TemperedModel(CountedModel):
    """The posterior is proportional to prior * likelihood ** `power`."""

    kind = "tempered, format 1"
    has_posthoc_calibration = True

    def posteriors(self, spans: Floats) -> Floats:
        return self._tempered(super().posteriors(spans))

    def posteriors_after(self, record: RecordPosterior, states: Indices) -> Floats:
        return self._tempered(record.likelihoods[states] * super().posteriors(record.spans[None]))

    def _tempered(self, posteriors: Floats) -> Floats:
        prior = self.base_rate
        return normalised(prior * (posteriors / np.where(prior > 0, prior, 1)) ** self.power)


@dataclass(frozen=True, eq=False)
class ScorecardModel(Model):
    """An additive score over the findings of a naive Bayes network.

        score = log prior + (1 - t) * sum(lift) + t * (offset + sum(weight * lift + slope * z))

    A state's lift is log P(state | class) / P(state), and z is its standardised position. The blend
    t runs from 0 for one known finding to 1 for all. Two common factors impute an unknown z.
    """

    kind = "scorecard, format 1"
    has_posthoc_calibration = True

    counts: Mapping[str, Floats]
    rows_per_patient: float
    weighting: Mapping[str, Any]

    def posteriors(self, spans: Floats) -> Floats:
        return self._served(self._points(spans).sum(axis=1))

    def posteriors_after_toggles(self, spans: Floats, toggles: Indices) -> Floats:
        points, order = self._points(spans[None])[0], toggles.argsort(kind="stable")
        earlier = np.empty_like(toggles)
        earlier[order] = np.arange(len(toggles)) - toggles[order].searchsorted(toggles[order])
        changes = np.where(earlier % 2, 1, -1)[:, None] * points[toggles]
        return self._served(np.vstack([points.sum(axis=0), changes]).cumsum(axis=0))

    def posteriors_after(self, record: RecordPosterior, states: Indices) -> Floats:
        totals = self._points(record.spans[None]).sum(axis=1)
        return self._served(totals + self._state_points[states])

    def interval(self, record: RecordPosterior, prevalence: Floats | None) -> Floats:
        """The delta method, plus a residual variance on the probability scale."""
        covariance, residual_variance = self._uncertainty(record.spans)
        if prevalence is None:
            patients = self.counts[self.codebook.target.name] / self.rows_per_patient
            covariance += np.diag(1 / (patients + 0.5))
        p, served = record.posterior, self.at_prevalence(record.posterior, prevalence)
        others = 1 - np.eye(len(p))
        q, rest = others @ p, others @ served
        sampling = interval_ends(p, log_odds_variances(served, covariance)).T - p
        residual = Z_SCORE * np.sqrt(residual_variance * p * q)
        fall, rise = np.minimum(np.hypot(sampling, residual), [p, q])
        lowest, highest = served * (1 - fall / p), served * (1 + rise / p)
        with np.errstate(invalid="ignore"):
            low = lowest / (lowest + rest * (1 + fall / q))
            high = highest / (highest + rest * (1 - rise / q))
        return np.column_stack([np.fmin(low, served), np.fmax(high, served)])

    @cached_property
    def _terms(self) -> dict[str, Any]:
        """Each stored parameter as an array, with a row for each finding."""
        terms = [self.weighting["terms"][name] for name in self.codebook.position]
        keys = ("weight", "share", "freedom", "blur", "loadings", "uniqueness", "slopes")
        arrays = {key: np.array([term[key] for term in terms], float) for key in keys}
        arrays["trends"] = np.array([np.resize(t["trends"], len(self.base_rate)) for t in terms])
        arrays["positions"] = np.concatenate([term["positions"] for term in terms])
        beyond = arrays["weight"][:, None] - 1 / self.weighting["redundancy"]
        imputed_slopes = arrays["slopes"] + beyond * arrays["trends"]
        arrays["by_factor"] = arrays["loadings"][:, :, None] * imputed_slopes[:, None]
        return arrays

    @cached_property
    def _by_state(self) -> Floats:
        """P(state | class) and P(state) * z, which are additive over the bins of a bound."""
        moments = self.likelihoods @ self.base_rate * self._terms["positions"]
        return np.column_stack([self.likelihoods, moments])

    @cached_property
    def _state_points(self) -> Floats:
        return np.ascontiguousarray(self._points_of(self._by_state, self.states.columns))

    def _points(self, spans: Floats) -> Floats:
        if not is_wide(spans).any():
            return self.states.sums(self._state_points, spans)
        sums = self.states.sums(self._by_state, spans)
        return self._points_of(sums, slice(None)) * (spans[:, :, 1:] > 0)

    def _points_of(self, sums: Floats, columns: Indices | slice) -> Floats:
        """Additive statistics: by class, the lift, the full term and its slope in each factor; then
        the finding's share of the evidence, its square, and five sums for the factor scores."""
        weight, slopes, share, loadings, uniqueness, by_factor = (
            self._terms[key][columns]
            for key in ("weight", "slopes", "share", "loadings", "uniqueness", "by_factor")
        )
        lifts, position = self._lifts_and_position(sums)
        scaled = loadings / uniqueness[:, None]
        fixed = [share, share**2, *(scaled * loadings).T, scaled[:, 0] * loadings[:, 1]]
        constants = np.column_stack([by_factor[:, 0], by_factor[:, 1], *fixed])
        constants = np.broadcast_to(constants, (*lifts.shape[:-1], constants.shape[-1]))
        full = weight[:, None] * lifts + slopes * position
        return np.concatenate([lifts, full, constants, scaled * position], axis=-1)

    def _lifts_and_position(self, sums: Floats) -> tuple[Floats, Floats]:
        floored = np.maximum(sums[..., :-1], 1e-12)
        marginal = (floored @ self.base_rate)[..., None]
        return np.log(floored / marginal), sums[..., -1:] / marginal

    def _context(self, totals: Floats) -> tuple[Floats, Floats, Floats]:
        """For each record: the share of the other findings' evidence that is known, the blend, and
        Thomson's regression estimate of the two factors."""
        known, squares, of_first, of_second, of_both, first, second = totals[:, -7:].T
        shares, redundancy = self._terms["share"], self.weighting["redundancy"]
        known_share = np.maximum(known - np.abs(squares / (known + 1e-300)), 0)
        known_share /= max(1 - shares @ shares, 1e-9)
        factors = np.column_stack(
            [(1 + of_second) * first - of_both * second, (1 + of_first) * second - of_both * first]
        )
        factors /= ((1 + of_first) * (1 + of_second) - of_both**2)[:, None]
        return known_share, redundancy * known_share / (1 + (redundancy - 1) * known_share), factors

    def _served(self, totals: Floats) -> Floats:
        _, blend, factors = self._context(totals)
        runs = totals[:, :-7].reshape(len(totals), 4, len(self.base_rate))
        unknown = self._terms["by_factor"].sum(axis=0) - runs[:, 2:]
        full = runs[:, 1] + self.weighting["offsets"] + (factors[:, :, None] * unknown).sum(1)
        scores = np.log(self.base_rate) + runs[:, 0] + blend[:, None] * (full - runs[:, 0])
        # Softmax, floored so that no probability underflows to 0.
        return normalised(np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -700)))

    def _uncertainty(self, spans: Floats) -> tuple[Floats, float]:
        """The covariance of one record's log scores, and its residual variance."""
        terms, states, known = self._terms, self.states, spans[:, 1:] > 0
        [known_share], [blend], [factors] = self._context(self._points(spans[None]).sum(axis=1))
        [sums] = states.sums(self._by_state, spans[None])
        lifts, position = (part * known for part in self._lifts_and_position(sums))

        adjusted = [self.codebook.position[name] for name in self.weighting["adjusted"]]
        expected = (~known * terms["loadings"] @ factors)[adjusted, None]
        imputed = expected * terms["trends"][adjusted]
        shared = np.vstack([lifts.sum(axis=0) + imputed.sum(axis=0), lifts[adjusted] + imputed])
        own = np.kron(np.eye(len(self.base_rate)), np.append(1, position[adjusted] + expected))
        design = blend * np.hstack([shared.T, own])

        weight = 1 + blend * (terms["weight"][:, None] - 1)
        patients = self._patients
        variances = 1 / (sums[:, :-1] * patients + 0.5) - 1 / (patients + 0.5)
        variances *= known * terms["freedom"][:, None] * weight**2

        moments = terms["blur"][states.columns, None] * self._by_state[:, -1:]
        alone, positions = self._lifts_and_position(self._by_state)
        binning = weight * states.by_finding(moments * alone)
        binning += blend * terms["slopes"] * states.by_finding(moments * positions)
        binning *= spans[:, 1:] - spans[:, :1] == 1

        covariance = design @ self._covariance @ design.T + np.diag(variances.sum(axis=0))
        fade = min(known_share / 0.1, 1)  # one finding alone has no dependence to miss
        return covariance + binning.T @ binning, self.weighting["misfit"] * fade

    @cached_property
    def _patients(self) -> Floats:
        rows = [self.counts[name].sum(axis=1) for name in self.codebook.position]
        return np.array(rows) / self.rows_per_patient

    @cached_property
    def _covariance(self) -> Floats:
        return np.array(self.weighting["covariance"])

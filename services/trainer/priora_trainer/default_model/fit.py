"""Fits the default model, and refines it with new rows."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priora.arrays import Floats, Indices
from priora.model import SubtypeModel
from priora.model.regression import Regression, Terms
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.default_model.assembly import build_network
from priora_trainer.default_model.interactions import find_interactions, responses, support
from priora_trainer.default_model.knots import fit_knots
from priora_trainer.default_model.potentials import Risk
from priora_trainer.default_model.regression import Problem, Solution, inverse
from priora_trainer.default_model.sample import Sample, class_shares, kept_rows
from priora_trainer.default_model.terms import Pair, risk_terms
from priora_trainer.learning.cuts import BINS, fit_cuts, with_ranges

_REPLAYED = 10_000


class _RiskFit(NamedTuple):
    sample: Sample
    terms: Terms
    solution: Solution
    pairs: dict[Pair, float]


def fit_default_model(
    cohort: Cohort, plan: NetworkPlan, seed: int, idle: Collection[str] = ()
) -> SubtypeModel:
    """Findings that are `idle` get no arcs."""
    sample, terms, solution, _ = _fit_risk(cohort, plan, seed, idle)
    regression = _regression(sample, terms, solution, sample.rows_per_patient, 0.0)
    rows = sample.codes, sample.labels, _weights(sample.labels, cohort)
    risk = Risk.of(regression, sample, cohort.positive)
    network = build_network(sample, risk, rows, len(cohort) / cohort.rows_per_patient, seed)
    return SubtypeModel(sample.codebook, network, regression)


def default_strengths(cohort: Cohort, plan: NetworkPlan, seed: int) -> dict[Arc, float]:
    """The `support` of each interaction, in both directions, and of each finding known alone or
    with its partner."""
    sample, _, _, pairs = _fit_risk(cohort, plan, seed, ())
    names, target = list(sample.codebook.position), sample.codebook.target.name
    gains = sample.held_out_ratios[np.arange(len(sample)), :, sample.labels]
    alone = support(gains * _weights(sample.labels, cohort)[:, None], sample.rows_per_patient)
    strengths = {}
    for (one, other), strength in pairs.items():
        alone[[one, other]] = np.maximum(alone[[one, other]], strength)
        strengths[names[one], names[other]] = strengths[names[other], names[one]] = strength
    return strengths | {(target, n): s for n, s in zip(names, alone.tolist(), strict=True)}


def update_default_model(model: SubtypeModel, cohort: Cohort) -> SubtypeModel:
    """The model with these rows added. Its knots and its terms stay.

    The earlier coefficients are the prior for the new rows. The subtypes are learned again, with
    patients drawn from the earlier network in place of the earlier rows.
    """
    earlier, codebook = model.regression, model.codebook
    idle = [name for name in codebook.position if not model.network.parents[name]]
    sample = Sample.of(cohort, kept_rows(cohort, 0), codebook, earlier.segments, idle, 0, earlier)
    problem = _problem(sample, earlier)
    solution = problem.newton(
        earlier.coefficients, inverse(earlier.covariance), earlier.coefficients
    )
    before, added = earlier.class_rows.sum(), len(cohort)
    patients = before / earlier.rows_per_patient + added / cohort.rows_per_patient
    regression = _regression(sample, earlier, solution, (before + added) / patients, earlier.misfit)

    order, drawn = list(model.network.states), model.network.sample_codes(_REPLAYED, 0)
    codes = drawn[:, [order.index(name) for name in codebook.position]]
    rows = (
        np.concatenate([codes, sample.codes]),
        np.concatenate([drawn[:, order.index(codebook.target.name)], sample.labels]),
        np.concatenate(
            [
                np.full(_REPLAYED, before / _REPLAYED),
                _weights(sample.labels, cohort) * added / len(sample),
            ]
        ),
    )
    positive = model.decision.positive and codebook.target.states.index(model.decision.positive)
    risk = Risk.of(regression, sample, positive)
    network = build_network(sample, risk, rows, patients, 0)
    return replace(model, network=network, regression=regression)


def _fit_risk(cohort: Cohort, plan: NetworkPlan, seed: int, idle: Collection[str]) -> _RiskFit:
    """The additive score first. If pairs interact, all is fitted again with them."""
    if plan.bins or plan.discretisation == "mdl":
        codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    else:
        codebook = with_ranges(cohort.codebook, cohort.values)
    kept = kept_rows(cohort, seed)
    rows = replace(cohort.take(kept), codebook=codebook)

    def fit(pairs: dict[Pair, float], switched: dict[int, Floats]) -> _RiskFit:
        knotted, segments = fit_knots(rows, cohort.rows_per_patient, switched)
        sample = Sample.of(cohort, kept, knotted, segments, idle, seed)
        terms, prior = risk_terms(sample, pairs)
        return _RiskFit(sample, terms, _problem(sample, terms).solve(prior), pairs)

    additive = fit({}, {})
    pairs = find_interactions(additive.sample, additive.solution.logs)
    if not pairs:
        return additive
    return fit(pairs, responses(additive.sample, additive.solution.logs, list(pairs)))


def _problem(sample: Sample, terms: Terms) -> Problem:
    """The offsets are the kept rows' class mix, so the intercepts do not depend on it."""
    shares = class_shares(np.bincount(sample.labels, minlength=len(sample.base_rate)) + 0.0)
    offsets = np.log(shares)[:, None]
    return Problem(sample.design(terms), offsets, sample.labels, sample.rows_per_patient)


def _weights(labels: Indices, cohort: Cohort) -> Floats:
    """What restores the cohort's class mix among the kept rows. Their mean is 1."""
    weights: Floats = np.bincount(cohort.labels)[labels] / np.bincount(labels)[labels]
    return weights * len(labels) / len(cohort)


def _regression(
    sample: Sample, terms: Terms, solution: Solution, rows_per_patient: float, misfit: float
) -> Regression:
    return Regression(
        terms.weighted,
        terms.basis,
        terms.owners,
        terms.factors,
        solution.coefficients,
        solution.covariance,
        sample.counts,
        sample.ratios[0],
        sample.segments,
        sample.tables.freedom,
        sample.class_rows,
        rows_per_patient,
        misfit,
    )

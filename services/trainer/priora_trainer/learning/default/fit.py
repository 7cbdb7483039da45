"""Fits the default model: the risk score, and then the network around it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priora.model import SubtypeModel
from priora.model.regression import Regression, Terms
from priora.numerics.arrays import Floats
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import BINS, fit_cuts, with_ranges
from priora_trainer.learning.default.assembly import build_model
from priora_trainer.learning.default.interactions import find_interactions, responses, support
from priora_trainer.learning.default.knots import fit_knots
from priora_trainer.learning.default.monotone import refitted
from priora_trainer.learning.default.regression import Problem, Solution
from priora_trainer.learning.default.sample import TrainingSet, class_shares, kept_rows
from priora_trainer.learning.default.subtypes import Patients
from priora_trainer.learning.default.terms import Pair, risk_terms


class _RiskFit(NamedTuple):
    sample: TrainingSet
    terms: Terms
    problem: Problem
    solution: Solution
    pairs: dict[Pair, float]


def fit_default_model(
    cohort: Cohort, plan: NetworkPlan, seed: int, idle: Collection[str] = ()
) -> SubtypeModel:
    """Findings that are `idle` get no arcs."""
    sample, terms, problem, solution, _ = _fit_risk(cohort, plan, seed, idle)
    patients = Patients.of(sample)
    regression = fitted_regression(sample, terms, problem, solution, patients.size)
    return build_model(sample, regression, patients, seed)


def default_strengths(cohort: Cohort, plan: NetworkPlan, seed: int) -> dict[Arc, float]:
    """The `support` of each interaction, in both directions, and of each finding known alone or
    with its partner."""
    sample, *_, pairs = _fit_risk(cohort, plan, seed, ())
    names, target = list(sample.codebook.position), sample.codebook.target.name
    gains = sample.held_out_ratios[np.arange(len(sample)), :, sample.labels]
    alone = support(gains, sample.weights)
    strengths = {}
    for (one, other), strength in pairs.items():
        alone[[one, other]] = np.maximum(alone[[one, other]], strength)
        strengths[names[one], names[other]] = strengths[names[other], names[one]] = strength
    return strengths | {(target, n): s for n, s in zip(names, alone.tolist(), strict=True)}


def _fit_risk(cohort: Cohort, plan: NetworkPlan, seed: int, idle: Collection[str]) -> _RiskFit:
    """The additive score first. If pairs interact, all is fitted again with them."""
    if plan.bins or plan.discretisation == "mdl":
        codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    else:
        codebook = with_ranges(cohort.codebook, cohort.values)
    kept = kept_rows(cohort, seed)
    # Knots are placed on about one row for each patient, so that copies make no threshold.
    weights = cohort.weights[kept]
    apart = np.flatnonzero(np.diff(np.ceil(weights.cumsum().round(6)), prepend=0))
    rows = replace(cohort.take(kept[apart]), codebook=codebook)

    def fit(pairs: dict[Pair, float], switched: dict[int, Floats]) -> _RiskFit:
        knotted, segments = fit_knots(rows, {c: own[apart] for c, own in switched.items()})
        sample = TrainingSet.of(cohort, kept, knotted, segments, idle, seed)
        terms, prior = risk_terms(sample, pairs)
        problem = problem_of(sample, terms)
        return _RiskFit(sample, terms, problem, problem.solve(prior), pairs)

    additive = fit({}, {})
    pairs = find_interactions(additive.sample, additive.solution.logs)
    if not pairs:
        return additive
    return fit(pairs, responses(additive.sample, additive.solution.logs, list(pairs)))


def problem_of(sample: TrainingSet, terms: Terms) -> Problem:
    """The offsets are the base rate, moved as far as the kept rows' class mix is from all rows'."""
    kept = class_shares(np.bincount(sample.labels, sample.weights, len(sample.base_rate)))
    offsets = np.log(sample.base_rate * kept / class_shares(sample.new_rows))
    return Problem(sample.design(terms), offsets[:, None], sample.labels, sample.weights)


def fitted_regression(
    sample: TrainingSet, terms: Terms, problem: Problem, solution: Solution, patients: float
) -> Regression:
    fit = Regression(
        terms.weighted,
        terms.basis,
        terms.owners,
        terms.factors,
        solution.coefficients,
        solution.covariance,
        sample.counts,
        sample.ratios[0],
        sample.segments,
        sample.tables.retained_variance,
        sample.class_rows,
        sample.class_rows.sum() / patients,
    )
    return refitted(sample, problem, fit, solution)

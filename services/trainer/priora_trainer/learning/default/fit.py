"""Fits the default model, and refines it with new rows."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priora.arrays import Floats
from priora.model import SubtypeModel
from priora.model.regression import Regression, Terms
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import BINS, fit_cuts, with_ranges
from priora_trainer.learning.default.assembly import build_model
from priora_trainer.learning.default.interactions import find_interactions, responses, support
from priora_trainer.learning.default.knots import fit_knots
from priora_trainer.learning.default.regression import Problem, Solution, inverse
from priora_trainer.learning.default.sample import Sample, class_shares, kept_rows
from priora_trainer.learning.default.subtypes import Patients
from priora_trainer.learning.default.terms import Pair, risk_terms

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
    regression = _regression(sample, terms, solution, cohort.rows_per_patient)
    return build_model(sample, regression, cohort.positive, _patients(sample, cohort), seed)


def default_strengths(cohort: Cohort, plan: NetworkPlan, seed: int) -> dict[Arc, float]:
    """The `support` of each interaction, in both directions, and of each finding known alone or
    with its partner."""
    sample, _, _, pairs = _fit_risk(cohort, plan, seed, ())
    names, target = list(sample.codebook.position), sample.codebook.target.name
    gains = sample.held_out_ratios[np.arange(len(sample)), :, sample.labels]
    weights = _patients(sample, cohort).weights
    alone = support(gains * (weights / weights.mean())[:, None], sample.rows_per_patient)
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
    before, added = _replayed(model), _patients(sample, cohort)
    patients = Patients(
        np.concatenate([before.codes, added.codes]),
        np.concatenate([before.labels, added.labels]),
        np.concatenate([before.weights, added.weights]),
        before.size + added.size,
    )
    regression = _regression(sample, earlier, solution, sample.class_rows.sum() / patients.size)
    named = model.decision.positive
    positive = cohort.positive if named is None else codebook.target.states.index(named)
    updated = build_model(sample, regression, positive, patients, 0)
    return replace(updated, decision=model.decision, conflict_limit=model.conflict_limit)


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
    shares = class_shares(np.bincount(sample.labels, minlength=len(sample.base_rate)))
    offsets = np.log(shares)[:, None]
    return Problem(sample.design(terms), offsets, sample.labels, sample.rows_per_patient)


def _patients(sample: Sample, cohort: Cohort) -> Patients:
    """The kept rows, weighted to restore the cohort's size and class mix."""
    weights = np.bincount(cohort.labels)[sample.labels] / np.bincount(sample.labels)[sample.labels]
    return Patients(sample.codes, sample.labels, weights, len(cohort) / cohort.rows_per_patient)


def _replayed(model: SubtypeModel) -> Patients:
    """Rows drawn from a model's network, which stand for those that it was learned from."""
    order, drawn = list(model.network.states), model.network.sample_codes(_REPLAYED, 0)
    rows = model.regression.class_rows.sum()
    return Patients(
        drawn[:, [order.index(name) for name in model.codebook.position]],
        drawn[:, order.index(model.codebook.target.name)].astype(np.intp),
        np.full(_REPLAYED, rows / _REPLAYED),
        rows / model.regression.rows_per_patient,
    )


def _regression(
    sample: Sample, terms: Terms, solution: Solution, rows_per_patient: float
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
    )

"""Fits the risk score, and then the network around it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priora.model import SubtypeModel
from priora.model.regression import FeatureMap, Regression
from priora.numerics.arrays import Floats
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import BINS, fit_cuts, with_ranges
from priora_trainer.learning.default.assembly import build_model
from priora_trainer.learning.default.interactions import find_pairs, gain_strength, pair_responses
from priora_trainer.learning.default.knots import fit_knots
from priora_trainer.learning.default.latent_classes import WeightedRows
from priora_trainer.learning.default.logistic import LaplaceFit, LogisticProblem
from priora_trainer.learning.default.monotone import refit_monotone
from priora_trainer.learning.default.terms import Pair, risk_terms
from priora_trainer.learning.default.training_set import TrainingSet, class_shares, kept_rows


class RiskFit(NamedTuple):
    data: TrainingSet
    terms: FeatureMap
    problem: LogisticProblem
    solution: LaplaceFit
    pairs: dict[Pair, float]


def default_model(risk: RiskFit, seed: int, patients: WeightedRows | None = None) -> SubtypeModel:
    """The subtypes are fitted to `patients`, which by default are the risk score's own rows."""
    data, terms, problem, solution, _ = risk
    patients = patients or WeightedRows.of(data)
    regression = Regression(
        terms.weighted,
        terms.basis,
        terms.owners,
        terms.factors,
        solution.coefficients,
        solution.covariance,
        data.counts,
        data.ratios[0],
        data.segments,
        data.tables.retained_variance,
        data.class_rows,
        data.class_rows.sum() / patients.size,
    )
    return build_model(data, refit_monotone(data, problem, regression, solution), patients, seed)


def default_strengths(risk: RiskFit) -> dict[Arc, float]:
    """An arc from the class gets the maximum strength of its main effect and interactions."""
    data, *_, pairs = risk
    names, target = list(data.codebook.position), data.codebook.target.name
    gains = data.held_out_ratios[np.arange(len(data)), :, data.labels]
    main_effects = gain_strength(gains, data.weights)
    strengths = {}
    for (one, other), strength in pairs.items():
        main_effects[[one, other]] = np.maximum(main_effects[[one, other]], strength)
        strengths[names[one], names[other]] = strengths[names[other], names[one]] = strength
    return strengths | {(target, n): s for n, s in zip(names, main_effects.tolist(), strict=True)}


def fit_risk_score(
    cohort: Cohort, plan: NetworkPlan, seed: int, unselected: Collection[str] = ()
) -> RiskFit:
    """Fits an additive score, then adds any interactions. `unselected` findings get no terms."""
    if plan.bins or plan.discretisation == "mdl":
        codebook = fit_cuts(cohort, plan.bins or BINS, plan.discretisation)
    else:
        codebook = with_ranges(cohort.codebook, cohort.values)
    kept = kept_rows(cohort, seed)
    # Knots are placed on about one row for each patient, so that repeated rows fake no threshold.
    weights = cohort.weights[kept]
    thinned = np.flatnonzero(np.diff(np.ceil(weights.cumsum().round(6)), prepend=0))
    rows = replace(cohort.take(kept[thinned]), codebook=codebook)

    def fit(pairs: dict[Pair, float], extra: dict[int, Floats]) -> RiskFit:
        knotted, segments = fit_knots(rows, {c: own[thinned] for c, own in extra.items()})
        data = TrainingSet.of(cohort, kept, knotted, segments, unselected, seed)
        terms, prior = risk_terms(data, pairs)
        problem = logistic_problem(data, terms)
        return RiskFit(data, terms, problem, problem.solve(prior), pairs)

    additive = fit({}, {})
    pairs = find_pairs(additive.data, additive.solution.logs)
    if not pairs:
        return additive
    return fit(pairs, pair_responses(additive.data, additive.solution.logs, list(pairs)))


def logistic_problem(data: TrainingSet, terms: FeatureMap) -> LogisticProblem:
    """The offsets are the log base rate, corrected for undersampling the common classes."""
    kept = class_shares(np.bincount(data.labels, data.weights, len(data.base_rate)))
    offsets = np.log(data.base_rate * kept / class_shares(data.new_rows))
    return LogisticProblem(data.design(terms), offsets[:, None], data.labels, data.weights)

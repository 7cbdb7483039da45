"""Updates the default model with new rows, without the rows that it was learned from."""

from dataclasses import replace

import numpy as np

from priora.codebook import Codebook, Measurement
from priora.model import SubtypeModel
from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.numerics.arrays import Floats, Indices
from priora_trainer.cohort import Cohort
from priora_trainer.learning.default.fit import RiskFit, default_model, logistic_problem
from priora_trainer.learning.default.knots import with_outer_knots
from priora_trainer.learning.default.latent_classes import WeightedRows
from priora_trainer.learning.default.logistic import inverse
from priora_trainer.learning.default.terms import padded
from priora_trainer.learning.default.training_set import TrainingSet, class_shares, kept_rows

_SYNTHETIC_ROWS = 10_000  # Monte Carlo error against time


def update_default_model(model: SubtypeModel, cohort: Cohort) -> SubtypeModel:
    """The model with these rows added to its counts. Its thresholds and interactions stay.

    The earlier posterior is the coefficients' prior. The subtypes are refitted, with rows sampled
    from the earlier network in place of the earlier rows.
    """
    if (named := model.decision.positive) is not None:
        cohort = replace(cohort, positive=model.codebook.target.states.index(named))
    findings = tuple(
        with_outer_knots(finding, values) if isinstance(finding, Measurement) else finding
        for finding, values in zip(model.codebook.findings, cohort.values.T, strict=True)
    )
    codebook = replace(model.codebook, findings=findings)
    earlier, moved = _extended(model, codebook)
    unselected = [name for name in codebook.position if not model.network.parents[name]]
    kept = kept_rows(cohort, 0)
    data = TrainingSet.of(cohort, kept, codebook, earlier.segments, unselected, 0, earlier)

    before, added = _synthetic_patients(model, moved), WeightedRows.of(data)
    patients = WeightedRows(
        np.concatenate([before.codes, added.codes]),
        np.concatenate([before.labels, added.labels]),
        np.concatenate([before.weights, added.weights]),
        before.size + added.size,
    )
    problem, mean = logistic_problem(data, earlier), _recentred(earlier, data)
    solution = problem.newton(mean, inverse(earlier.covariance), mean)
    updated = default_model(RiskFit(data, earlier, problem, solution, {}), 0, patients)
    return replace(updated, decision=model.decision, conflict_limit=model.conflict_limit)


def _extended(model: SubtypeModel, codebook: Codebook) -> tuple[Regression, Indices]:
    """The model's regression over a codebook with more knots, and each old state's new code.

    A new knot has no patients yet, and the terms of the old knot that is nearest.
    """
    old, new, fit = model.states, StateIndex(codebook.findings), model.regression
    moved = np.array(
        [
            after.states.index(state)
            for before, after in zip(model.codebook.findings, codebook.findings, strict=True)
            for state in before.states
        ],
        np.intp,
    )
    places = new.first[old.columns] + moved
    nearest = np.maximum(
        places.searchsorted(np.arange(len(new)), side="right") - 1, old.first[new.columns]
    )
    counts = np.zeros((len(new), fit.counts.shape[1]))
    counts[places] = fit.counts
    basis = [
        values[old.codes[nearest[new.of(column)]]]
        for values, column in zip(fit.basis, fit.owners, strict=True)
    ]
    by_state = {"ratios": fit.ratios[nearest], "segments": fit.segments[nearest]}
    return replace(fit, basis=padded(basis), counts=counts, **by_state), moved


def _recentred(earlier: Regression, data: TrainingSet) -> Floats:
    """The earlier coefficients, with intercepts that give the earlier patients the same mean scores
    under the new tables and base rate."""
    states, shares = data.states, earlier.counts.sum(axis=1)
    shares *= (earlier.weights / (states.by_finding(shares) + 1e-9))[states.columns]
    lost = shares @ (earlier.ratios - data.ratios[0])
    lost += np.log(class_shares(earlier.class_rows) / data.base_rate)
    coefficients = earlier.coefficients.copy()
    coefficients[1 + len(earlier.weighted) :: len(earlier.factors)] += lost[1:] - lost[0]
    return coefficients


def _synthetic_patients(model: SubtypeModel, moved: Indices) -> WeightedRows:
    """Rows drawn from a model's network, which stand for those that it was learned from."""
    order, drawn = list(model.network.states), model.network.sample_codes(_SYNTHETIC_ROWS, 0)
    codes = drawn[:, [order.index(name) for name in model.codebook.position]]
    size = model.regression.class_rows.sum() / model.regression.rows_per_patient
    return WeightedRows(
        moved.astype(np.int32)[model.states.first + codes],
        drawn[:, order.index(model.codebook.target.name)].astype(np.intp),
        np.full(_SYNTHETIC_ROWS, size / _SYNTHETIC_ROWS),
        size,
    )

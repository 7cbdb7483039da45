"""Fits the default model, and refines it with new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priora.calibration import Floats, Weighting, lifts_of, normalised
from priora.cells import Cells
from priora.codebook import Variable
from priora.model import Model
from priora.network import Network
from priora.study.network import NetworkPlan
from priora_trainer.calibration import conflict_limit
from priora_trainer.cohort import Cohort
from priora_trainer.default_model.bins import blur, fit_bins, needs_bins, positions
from priora_trainer.default_model.held_out import HeldOut
from priora_trainer.default_model.tables import fit_tables
from priora_trainer.default_model.weights import fit_weighting

_FOLDS = 10


def fit_default_model(cohort: Cohort, plan: NetworkPlan, seed: int) -> Model:
    """Findings are taken in the order of their names, so that the table's order cannot matter."""
    codebook = fit_bins(cohort, plan)
    target, repeats = codebook.target, cohort.rows_per_patient
    names = sorted(codebook.position)
    columns = [codebook.position[name] for name in names]
    findings = [codebook.findings[column] for column in columns]
    codes = codebook.encode(cohort.values)
    folds = np.zeros(len(cohort), dtype=np.intp)
    for fold, (_, test) in enumerate(cohort.folds(_FOLDS, seed)):
        folds[test] = fold

    classes = len(target.states)
    counts = {target.name: np.bincount(cohort.labels, minlength=classes).astype(float)}
    tables = {target.name: _base_rate(counts[target.name])}
    cells, strata = Cells(findings), folds * classes + cohort.labels
    samples = []
    for finding, column in zip(findings, columns, strict=True):
        own = codes[:, column]
        by_fold = _count(finding, own, strata, _FOLDS * classes).reshape(_FOLDS, classes, -1)
        whole = counts[finding.name] = by_fold.sum(axis=0)
        samples.append(np.concatenate([whole[None], whole - by_fold]) / repeats)
    fits = fit_tables(findings, samples)

    lifts, scales, notes = np.zeros((_FOLDS, len(cells), classes)), [], {}
    for finding, column, first, fitted in zip(findings, columns, cells.first, fits, strict=True):
        own = np.ascontiguousarray(codes[:, column])
        tables[finding.name] = fitted.tables[0]
        inner = lifts_of(fitted.tables[1:].transpose(0, 2, 1), tables[target.name])
        lifts[:, first : first + len(finding.states)] = inner
        values, binned = cohort.values[:, column], needs_bins(cohort.codebook.findings[column])
        scales.append(positions(finding, values, own))
        spread = blur(values, own) if binned else 0.0
        notes[finding.name] = {"freedom": fitted.freedom, "blur": spread}

    by_name = codes.take(columns, axis=1)
    held_out = HeldOut(cells, by_name, cohort.labels, folds, lifts, tables[target.name], repeats)
    states = {variable.name: variable.states for variable in (target, *codebook.findings)}
    network = Network(states, dict.fromkeys(names, (target.name,)), tables)
    relevance = np.array([fitted.relevance for fitted in fits])
    weighting = _amended(fit_weighting(held_out, names, scales, relevance, seed), notes)
    model = Model(codebook, network, counts, weighting, rows_per_patient=repeats)
    return replace(model, conflict_limit=conflict_limit(model, codes))


def update_default_model(model: Model, cohort: Cohort) -> Model:
    """The model with these rows added to its tables. Its bins and its weights stay."""
    target, classes = model.codebook.target.name, len(model.base_rate)
    counts = {target: model.counts[target] + np.bincount(cohort.labels, minlength=classes)}
    patients = model.counts[target].sum() / model.rows_per_patient
    repeats = float(counts[target].sum() / (patients + len(cohort) / cohort.rows_per_patient))
    tables = {target: _base_rate(counts[target])}
    findings, codes, notes = model.codebook.findings, model.codebook.encode(cohort.values), {}
    for finding, own in zip(findings, codes.T, strict=True):
        added = _count(finding, own, cohort.labels, classes)
        counts[finding.name] = model.counts[finding.name] + added
    fits = fit_tables(findings, [counts[finding.name][None] / repeats for finding in findings])
    for name, fitted in zip(model.codebook.position, fits, strict=True):
        tables[name], notes[name] = fitted.tables[0], {"freedom": fitted.freedom}
    assert isinstance(model.calibration, Weighting)
    return replace(
        model,
        network=model.network.with_tables(tables),
        counts=counts,
        calibration=_amended(model.calibration, notes),
        rows_per_patient=repeats,
    )


def _amended(weighting: Weighting, notes: dict[str, dict[str, Any]]) -> Weighting:
    terms = {name: replace(term, **notes[name]) for name, term in weighting.terms.items()}
    return replace(weighting, terms=terms)


def _base_rate(rows: Floats) -> Floats:
    """The cohort's class mix. A class that it lacks, as a fold may, gets half a row."""
    return normalised(np.maximum(rows, 0.5))


def _count(
    finding: Variable, codes: NDArray[np.int32], strata: NDArray[np.intp], count: int
) -> Floats:
    """Rows by stratum and state."""
    width = len(finding.states) + 1
    tally = np.bincount(strata * width + codes + 1, minlength=count * width)
    return tally.reshape(count, width)[:, 1:].astype(float)

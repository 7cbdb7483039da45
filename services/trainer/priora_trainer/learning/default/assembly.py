"""Builds the default model's network around a fitted risk score."""

from collections.abc import Sequence

import numpy as np

from priora.model import SubtypeModel
from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.network import Network
from priora.numerics.arrays import Floats, Indices, normalised
from priora_trainer.learning.default.dependence import excess_correlations
from priora_trainer.learning.default.monotone import monotone_scales
from priora_trainer.learning.default.potentials import Risk
from priora_trainer.learning.default.sample import TrainingSet
from priora_trainer.learning.default.subtypes import Patients, Targets, fit_subtypes

_ALWAYS_TRIED = 64
"""The strongest findings may depend on the subtype. Others may if they are probably relevant."""

_STANDARD_ERRORS = 1.5
"""The standard errors by which a finding's correlations must exceed chance."""

_SMOOTHED_PATIENTS = 100.0
"""The network is held to each class's own counts, plus this many patients from the smoothed table.
The smoothed table alone would flatten the tails."""

_MATCHING_ROUNDS = 20


def build_model(
    sample: TrainingSet, regression: Regression, patients: Patients, seed: int
) -> SubtypeModel:
    codebook, target, index = sample.codebook, sample.codebook.target, sample.states
    names, risk = list(codebook.position), Risk.of(regression, sample)
    states = {variable.name: variable.states for variable in (target, *codebook.findings)}
    parents = {name: [target.name] * int(sample.active[at]) for at, name in enumerate(names)}

    # Every finding starts as a child of the class alone. That is final unless it is linked.
    weights = _matched(index, risk.main, sample.shares, sample.base_rate)
    totals = index.by_finding(weights)
    marginals = (weights / totals[index.columns])[:, :, None]
    tables = {target.name: sample.base_rate}
    for at, name in enumerate(names):
        table = marginals[index.of(at), :, 0].T
        tables[name] = table if parents[name] else table[0]
    joint, means = sample.base_rate[:, None], _mean_scores(index, sample.axes, marginals)

    if linked := _linked(sample, risk, patients, means, joint):
        own, places = _part(sample, linked)
        intercepts = risk.intercepts + np.log(np.delete(totals, linked, axis=0)).sum(axis=0)
        pairs = {(linked.index(a), linked.index(b)): term for (a, b), term in risk.pairs.items()}
        counts = sample.counts[places] + _SMOOTHED_PATIENTS * sample.tables.likelihoods[0, places]
        margins = counts / own.by_finding(counts)[own.columns] * sample.base_rate
        fitted, joint = fit_subtypes(
            Targets(
                own,
                sample.segments[places],
                sample.unordered[linked],
                sample.axes[places],
                margins,
                monotone_scales(sample, own, linked),
            ),
            patients._replace(codes=patients.codes.take(linked, axis=1)),
            Risk(intercepts, risk.main[places], pairs),
            seed,
        )
        subtype = "subtype"
        while subtype in states or subtype in codebook.unused:
            subtype += "_"
        states[subtype] = tuple(f"type {number + 1}" for number in range(joint.shape[1]))
        parents[subtype], tables[subtype] = [target.name], normalised(joint)
        for at, column in enumerate(linked):
            parents[names[column]].append(subtype)
            tables[names[column]] = fitted.marginals[own.of(at)].transpose(1, 2, 0)
        for (parent, child), table in fitted.arcs.items():
            parents[names[linked[child]]].insert(0, names[linked[parent]])
            tables[names[linked[child]]] = np.moveaxis(table, 1, -1)
        means = means.repeat(joint.shape[1], axis=3)
        means[linked] = _mean_scores(own, sample.axes[places], fitted.marginals)

    strongest, unexplained = sample.strongest[:_ALWAYS_TRIED], np.zeros(len(names))
    excess, _ = excess_correlations(sample, patients, strongest, means, joint, risk.pairs)
    unexplained[strongest] = excess.clip(0, 1)
    return SubtypeModel(codebook, Network(states, parents, tables), regression, unexplained)


def _linked(
    sample: TrainingSet, risk: Risk, patients: Patients, means: Floats, joint: Floats
) -> list[int]:
    """The findings that are to depend on the subtype, the strongest first: those that go with
    others within the classes. For the rest, subtypes could only learn noise."""
    findings, relevance = sample.codebook.findings, sample.tables.relevance
    paired = [column for arc in risk.pairs for column in arc]
    tried = np.array(
        [
            column
            for rank, column in enumerate(sample.strongest.tolist())
            if rank < _ALWAYS_TRIED or relevance[column] > 0.5 or column in paired
            if len(findings[column].states) > 1
        ],
        np.intp,
    )
    excess, error = excess_correlations(sample, patients, tried, means, joint)
    linked: list[int] = tried[(excess > _STANDARD_ERRORS * error) | np.isin(tried, paired)].tolist()
    return linked if len(linked) > 1 else []


def _part(sample: TrainingSet, columns: Sequence[int]) -> tuple[StateIndex, Indices]:
    """An index of some findings, and where their states are among all."""
    index = StateIndex([sample.codebook.findings[column] for column in columns])
    return index, sample.states.first[columns][index.columns] + index.codes


def _matched(index: StateIndex, scores: Floats, shares: Floats, base_rate: Floats) -> Floats:
    """exp(scores), with each state rescaled until it has its share of all patients."""
    weights = np.exp(scores) * shares[:, None]
    for _ in range(_MATCHING_ROUNDS):
        tables = weights / index.by_finding(weights).repeat(index.sizes, axis=0)
        weights *= (shares / (tables @ base_rate))[:, None]
    return weights


def _mean_scores(index: StateIndex, axes: Floats, marginals: Floats) -> Floats:
    """Findings by axes by classes by subtypes."""
    return index.by_finding(axes[:, :, None, None] * marginals[:, None])

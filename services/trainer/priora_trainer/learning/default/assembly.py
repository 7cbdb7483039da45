"""Builds the default model's network around a fitted risk score."""

from collections.abc import Sequence

import numpy as np

from priora.model import SubtypeModel
from priora.model.regression import Regression
from priora.model.states import StateIndex
from priora.network import Network
from priora.numerics.arrays import Floats, Indices, normalised
from priora_trainer.learning.default.correlations import excess_correlations
from priora_trainer.learning.default.latent_classes import Children, WeightedRows, fit_subtypes
from priora_trainer.learning.default.monotone import monotone_scales
from priora_trainer.learning.default.potentials import RiskPotentials
from priora_trainer.learning.default.training_set import TrainingSet

_ALWAYS_TRIED = 64  # findings tested for dependence; more, if relevant, at a quadratic cost
_STANDARD_ERRORS = 1.5  # of that test: missed dependence against fitted noise
_MATCHING_ROUNDS = 20  # of iterative proportional fitting

_SMOOTHED_PATIENTS = 100.0
"""The target margins are each class's counts plus this many from the smoothed table, which alone
would flatten the tails."""


def build_model(
    data: TrainingSet, regression: Regression, patients: WeightedRows, seed: int
) -> SubtypeModel:
    codebook, target, index = data.codebook, data.codebook.target, data.states
    names, risk = list(codebook.position), RiskPotentials.of(regression, data)
    states = {variable.name: variable.states for variable in (target, *codebook.findings)}
    parents = {name: [target.name] * int(data.active[at]) for at, name in enumerate(names)}

    # Every finding starts as a child of the class alone. Linked ones are then replaced.
    weights = _fit_margins(index, risk.main, data.shares, data.base_rate)
    totals = index.by_finding(weights)
    marginals = (weights / totals[index.columns])[:, :, None]
    tables = {target.name: data.base_rate}
    for at, name in enumerate(names):
        table = marginals[index.of(at), :, 0].T
        tables[name] = table if parents[name] else table[0]
    joint, means = data.base_rate[:, None], _mean_scores(index, data.axes, marginals)

    if linked := _linked(data, risk, patients, means, joint):
        own, places = _subindex(data, linked)
        intercepts = risk.intercepts + np.log(np.delete(totals, linked, axis=0)).sum(axis=0)
        pairs = {(linked.index(a), linked.index(b)): term for (a, b), term in risk.pairs.items()}
        counts = data.counts[places] + _SMOOTHED_PATIENTS * data.tables.likelihoods[0, places]
        margins = counts / own.by_finding(counts)[own.columns] * data.base_rate
        fitted, joint = fit_subtypes(
            Children(
                own,
                data.segments[places],
                data.unordered[linked],
                data.axes[places],
                margins,
                monotone_scales(data, own, linked),
            ),
            patients._replace(codes=patients.codes.take(linked, axis=1)),
            RiskPotentials(intercepts, risk.main[places], pairs),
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
        means[linked] = _mean_scores(own, data.axes[places], fitted.marginals)

    strongest, unexplained = data.strongest[:_ALWAYS_TRIED], np.zeros(len(names))
    excess, _ = excess_correlations(data, patients, strongest, means, joint, risk.pairs)
    unexplained[strongest] = excess.clip(0, 1)
    return SubtypeModel(codebook, Network(states, parents, tables), regression, unexplained)


def _linked(
    data: TrainingSet, risk: RiskPotentials, patients: WeightedRows, means: Floats, joint: Floats
) -> list[int]:
    """The findings that get the subtype as a parent, strongest first: those correlated with others
    within the classes. For the rest, subtypes would only fit noise."""
    findings, relevance = data.codebook.findings, data.tables.relevance
    paired = [column for arc in risk.pairs for column in arc]
    tried = np.array(
        [
            column
            for rank, column in enumerate(data.strongest.tolist())
            if rank < _ALWAYS_TRIED or relevance[column] > 0.5 or column in paired
            if len(findings[column].states) > 1
        ],
        np.intp,
    )
    excess, error = excess_correlations(data, patients, tried, means, joint)
    linked: list[int] = tried[(excess > _STANDARD_ERRORS * error) | np.isin(tried, paired)].tolist()
    return linked if len(linked) > 1 else []


def _subindex(data: TrainingSet, columns: Sequence[int]) -> tuple[StateIndex, Indices]:
    """An index of some findings, and where their states are among all."""
    index = StateIndex([data.codebook.findings[column] for column in columns])
    return index, data.states.first[columns][index.columns] + index.codes


def _fit_margins(index: StateIndex, scores: Floats, shares: Floats, base_rate: Floats) -> Floats:
    """exp(scores), rescaled by iterative proportional fitting to the states' marginal `shares`."""
    weights = np.exp(scores) * shares[:, None]
    for _ in range(_MATCHING_ROUNDS):
        tables = weights / index.by_finding(weights).repeat(index.sizes, axis=0)
        weights *= (shares / (tables @ base_rate))[:, None]
    return weights


def _mean_scores(index: StateIndex, axes: Floats, marginals: Floats) -> Floats:
    """Findings by axes by classes by subtypes."""
    return index.by_finding(axes[:, :, None, None] * marginals[:, None])

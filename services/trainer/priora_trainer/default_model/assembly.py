"""Builds the default model's network around a fitted risk score."""

from collections.abc import Sequence

import numpy as np

from priora.arrays import Floats, Indices, normalised
from priora.model.base import Codes
from priora.model.states import StateIndex
from priora.network import Network
from priora_trainer.default_model.potentials import Risk
from priora_trainer.default_model.sample import Sample
from priora_trainer.default_model.subtypes import Evidence, fit_subtypes

_ALWAYS_LINKED = 64
"""The strongest findings depend on the subtype. Others do only if they are likely to be relevant."""


def build_network(
    sample: Sample, risk: Risk, rows: tuple[Codes, Indices, Floats], patients: float, seed: int
) -> Network:
    """`rows` are the codes, labels and weights from which the subtypes are learned."""
    codebook, target = sample.codebook, sample.codebook.target
    names, margins = list(codebook.position), sample.tables.likelihoods[0] * sample.base_rate
    states = {variable.name: variable.states for variable in (target, *codebook.findings)}
    parents, tables = dict.fromkeys(names, (target.name,)), {target.name: sample.base_rate}

    linked = _linked(sample, risk)
    apart = np.setdiff1d(np.arange(len(names)), linked)
    index, places = _part(sample, apart)
    weights = _matched(index, risk.main[places], margins[places], sample.base_rate)
    totals = index.by_finding(weights)
    for at, column in enumerate(apart.tolist()):
        table = tables[names[column]] = (weights[index.of(at)] / totals[at]).T
        if not sample.active[column]:
            parents[names[column]], tables[names[column]] = (), table[0]

    if linked:
        subtype = "subtype"
        while subtype in states or subtype in codebook.unused:
            subtype += "_"
        index, places = _part(sample, linked)
        pairs = {(linked.index(a), linked.index(b)): term for (a, b), term in risk.pairs.items()}
        own = Risk(risk.intercepts + np.log(totals).sum(axis=0), risk.main[places], pairs)
        segments, scores = sample.segments[places], sample.scores[places]
        codes, labels, chances = rows
        evidence = Evidence(
            index,
            segments,
            scores,
            margins[places],
            codes.take(linked, axis=1),
            labels,
            chances,
            patients,
        )
        fitted, joint = fit_subtypes(evidence, own, seed)
        states[subtype] = tuple(f"type {number + 1}" for number in range(joint.shape[1]))
        parents[subtype], tables[subtype] = (target.name,), normalised(joint)
        for at, column in enumerate(linked):
            parents[names[column]] = (target.name, subtype)
            tables[names[column]] = np.moveaxis(fitted.marginals[index.of(at)], 0, -1)
        for (parent, child), table in fitted.arcs.items():
            parents[names[linked[child]]] = (names[linked[parent]], target.name, subtype)
            tables[names[linked[child]]] = np.moveaxis(table, 1, -1)
    return Network(states, parents, tables)


def _linked(sample: Sample, risk: Risk) -> list[int]:
    """The findings that depend on the subtype.

    A monotone one does not: it would tell of the unknown findings, which could turn its own effect.
    """
    findings, relevance = sample.codebook.findings, sample.tables.relevance
    chosen = {
        column
        for rank, column in enumerate(sample.strongest.tolist())
        if rank < _ALWAYS_LINKED or relevance[column] > 0.5
        if len(findings[column].states) > 1 and not findings[column].monotone
    }
    chosen |= {column for arc in risk.pairs for column in arc}
    return sorted(chosen) if len(chosen) > 1 else []


def _part(sample: Sample, columns: Sequence[int] | Indices) -> tuple[StateIndex, Indices]:
    """An index of some findings, in order, and where their states are among all."""
    index = StateIndex([sample.codebook.findings[column] for column in columns])
    return index, np.flatnonzero(np.isin(sample.states.columns, columns))


def _matched(index: StateIndex, scores: Floats, margins: Floats, base_rate: Floats) -> Floats:
    """exp(scores), with each state rescaled until its frequency is the cohort's."""
    shares = margins.sum(axis=1, keepdims=True)
    weights = np.exp(scores) * shares
    for _ in range(20):
        tables = weights / index.by_finding(weights).repeat(index.sizes, axis=0)
        weights *= shares / (tables @ base_rate)[:, None]
    return weights

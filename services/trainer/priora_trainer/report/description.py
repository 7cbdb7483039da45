"""The report's sections on the cohort, the network, and feature selection."""

from collections import Counter
from contextlib import suppress

import numpy as np

from priora.codebook import Measurement, Variable
from priora.diagnosis.risk_curves import knots_of, risk_curve
from priora.errors import TooLarge
from priora.model import Model, SubtypeModel
from priora.numerics.arrays import Floats, Indices
from priora.scores.crosstab import crosstab
from priora_trainer.report.results import NETWORK, ReportSection, TrainingSummary, ValidationResults

_MAX_CURVES = 60  # bounds the report's size and time


def cohort_table(results: ValidationResults) -> ReportSection:
    """The "Table 1": counts by state, overall and by class. A value counts at its nearest knot."""
    cohort, classes, findings = results.cohort, results.classes, {}
    members = [np.flatnonzero(cohort.labels == k) for k in range(len(classes))]
    for finding, values in zip(results.model.codebook.findings, cohort.values.T, strict=True):
        shape = len(classes), len(finding.states) + 1
        counts = crosstab(cohort.labels, finding.encode(values) + 1, shape)
        findings[finding.name] = {
            **_describe(finding, counts.sum(axis=0), values),
            "by_class": {
                state: _describe(finding, counts[k], values[members[k]])
                for k, state in enumerate(classes)
            },
            "unit": finding.unit,
            "blank": finding.blank,
            "knots": knots_of(finding),
        }
    return {
        "rows": len(cohort),
        "patients": round(cohort.weights.sum()),
        "classes": dict(zip(classes, map(len, members), strict=True)),
        "findings": findings,
    }


def findings_given_class(model: Model) -> ReportSection:
    """The network's P(class), and its P(state | class) for each finding."""
    classes, likelihoods = model.codebook.target.states, model.likelihoods.tolist()
    return {
        "prior": dict(zip(classes, model.base_rate.tolist(), strict=True)),
        "findings": {
            finding.name: {
                state: dict(zip(classes, likelihoods[cell], strict=True))
                for cell, state in enumerate(finding.states, start=first)
            }
            for finding, first in zip(model.codebook.findings, model.states.first, strict=True)
        },
    }


def graph(results: ValidationResults) -> ReportSection:
    """An arc's `strength` is its bootstrap support, where that was computed.

    The default model's `subtype` lists its children, in place of an arc to each.
    """
    model = results.model
    network, codebook = model.network, model.codebook
    strengths = results.training.arc_strengths if results.training else {}
    observed = {codebook.target.name, *codebook.position}
    unselected = codebook.position.keys() - set(results.findings)
    arcs: dict[tuple[str, str], ReportSection] = {
        (a, b): {"from": a, "to": b, "strength": strengths.get((a, b))}
        for a, b in network.arcs
        if b not in unselected
    }
    subtype = interactions = None
    if isinstance(model, SubtypeModel):
        interactions = [arcs[arc] for arc in model.interactions]
        interactions.sort(key=lambda arc: -(arc["strength"] or 0))
        if name := model.subtype:
            children = [b for a, b in arcs if a == name]
            subtype = {"name": name, "states": len(network.states[name]), "findings": children}
            arcs = {(a, b): arc for (a, b), arc in arcs.items() if a != name}
    return {
        "findings": results.findings,
        "latent": [name for name in network.states if name not in observed],
        "arcs": list(arcs.values()),
        "subtype": subtype,
        "interactions": interactions,
    }


def risk_curves(model: Model, report: ReportSection) -> ReportSection:
    """P(class | finding) for each important finding, and P(class | pair) for each interaction.

    A pair's curve runs along the finding with more states, at a few values of the other.
    """
    used, states = set(report["graph"]["findings"]), model.network.states
    ranked = [each["finding"] for each in report["importance"] if each["finding"] in used]
    pairs = [
        sorted((arc["from"], arc["to"]), key=lambda n: (-len(states[n]), ranked.index(n)))
        for arc in report["graph"]["interactions"] or ()
    ]
    section: ReportSection = {"findings": [], "interactions": []}
    with suppress(TooLarge):  # a network past the memory budget still gets its report
        section["findings"] = [risk_curve(model, name) for name in ranked[:_MAX_CURVES]]
        section["interactions"] = [risk_curve(model, a, by=b) for a, b in pairs[:_MAX_CURVES]]
    return section


def importance(results: ValidationResults) -> list[ReportSection]:
    """Mean held-out log loss: added `without` each finding, and saved by it `alone`."""
    network = results.predictions[NETWORK]
    means = (network.importance / len(network.sample_labels)).round(10).tolist()
    findings = [
        {"finding": name, "without": without, "alone": alone}
        for name, (without, alone) in zip(results.model.codebook.position, means, strict=True)
    ]
    return sorted(findings, key=lambda f: (-f["without"] - f["alone"], f["finding"]))


def choices(training: TrainingSummary, findings: int) -> ReportSection:
    """Selected findings and tuned parameters, in the final fit and over the folds."""
    section = {}
    for name, final in training.final_fits.items():
        folds = training.fold_fits[name]
        counts = Counter(finding for fit in folds for finding in fit.findings)
        selects = any(len(fit.findings) < findings for fit in (final, *folds))
        ranked = sorted(counts, key=lambda finding: (-counts[finding], finding))
        section[name] = {
            "findings": final.findings if selects else None,
            "frequency": {f: counts[f] / len(folds) for f in ranked} if selects else None,
            "parameters": final.parameters,
            "parameters_by_fold": [fit.parameters for fit in folds],
            "note": next((fit.note for fit in (final, *folds) if fit.note), None),
        }
    return section


def _describe(finding: Variable, counts: Indices, values: Floats) -> ReportSection:
    unknown, *known = counts.tolist()
    summary = {"counts": dict(zip(finding.states, known, strict=True)), "unknown": unknown}
    if isinstance(finding, Measurement) and (size := sum(known[: len(finding.bins)])):
        ranks = (size - 1) * np.array([0.25, 0.5, 0.75])
        summary["quartiles"] = np.interp(ranks, np.arange(size), np.sort(values)[:size])
    return summary

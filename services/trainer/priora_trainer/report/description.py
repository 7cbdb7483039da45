"""The report's sections on the cohort, the network, and what each fit chose."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Measurement, Variable
from priora.diagnosis.risk_curves import knots_of, risk_curve
from priora.errors import TooLarge
from priora.model import Model, SubtypeModel
from priora.scores.crosstab import crosstab
from priora_trainer.report.evidence import NETWORK, Development, Evidence

Section = dict[str, Any]

_MOST_CURVES = 60


def cohort_table(evidence: Evidence) -> Section:
    """Table 1: each finding's count in each of the model's states, overall and by class.

    A patient counts at the nearest knot.
    """
    labels, classes, findings = evidence.cohort.labels, evidence.classes, {}
    members = [np.flatnonzero(labels == k) for k in range(len(classes))]
    for finding, values in zip(
        evidence.model.codebook.findings, evidence.cohort.values.T, strict=True
    ):
        shape = len(classes), len(finding.states) + 1
        counts = crosstab(labels, finding.encode(values) + 1, shape)
        findings[finding.name] = {
            **_tally(finding, counts.sum(axis=0), values),
            "by_class": {
                state: _tally(finding, counts[k], values[members[k]])
                for k, state in enumerate(classes)
            },
            "unit": finding.unit,
            "blank": finding.blank,
            "knots": knots_of(finding),
        }
    return {
        "rows": len(labels),
        "patients": round(evidence.cohort.weights.sum()),
        "classes": dict(zip(classes, map(len, members), strict=True)),
        "findings": findings,
    }


def findings_given_class(model: Model) -> Section:
    """Table 5: the network's own prior, and its P(state | class) for each finding."""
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


def graph(evidence: Evidence) -> Section:
    """An arc's `strength` is the share of resampled cohorts that support it, if it was tried.

    The default model's `subtype` lists its children, in place of an arc to each.
    """
    model = evidence.model
    network, codebook = model.network, model.codebook
    strengths = evidence.development.arc_strengths if evidence.development else {}
    observed = {codebook.target.name, *codebook.position}
    idle = codebook.position.keys() - set(evidence.findings)
    arcs: dict[tuple[str, str], Section] = {
        (a, b): {"from": a, "to": b, "strength": strengths.get((a, b))}
        for a, b in network.arcs
        if b not in idle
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
        "findings": evidence.findings,
        "latent": [name for name in network.states if name not in observed],
        "arcs": list(arcs.values()),
        "subtype": subtype,
        "interactions": interactions,
    }


def risk_curves(model: Model, report: Section) -> Section:
    """The curve of each important finding when it alone is known, and of each interaction.

    That of a pair runs along the finding with more states, at a few values of the other.
    """
    used, states = set(report["graph"]["findings"]), model.network.states
    ranked = [each["finding"] for each in report["importance"] if each["finding"] in used]
    pairs = [
        sorted((arc["from"], arc["to"]), key=lambda n: (-len(states[n]), ranked.index(n)))
        for arc in report["graph"]["interactions"] or ()
    ]
    section: Section = {"findings": [], "interactions": []}
    with suppress(TooLarge):  # a network past the memory budget still gets its report
        section["findings"] = [risk_curve(model, name) for name in ranked[:_MOST_CURVES]]
        section["interactions"] = [risk_curve(model, a, by=b) for a, b in pairs[:_MOST_CURVES]]
    return section


def importance(evidence: Evidence) -> list[Section]:
    """Held-out log loss per patient: added `without` each finding, and saved by it `alone`."""
    examination = evidence.examinations[NETWORK]
    means = (examination.importance / len(examination.probed_labels)).round(10).tolist()
    findings = [
        {"finding": name, "without": without, "alone": alone}
        for name, (without, alone) in zip(evidence.model.codebook.position, means, strict=True)
    ]
    return sorted(findings, key=lambda f: (-f["without"] - f["alone"], f["finding"]))


def choices(development: Development, findings: int) -> Section:
    """What each classifier's served fit chose, and the share of folds that chose each finding."""
    section = {}
    for name, final in development.final.items():
        folds = development.in_folds[name]
        times = Counter(finding for fit in folds for finding in fit.findings)
        selects = any(len(fit.findings) < findings for fit in (final, *folds))
        ranked = sorted(times, key=lambda finding: (-times[finding], finding))
        section[name] = {
            "findings": final.findings if selects else None,
            "frequency": {f: times[f] / len(folds) for f in ranked} if selects else None,
            "parameters": final.parameters,
            "parameters_by_fold": [fit.parameters for fit in folds],
            "note": next((fit.note for fit in (final, *folds) if fit.note), None),
        }
    return section


def _tally(finding: Variable, counts: NDArray[np.intp], values: NDArray[np.float64]) -> Section:
    unknown, *known = counts.tolist()
    tally = {"counts": dict(zip(finding.states, known, strict=True)), "unknown": unknown}
    if isinstance(finding, Measurement) and (size := sum(known[: len(finding.bins)])):
        ranks = (size - 1) * np.array([0.25, 0.5, 0.75])
        tally["quartiles"] = np.interp(ranks, np.arange(size), np.sort(values)[:size])
    return tally

"""The report's sections on the cohort, the network, and what each fit chose."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Measurement, Variable
from priora.crosstab import crosstab
from priora.model import Model
from priora_trainer.report.evidence import NETWORK, Development, Evidence

Section = dict[str, Any]


def cohort_table(evidence: Evidence) -> Section:
    """Table 1: each finding's count in each of the model's states, overall and by class."""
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
    """An arc's `strength` is the share of resampled cohorts that support it, if it was tried."""
    network, codebook = evidence.model.network, evidence.model.codebook
    strengths = evidence.development.arc_strengths if evidence.development else {}
    observed = {codebook.target.name, *codebook.position}
    idle = codebook.position.keys() - set(evidence.findings)
    return {
        "findings": evidence.findings,
        "latent": [name for name in network.states if name not in observed],
        "arcs": [
            {"from": a, "to": b, "strength": strengths.get((a, b))}
            for a, b in network.arcs
            if b not in idle
        ],
    }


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

"""What to measure next: unknown findings, by what they are expected to tell about the diagnosis."""

from statistics import median
from typing import Any

import numpy as np

from priora.diagnosis.case import Case, by_class

FEWEST_DETAILED, MOST_RESULTS = 3, 40
"""The first tests always list their results, and later ones until this many have been listed."""


def next_tests(case: Case) -> list[dict[str, Any]]:
    """A test's information is its mutual information with the class, in bits, given the findings.

    A result's chance is that within each class, weighted by the served probabilities.
    """
    model, patient, classes = case.model, case.patient, case.model.codebook.target.states
    unknown = patient.spans[:, 1] < 0
    if not unknown.any():
        return []
    chances = patient.likelihoods.dot(case.probabilities)
    possible = (unknown[model.states.columns] & (chances > 0)).nonzero()[0]
    columns, states = model.states.columns[possible], model.states.codes[possible]
    after = model.at_prevalence(model.posteriors_after(patient, possible), case.prevalence)
    divergences = (after * np.log2((after + 1e-300) / (case.probabilities + 1e-300))).sum(axis=1)
    chances = chances[possible]
    information = np.bincount(columns, chances * divergences, len(unknown)).round(12)

    findings, costs = model.codebook.findings, model.decision.costs
    usual = median(costs.values()) if costs else 1.0
    ranked = sorted(
        (-bits / costs.get(finding.name, usual), finding.name, column, bits)
        for column, (finding, bits) in enumerate(zip(findings, information.tolist(), strict=True))
        if bits > 0
    )
    bounds = columns.searchsorted(np.arange(len(findings) + 1)).tolist()
    tests: list[dict[str, Any]] = []
    listed = 0
    for merit, name, column, bits in ranked:
        test: dict[str, Any] = {"field": name, "information": bits, "results": []}
        if costs:
            test |= {"cost": costs.get(name, usual), "information_per_cost": -merit}
        if len(tests) < FEWEST_DETAILED or listed < MOST_RESULTS:
            own, values = slice(*bounds[column : column + 2]), findings[column].states
            answers = by_class(classes, after[own].tolist())
            results = zip(states[own].tolist(), chances[own].tolist(), answers, strict=True)
            test["results"] = [
                {"value": values[state], "chance": chance, "probabilities": answer}
                for state, chance, answer in results
            ]
            listed += len(test["results"])
        tests.append(test)
    return tests

"""Ranks unknown findings by their value of information for the diagnosis."""

from statistics import median
from typing import Any

import numpy as np

from priora.diagnosis.posterior import Diagnosis, by_class

MIN_DETAILED, MAX_RESULTS = 3, 40
"""To bound the reply, tests after the first few list results only up to this total."""


def next_tests(diagnosis: Diagnosis) -> list[dict[str, Any]]:
    """A test's information is its mutual information with the class, in bits, given the findings.

    P(result) is the sum over classes of P(result | class, findings) * served P(class).
    """
    model, evidence = diagnosis.model, diagnosis.evidence
    classes, served = model.codebook.target.states, diagnosis.probabilities
    unknown = evidence.spans[:, 1] < 0
    if not unknown.any():
        return []
    chances = evidence.likelihoods.dot(served)
    possible = (unknown[model.states.columns] & (chances > 0)).nonzero()[0]
    columns, states = model.states.columns[possible], model.states.codes[possible]
    after = model.at_prevalence(model.posteriors_after(evidence, possible), diagnosis.prevalence)
    divergences = (after * np.log2((after + 1e-300) / (served + 1e-300))).sum(axis=1)
    chances = chances[possible]
    information = np.bincount(columns, chances * divergences, len(unknown)).round(12)  # float noise

    findings, costs = model.codebook.findings, model.decision.costs
    default_cost = median(costs.values()) if costs else 1.0
    ranked = sorted(
        (-bits / costs.get(finding.name, default_cost), finding.name, column, bits)
        for column, (finding, bits) in enumerate(zip(findings, information.tolist(), strict=True))
        if bits > 0
    )
    bounds = columns.searchsorted(np.arange(len(findings) + 1)).tolist()
    tests: list[dict[str, Any]] = []
    listed = 0
    for rank, name, column, bits in ranked:
        test: dict[str, Any] = {"field": name, "information": bits, "results": []}
        if costs:
            test |= {"cost": costs.get(name, default_cost), "information_per_cost": -rank}
        if len(tests) < MIN_DETAILED or listed < MAX_RESULTS:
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

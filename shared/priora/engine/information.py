"""What findings say about each other: their conflict, and the worth of one more."""

from collections.abc import Sequence

import numpy as np

from priora.engine.core import Engine
from priora.engine.evidence import Evidence
from priora.engine.kernels.layout import FORCED, UNKNOWN
from priora.numerics.arrays import Floats

_LEAST_LOG = -600.0  # a smaller prior may have underflowed, so its logarithm is asked for apart


def conflict(engine: Engine, evidence: Evidence) -> float:
    """The log of the product of P(finding) over P(all findings), under any interventions.

    Jensen, Chamberlain, Nordahl and Jensen, "Analysis in HUGIN of data conflict", 1990.
    """
    _, together = engine.answer(engine.graph.probability, evidence)
    findings = [v for v in evidence.given() if evidence.roles[v] != FORCED]
    names = [engine.graph.names[v] for v in findings]
    priors, _ = engine.marginals(names, evidence.without(findings))
    with np.errstate(divide="ignore"):
        logs = np.split(np.log(priors[0]), np.cumsum(engine.graph.shape(names)))
    apart = 0.0
    for variable, name, log in zip(findings, names, logs, strict=False):
        if len(evidence.likelihoods):
            log = log + evidence.likelihoods[engine.graph.span(name)]
        code = evidence.codes[0, variable]
        alone = np.logaddexp.reduce(log) if code == UNKNOWN else log[code]
        if alone < _LEAST_LOG:
            others = [other for other in findings if other != variable]
            _, alone = engine.answer(engine.graph.probability, evidence.without(others))
        apart += alone
    return float(apart - together)


def conflicts(engine: Engine, evidence: Evidence) -> Floats:
    """`conflict` for many rows of plain findings, from priors that are worked out once."""
    _, together = engine.solve(engine.graph.probability, evidence)
    logs = engine.log_priors[evidence.codes + engine.graph.nodes["first_state"]]
    apart: Floats = logs.sum(axis=1, where=evidence.codes != UNKNOWN)
    together[together == -np.inf] = np.nan
    return apart - together


def value_of_information(
    engine: Engine, target: str, candidates: Sequence[str], evidence: Evidence
) -> dict[str, float]:
    """The mutual information of the target and each candidate, in bits, largest first.

    It is symmetric, so a pass for each state of the target serves all the candidates.
    """
    graph = engine.graph
    posterior, _ = engine.answer(graph.marginal(target), evidence)
    if not candidates:
        return {}
    states = np.flatnonzero(posterior)
    supposed = evidence.take(np.zeros_like(states))
    supposed.codes[:, graph.number(target)] = states
    conditional, _ = engine.marginals(candidates, supposed)
    joint = posterior[states, None] * conditional
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = joint * (np.log2(conditional) - np.log2(joint.sum(axis=0)))
    starts = np.cumsum([0, *graph.shape(candidates)[:-1]])
    bits = np.add.reduceat(terms.sum(axis=0, where=joint > 0), starts)
    bits[bits < 1e-14] = 0.0  # rounding must not rank the variables that tell nothing
    return {candidates[c]: float(bits[c]) for c in np.argsort(-bits, kind="stable")}

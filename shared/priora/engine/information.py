"""The conflict measure and the value of information."""

from collections.abc import Sequence

import numpy as np

from priora.engine.core import Engine
from priora.engine.evidence import Evidence
from priora.engine.kernels.structures import INTERVENED, UNKNOWN
from priora.numerics.arrays import Floats

_MIN_LOG_PRIOR = -600.0  # a smaller prior may have underflowed, so it gets a query of its own


def conflict(engine: Engine, evidence: Evidence) -> float:
    """The log of the product of P(finding) over P(all findings), under any interventions.

    Jensen, Chamberlain, Nordahl and Jensen, "Analysis in HUGIN of data conflict", 1990.
    """
    _, log_joint = engine.answer(engine.graph.probability, evidence)
    findings = [v for v in evidence.given() if evidence.flags[v] != INTERVENED]
    names = [engine.graph.names[v] for v in findings]
    priors, _ = engine.marginals(names, evidence.without(findings))
    with np.errstate(divide="ignore"):
        logs = np.split(np.log(priors[0]), np.cumsum(engine.graph.shape(names)))
    log_product = 0.0
    for variable, name, log in zip(findings, names, logs, strict=False):
        if len(evidence.likelihoods):
            log = log + evidence.likelihoods[engine.graph.span(name)]
        code = evidence.codes[0, variable]
        log_prior = np.logaddexp.reduce(log) if code == UNKNOWN else log[code]
        if log_prior < _MIN_LOG_PRIOR:
            others = [other for other in findings if other != variable]
            _, log_prior = engine.answer(engine.graph.probability, evidence.without(others))
        log_product += log_prior
    return float(log_product - log_joint)


def conflicts(engine: Engine, evidence: Evidence) -> Floats:
    """`conflict` for many rows of hard evidence, from cached priors."""
    _, log_joint = engine.solve(engine.graph.probability, evidence)
    logs = engine.log_priors[evidence.codes + engine.graph.nodes["first_state"]]
    log_product: Floats = logs.sum(axis=1, where=evidence.codes != UNKNOWN)
    log_joint[log_joint == -np.inf] = np.nan
    return log_product - log_joint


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
    hypotheses = evidence.take(np.zeros_like(states))
    hypotheses.codes[:, graph.number(target)] = states
    conditional, _ = engine.marginals(candidates, hypotheses)
    joint = posterior[states, None] * conditional
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = joint * (np.log2(conditional) - np.log2(joint.sum(axis=0)))
    starts = np.cumsum([0, *graph.shape(candidates)[:-1]])
    bits = np.add.reduceat(terms.sum(axis=0, where=joint > 0), starts)
    bits[bits < 1e-14] = 0.0  # rounding error must not rank the independent variables
    return {candidates[c]: float(bits[c]) for c in np.argsort(-bits, kind="stable")}

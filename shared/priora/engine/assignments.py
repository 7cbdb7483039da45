"""Joint posteriors, MAP and the most probable explanation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from priora.engine.core import Engine
from priora.engine.evidence import Evidence

_ASSIGNMENT_BYTES, _STATE_BYTES = 400, 40  # Python's approximate memory for each


@dataclass(frozen=True)
class Assignment:
    """A state for each of some variables, and their joint probability given the evidence."""

    states: dict[str, str]
    probability: float


def joint(engine: Engine, targets: Sequence[str], evidence: Evidence) -> list[Assignment]:
    graph = engine.graph
    size = min(math.prod(graph.shape(targets)), 10**30)  # a huge integer would overflow a float
    if (need := size * (_ASSIGNMENT_BYTES + _STATE_BYTES * len(targets))) > engine.memory_budget:
        cause = f"the joint of {len(targets)} variables has {size:.3g} entries"
        raise engine.too_large(need, cause, targets)
    answer, _ = engine.answer(graph.query([targets]), evidence)
    combinations = product(*(graph.states[name] for name in targets))
    return [
        Assignment(dict(zip(targets, states, strict=True)), probability)
        for states, probability in zip(combinations, answer.tolist(), strict=True)
    ]


def most_probable(engine: Engine, targets: Sequence[str], evidence: Evidence) -> Assignment:
    """Sum out the other variables, then maximise over the targets. The backward pass decodes the
    argmax as a one-hot posterior for each target."""
    graph = engine.graph
    query = graph.query([[name] for name in targets], exact_probability=True, maximise=True)
    chosen, log_best = engine.answer(query, evidence)
    _, log_evidence = engine.answer(graph.probability, evidence)
    labels = [label for name in targets for label in graph.states[name]]
    states = dict(zip(targets, (labels[place] for place in np.flatnonzero(chosen)), strict=True))
    return Assignment(states, min(math.exp(log_best - log_evidence), 1.0))

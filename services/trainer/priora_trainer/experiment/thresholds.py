"""Gives a model its study's positive class, thresholds and costs."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from priora.errors import InvalidInput
from priora.model import Decision, Model
from priora.study import Study


def with_decision(
    model: Model,
    study: Study,
    held_out_probabilities: NDArray[np.float64] | None = None,
    labels: NDArray[np.intp] | None = None,
) -> Model:
    """The model, deciding as the study says.

    Only a required sensitivity needs `held_out_probabilities` (rows by classes) and their `labels`.
    """
    costs = {
        name: declared.cost
        for name, declared in study.variables.items()
        if declared.cost is not None and name in model.codebook.position
    }
    target, plan = model.codebook.target, study.decision
    if study.positive is None:
        if plan:
            raise InvalidInput("A `decision` needs the `positive` class.", fields=["positive"])
        return replace(model, decision=Decision(costs=costs))
    positive = int(target.read(study.positive))
    decision = Decision(target.states[positive], costs=costs)
    if plan is None:
        return replace(model, decision=decision)

    threshold = plan.threshold
    if plan.sensitivity is not None:
        if held_out_probabilities is None or labels is None or positive not in labels:
            raise InvalidInput(
                f"A sensitivity needs held-out patients of class {decision.positive!r}. "
                "Give a `threshold` instead.",
                fields=["decision.sensitivity"],
            )
        cases = np.sort(held_out_probabilities[labels == positive, positive])
        threshold = float(cases[-math.ceil(round(plan.sensitivity * len(cases), 9))])
    elif threshold is None and plan.undecided:
        threshold = plan.undecided[1]
    decision = replace(
        decision, threshold=threshold, sensitivity=plan.sensitivity, undecided=plan.undecided
    )
    return replace(model, decision=decision)

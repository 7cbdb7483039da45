"""Sets a model's positive class, decision thresholds and test costs from its study."""

import math
from dataclasses import replace

import numpy as np

from priora.errors import InvalidInput
from priora.model import Decision, Model
from priora.numerics.arrays import Floats, Indices
from priora.study import Study


def with_decision(
    model: Model, study: Study, probabilities: Floats | None = None, labels: Indices | None = None
) -> Model:
    """A required sensitivity sets the highest threshold that reaches it on these held-out rows."""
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
    name = target.states[positive]
    if plan is None:
        return replace(model, decision=Decision(name, costs=costs))

    threshold = plan.threshold
    if plan.sensitivity is not None:
        if probabilities is None or labels is None or positive not in labels:
            raise InvalidInput(
                f"A sensitivity needs held-out patients of class {name!r}. "
                "Give a `threshold` instead.",
                fields=["decision.sensitivity"],
            )
        cases = np.sort(probabilities[labels == positive, positive])
        needed = math.ceil(round(plan.sensitivity * len(cases), 9))  # in floats, 0.07 * 100 > 7
        threshold = float(cases[-needed])
    elif threshold is None and plan.undecided:
        threshold = plan.undecided[1]
    decision = Decision(name, threshold, plan.sensitivity, plan.undecided, costs)
    return replace(model, decision=decision)

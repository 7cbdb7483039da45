import numpy as np
import pytest

from benchmarks.truths import naive
from priora import InvalidInput
from priora.study import load_study
from priora_trainer.experiment.thresholds import with_decision


def study(**keys):
    return load_study({"model": "m", "target": "class", "positive": "b", **keys})


def test_a_sensitivity_sets_the_highest_threshold_that_reaches_it():
    risks = np.r_[np.arange(1, 11) / 10, 0.25]
    held_out, labels = np.column_stack([1 - risks, risks]), np.array([1] * 10 + [0])
    asked = study(decision={"sensitivity": 0.7}, variables={"f0": {"cost": 5}})
    decision = with_decision(naive(0), asked, held_out, labels).decision
    assert (decision.positive, decision.threshold, decision.costs) == ("B", 0.4, {"f0": 5})
    with pytest.raises(InvalidInput, match="held-out"):
        with_decision(naive(0), asked)


@pytest.mark.parametrize(
    "decision", [{}, {"threshold": 0.2, "sensitivity": 0.9}, {"undecided": [0.6, 0.4]}]
)
def test_a_decision_that_contradicts_itself_is_refused(decision):
    with pytest.raises(InvalidInput, match="decision"):
        study(decision=decision)

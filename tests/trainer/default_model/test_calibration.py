from dataclasses import replace

import numpy as np
import pytest
from priora_trainer.calibration import calibrate

from benchmarks.bedside import from_network, from_normals, naive
from priora import InvalidInput
from priora.study import load_study
from priora.study.network import NetworkPlan
from priora_trainer.decision import with_decision
from priora_trainer.learning import learn_model


def refit(cohort):
    return learn_model(cohort, NetworkPlan(structure="naive", calibrate=False), 0)


def test_evidence_counted_four_times_is_tempered():
    cohort = from_normals(600, 0, findings=3)[0]
    findings = [replace(f, name=f"{f.name}{at}") for f in cohort.codebook.findings for at in "abcd"]
    codebook = replace(cohort.codebook, findings=tuple(findings))
    cohort = replace(cohort, codebook=codebook, values=cohort.values.repeat(4, axis=1))
    assert 0.2 < calibrate(refit(cohort), cohort, refit, 0).calibration.power < 0.4


def test_a_network_that_is_right_is_left_alone():
    cohort = from_network(naive(0), 3000, 0)[0]
    assert calibrate(refit(cohort), cohort, refit, 0).calibration is None


def test_inner_folds_keep_each_patients_rows_together():
    cohort, sizes = from_normals(50, 0)[0].take(np.arange(50).repeat(3)), []

    def counting(rows):
        sizes.extend(np.unique(rows.groups, return_counts=True)[1])
        return refit(rows)

    calibrate(refit(cohort), cohort, counting, 0)
    assert set(sizes) == {3}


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

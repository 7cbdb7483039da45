import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from priora.study.baselines import OBJECTIVES, Tuning
from priora_trainer.baselines import Candidate
from priora_trainer.estimators.objectives import objective_score
from tests.trainer.baselines.cohorts import clinic


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_objective_prefers_right_answers_and_can_tune(objective):
    labels = np.array([0, 1, 1, 2])
    right = 0.1 + 0.7 * np.eye(3)[labels]
    assert objective_score(objective, labels, right, 1) > objective_score(
        objective, labels, right[:, [1, 2, 0]], 1
    )
    tuned = Candidate("knn", "knn", tuning=Tuning(3, objective), positive="s1").fit(clinic(), 0)
    assert tuned.predictor.k == tuned.parameters.get("k", 15)


def test_the_ms_objective_is_the_mean_of_auc_accuracy_and_the_positive_classs_f1():
    labels, risks = np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.6, 0.7, 0.65, 0.9])
    said = risks > 0.5
    parts = roc_auc_score(labels, risks), accuracy_score(labels, said), f1_score(labels, said)
    found = objective_score("auc_accuracy_f1", labels, np.c_[1 - risks, risks], positive=1)
    assert found == pytest.approx(np.mean(parts))

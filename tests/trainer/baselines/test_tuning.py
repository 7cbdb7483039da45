import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from priora.baselines import Baseline
from priora.study.baselines import Tuning
from priora_trainer.baselines import Candidate
from priora_trainer.baselines.tuning import tune
from tests.trainer.baselines.cohorts import repeated_noise


def test_tuning_finds_the_peak_and_leaves_fixed_parameters_alone():
    def peaked(parameters):
        assert parameters["leaf"] == 7
        return -abs(parameters.get("confidence", 0.25) - 0.05)

    best = tune("j48", {"leaf": 7}, peaked, trials=25, seed=0)
    assert best == {"leaf": 7, "confidence": pytest.approx(0.05, abs=0.01)}
    assert tune("j48", {"leaf": 7}, peaked, trials=25, seed=0) == best
    assert tune("j48", {"leaf": 7}, peaked, trials=25, seed=1) != best


def test_tuning_keeps_the_defaults_unless_a_trial_beats_them():
    assert tune("svm_polynomial", {}, lambda parameters: 0.5, trials=4, seed=0) == {}


def test_tuning_regularises_a_model_of_noise():
    tuned = Candidate("lr", "logistic_regression", tuning=Tuning(trials=10))
    cohort = repeated_noise(100, 20, seed=0)
    baseline = Baseline.from_bytes(tuned.fit(cohort, seed=0).to_bytes())
    assert baseline.parameters["C"] < 0.2  # the default is 1
    peer = LogisticRegression(C=baseline.parameters["C"])
    peer.fit(baseline.encoding.features(cohort.values), cohort.labels)
    np.testing.assert_allclose(baseline.predictor.weights, peer.coef_.T)

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator

from priora import InvalidInput
from priora_trainer import NetworkClassifier

# The classifier takes numpy arrays and DataFrames, and claims no other array API.
CHECKS = [
    pytest.param(estimator, check, id=check.func.__name__)
    for estimator, check in estimator_checks_generator(NetworkClassifier())
    if check.func.__name__ != "check_array_api_input"
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_it_keeps_scikit_learns_contract(estimator, check):
    check(estimator)


def test_it_is_accurate_and_calibrated_on_collinear_measurements():
    features, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    losses = -cross_val_score(NetworkClassifier(), features, labels, scoring="neg_log_loss")
    assert losses.mean() < 0.13


def test_it_takes_text_gaps_and_states_that_it_has_not_seen():
    frame = pd.DataFrame({"class": ["Yes", "no", None] * 20, "age": np.linspace(20, 80, 60)})
    classifier = NetworkClassifier().fit(frame, ["ill", "well", "well"] * 20)
    new = pd.DataFrame({"class": ["yes", "NO", "maybe", None], "age": np.nan})
    assert list(classifier.predict(new)[:2]) == ["ill", "well"]
    assert classifier.predict_proba(new)[2:, 0] == pytest.approx([1 / 3, 1 / 3])
    with pytest.raises(InvalidInput, match="finite number"):
        classifier.predict(new.assign(age="old"))

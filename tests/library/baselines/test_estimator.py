"""J48 and KStar as scikit-learn estimators."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from priora.baselines.j48 import J48
from priora.baselines.kstar import KStar
from tests.library.baselines.samples import blobs


@pytest.mark.parametrize("estimator", [J48(), KStar()], ids=repr)
def test_it_passes_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert not [each["check_name"] for each in results if each["status"] == "failed"]


@pytest.mark.parametrize("estimator", [J48(), KStar()], ids=repr)
def test_a_clone_learns_from_lists_and_named_classes(estimator):
    features, labels = blobs(2)
    rows, words = features.tolist(), np.array(["well", "ill"])[labels]
    assert clone(estimator).fit(rows, words).score(rows, words) > 0.8

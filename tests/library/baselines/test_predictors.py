"""Predictors against brute force and scikit-learn."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, NuSVC

from priora.baselines import CLASSIFIERS
from priora.baselines.predictors import ClassPrior, LabelledFeatures
from priora.baselines.predictors.ensembles import GradientBoosting
from tests.library.baselines.samples import GOLF, PLAY, blobs

NATIVE = ["j48", "kstar", "naive_bayes"]


def fit(name, features, labels, states=None, **parameters):
    spec = CLASSIFIERS[name]
    training = LabelledFeatures.of(features, labels, states)
    return spec.predictor_class.fit(training, **spec.settings | parameters)


@pytest.mark.parametrize("code", [-1, 3, 0.5])
@pytest.mark.parametrize("name", NATIVE)
def test_a_code_that_is_no_state_is_refused(name, code):
    predictor = fit(name, GOLF, PLAY, [3, 0, 0, 2])
    with pytest.raises(ValueError, match="whole number below"):
        predictor.probabilities(np.array([[code, 70.0, 70, 0]]))


@pytest.mark.parametrize("name", NATIVE)
def test_measurements_in_a_tiny_unit_give_the_same_answers(name):
    (features, labels), (new, _) = blobs(3), blobs(3, seed=1)
    tiny = fit(name, features * 1e-9, labels).probabilities(new * 1e-9)
    np.testing.assert_allclose(tiny, fit(name, features, labels).probabilities(new), atol=1e-6)


@pytest.mark.parametrize("k", [1, 4, 500])
def test_neighbours_that_tie_for_last_place_all_vote(k):
    random = np.random.default_rng(0)
    features, labels = random.integers(4, size=(90, 3)).astype(float), random.integers(3, size=90)
    distances = ((features[:20, None] + 0.25 - features) ** 2).sum(axis=2)
    within = distances <= np.sort(distances)[:, [min(k, 90) - 1]]
    votes = within @ np.eye(3)[labels] + np.bincount(labels) / 90
    found = fit("knn", features, labels, k=k).probabilities(features[:20] + 0.25)
    np.testing.assert_allclose(found, votes / votes.sum(axis=1, keepdims=True))


def test_naive_bayes_is_scikit_learns_for_either_kind_and_skips_unknowns():
    features, labels = blobs(3, rows=6000)
    codes = np.digitize(features, [0, 1, 2]).astype(float)
    bayes = fit("naive_bayes", np.c_[features, codes], labels, [0] * 4 + [4] * 4)
    unknown = np.full(features.shape, np.nan)
    for record, peer in (
        (np.c_[features, unknown], GaussianNB().fit(features, labels).predict_proba(features)),
        (np.c_[unknown, codes], CategoricalNB().fit(codes, labels).predict_proba(codes)),
    ):
        np.testing.assert_allclose(bayes.probabilities(record), peer, atol=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "parameters", "peer", "tolerance"),
    [
        ("logistic_regression", {"C": 0.1}, LogisticRegression(C=0.1), 1e-12),
        (
            "mlp",
            {},
            MLPClassifier(16, alpha=10, solver="lbfgs", max_iter=100, random_state=0),
            1e-12,
        ),
        ("random_forest", {"trees": 10}, RandomForestClassifier(10, random_state=0), 1e-6),
        (
            "gradient_boosting",
            {"trees": 10, "rate": 0.1, "l2": 0.0},
            HistGradientBoostingClassifier(max_iter=10, max_depth=3),
            1e-6,
        ),
    ],
)
def test_its_arrays_give_scikit_learns_probabilities(name, parameters, peer, tolerance, classes):
    (features, labels), (new, _) = blobs(classes), blobs(classes, seed=1)
    found = fit(name, features, labels, **parameters).probabilities(new)
    np.testing.assert_allclose(found, peer.fit(features, labels).predict_proba(new), atol=tolerance)


def test_the_class_prior_is_scikit_learns_dummy():
    found = ClassPrior.fit(LabelledFeatures.of(GOLF, PLAY)).probabilities(GOLF)
    np.testing.assert_array_equal(found, DummyClassifier().fit(GOLF, PLAY).predict_proba(GOLF))


def test_boosted_trees_that_do_not_reproduce_scikit_learn_are_refused():
    class LaterRelease(HistGradientBoostingClassifier):
        def predict_proba(self, X):
            return super().predict_proba(X + 0.1)

    features, labels = blobs(2)
    with pytest.raises(RuntimeError, match="misreads"):
        GradientBoosting.from_estimator(LaterRelease(max_iter=5).fit(features, labels), features)


C_MACHINES = [
    ("svm_linear", {"C": 0.5}, SVC(kernel="linear", C=0.5)),
    ("svm_polynomial", {}, SVC(kernel="poly", degree=2, coef0=1)),
    ("svm_polynomial", {"degree": 3, "gamma": 0.1}, SVC(kernel="poly", gamma=0.1, coef0=1)),
    ("svm_rbf", {}, SVC()),
]


@pytest.mark.parametrize(("name", "parameters", "peer"), [*C_MACHINES, ("nu_svm", {}, NuSVC())])
def test_with_two_equal_classes_an_svm_has_scikit_learns_decision_values(name, parameters, peer):
    (features, labels), (new, _) = blobs(2), blobs(2, seed=1)
    first, second = np.log(fit(name, features, labels, **parameters).probabilities(new)).T
    np.testing.assert_allclose(second - first, peer.fit(features, labels).decision_function(new))


@pytest.mark.parametrize(("name", "parameters", "peer"), C_MACHINES)
def test_with_more_classes_an_svm_is_one_vs_rest(name, parameters, peer):
    (features, labels), (new, _) = blobs(3), blobs(3, seed=1)
    odds = np.exp([peer.fit(features, labels == each).decision_function(new) for each in range(3)])
    found = fit(name, features, labels, **parameters).probabilities(new)
    np.testing.assert_allclose(found, (odds / odds.sum(axis=0)).T)

import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from priora import scores

ALS_MATRIX = [[103, 0, 0, 0], [0, 34, 6, 2], [0, 8, 28, 4], [0, 1, 2, 16]]
"""The network of Karaboga et al. (2021), as its Tables 3 and 4 imply."""


def answers(classes, rows=400):
    """Labels, and informative probabilities with many ties."""
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=rows)
    weights = random.integers(1, 5, (rows, classes)) + 2.0 * np.eye(classes)[labels]
    return labels, weights / weights.sum(axis=1, keepdims=True)


def test_overall_criteria_are_those_of_the_als_paper():
    published = {
        "accuracy": 0.887,
        "error": 0.113,
        "sensitivity": 0.887,
        "specificity": 0.976,
        "f1": 0.887,
        "mcc": 0.862,
        "youden": 0.863,
        "kappa": 0.828,
        "fpr": 0.024,
    }
    overall = scores.overall_criteria(ALS_MATRIX)
    assert {name: overall[name] for name in published} == pytest.approx(published, abs=6e-4)


def test_criteria_by_class_are_those_of_the_als_paper(reference_data):
    published = pd.read_csv(reference_data / "als_paper/table4_network_by_class.csv", index_col=0)
    ours = scores.criteria_by_class(ALS_MATRIX)
    for name, column in published.items():
        assert ours[name] == pytest.approx(column.to_numpy(), abs=6e-4), name


def test_a_class_that_is_never_predicted_has_no_precision_and_counts_as_zero():
    matrix = [[8, 0], [2, 0]]
    by_class = scores.criteria_by_class(matrix)
    assert by_class["precision"] == pytest.approx([0.8, math.nan], nan_ok=True)
    assert by_class["npv"] == pytest.approx([math.nan, 0.8], nan_ok=True)
    assert scores.overall_criteria(matrix)["precision"] == pytest.approx(0.8 * 0.8)


@pytest.mark.parametrize("classes", [2, 4])
def test_summaries_agree_with_scikit_learn(classes):
    labels, p = answers(classes)
    predicted, ranked = p.argmax(axis=1), p[:, 1] if classes == 2 else p
    expected = {
        scores.auc: metrics.roc_auc_score(labels, ranked, multi_class="ovr"),
        scores.accuracy: metrics.accuracy_score(labels, predicted),
        scores.f1: metrics.f1_score(labels, predicted, average="weighted"),
        scores.log_loss: metrics.log_loss(labels, p),
        scores.brier: metrics.brier_score_loss(labels, p, scale_by_half=True),
    }
    for score, value in expected.items():
        assert score(labels, p) == pytest.approx(value), score.__name__


def test_curves_agree_with_scikit_learn():
    labels, p = answers(2)
    points = scores.operating_points(labels == 1, p[:, 1])
    fpr, sensitivity, _ = metrics.roc_curve(labels, p[:, 1], drop_intermediate=False)
    assert points["fpr"] == pytest.approx(fpr[1:])
    assert points["sensitivity"] == pytest.approx(sensitivity[1:])


def test_net_benefit_charges_false_positives_at_the_thresholds_odds():
    outcomes, risks = np.array([True, True, False, False]), np.array([0.9, 0.2, 0.5, 0.1])
    benefit = scores.net_benefit(outcomes, risks, np.array([0.2, 0.6]))
    assert benefit == pytest.approx([(2 - 0.25) / 4, 1 / 4])


def test_a_calibration_curve_keeps_equal_risks_in_one_bin():
    curve = scores.calibration_curve(np.arange(8) >= 5, np.array([0.1] * 6 + [0.8] * 2), bins=4)
    assert curve["predicted"] == pytest.approx([0.1, 0.8])
    assert curve["observed"] == pytest.approx([1 / 6, 1])


@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (3, 0), (0.5, 2), (2, -6)])
def test_the_calibration_line_is_a_logistic_regression_on_the_log_odds(stretch, shift):
    random = np.random.default_rng(0)
    odds = random.normal(size=500)
    outcomes, risks = random.random(500) < expit(odds), expit(stretch * odds + shift)
    peer = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risks)[:, None], outcomes)
    intercept = brentq(lambda a: (outcomes - expit(a + logit(risks))).sum(), -20, 20)
    line = [estimate for estimate, _ in scores.calibration_fits(outcomes, risks)]
    assert line == pytest.approx((peer.coef_[0, 0], intercept), abs=1e-3)


def test_undefined_scores_are_nan():
    alike, p = np.zeros(3, dtype=int), np.full((3, 2), 0.5)
    assert math.isnan(scores.auc(alike, p))
    assert math.isnan(scores.log_loss(alike[:0], p[:0]))
    (slope, _), _ = scores.calibration_fits(np.array([False, True]), np.array([0.2, 0.7]))
    assert math.isnan(slope)


def test_a_confident_miss_has_a_finite_log_loss():
    assert scores.log_loss(np.array([0]), np.array([[0.0, 1.0]])) == pytest.approx(math.log(1e6))


def test_grades_follow_the_tenths_of_the_auc():
    areas = [1, 0.9, 0.89, 0.7, 0.65, 0.3, math.nan]
    assert [scores.grade(area) for area in areas] == ["A", "A", "B", "C", "D", "F", None]

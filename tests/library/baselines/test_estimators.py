"""Priora's own estimators, against published examples, brute force and scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.svm import SVC, NuSVC
from sklearn.utils.estimator_checks import check_estimator

from priora.baselines.ensembles import GradientBoosting, RandomForest
from priora.baselines.j48 import J48
from priora.baselines.j48.pruning import pessimistic_errors
from priora.baselines.kstar import KStar
from priora.baselines.naive_bayes import NaiveBayes
from priora.baselines.neighbours import Neighbours
from priora.baselines.svm import SVM, NuSVM

# Quinlan's golf table: outlook (sunny, overcast, rain), temperature, humidity, windy, play.
GOLF = np.array(
    [
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2],
        [75, 80, 85, 72, 69, 72, 83, 64, 81, 71, 65, 75, 68, 70],
        [70, 90, 85, 95, 70, 90, 78, 65, 75, 80, 70, 80, 80, 96],
        [1, 1, 0, 0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 0],
    ],
    dtype=float,
).T
PLAY = np.array([1, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 1, 1, 1])


def blobs(classes, rows=150, seed=0):
    labels = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(labels, size=(4, rows)).T, labels


@pytest.mark.parametrize("estimator", [J48(), KStar(), NaiveBayes(), Neighbours(3)], ids=repr)
def test_it_passes_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert not [each["check_name"] for each in results if each["status"] == "failed"]


@pytest.mark.parametrize("code", [-1, 3, 0.5])
@pytest.mark.parametrize("kind", [J48, KStar, NaiveBayes])
def test_a_code_that_is_no_state_is_refused(kind, code):
    estimator = kind(states=[3, 0, 0, 2]).fit(GOLF, PLAY)
    with pytest.raises(ValueError, match="whole number below"):
        estimator.predict_proba(np.array([[code, 70.0, 70, 0]]))


def test_j48_grows_the_golf_tree_of_quinlans_book():
    tree = J48(states=[3, 0, 0, 2]).fit(GOLF, PLAY)
    assert tree.feature_.tolist() == [0, 2, -1, 3, -1, -1, -1, -1]
    assert tree.threshold_[1] == 75  # an overcast day's humidity, the last below the midpoint
    assert tree.rows_.tolist() == [14, 5, 4, 5, 2, 3, 3, 2]


def test_j48_divides_unknowns_among_branches_as_in_quinlans_book():
    golf = GOLF.copy()
    golf[5, 0] = np.nan
    tree = J48(states=[3, 0, 0, 2]).fit(golf, PLAY)
    assert tree.rows_[1:4] == pytest.approx(np.array([5, 3, 5]) * 14 / 13)
    sunny_with_unknown_humidity = [[0, 70, np.nan, 0]]
    assert tree.predict_proba(sunny_with_unknown_humidity)[0] == pytest.approx(
        [0.56, 0.44], abs=0.005
    )


def test_j48_prunes_the_voting_subtree_of_quinlans_book():
    limits = [pessimistic_errors(size, 0.0, 0.25, 0.6745) / size for size in (6.0, 9.0, 1.0)]
    assert limits == pytest.approx([0.206, 0.143, 0.750], abs=1e-3)
    votes, party = np.repeat([[0.0], [1], [2]], [6, 9, 1], axis=0), np.repeat([0, 1], [15, 1])
    assert len(J48(states=[3]).fit(votes, party).feature_) == 1
    assert len(J48(confidence=0.9, states=[3]).fit(votes, party).feature_) == 4


def test_j48_does_not_cut_where_naming_the_cut_costs_more_than_it_gains():
    labels = np.array(
        [0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 0]
    )  # halving gains 2.3 bits; 9 cuts cost 3.2
    assert len(J48().fit(np.c_[:12.0], labels).feature_) == 1
    assert len(J48().fit(np.c_[:12.0] // 6, labels).feature_) == 3


@pytest.mark.parametrize("kind", [J48, KStar, NaiveBayes])
def test_measurements_in_a_tiny_unit_give_the_same_answers(kind):
    (features, labels), (new, _) = blobs(3), blobs(3, seed=1)
    tiny = kind().fit(features * 1e-9, labels).predict_proba(new * 1e-9)
    np.testing.assert_allclose(tiny, kind().fit(features, labels).predict_proba(new), atol=1e-6)


def transformation_probabilities(column, value, nominal, blend):
    known = column[~np.isnan(column)]
    gaps = known != value if nominal else np.abs(known - value)
    gaps = gaps * 1.0 - np.min(gaps * 1.0)
    nearest = np.sum(gaps == 0)
    if np.isnan(value) or nearest == len(known):
        return np.ones(len(column))

    def excess(rate):
        chances = np.exp(-rate * gaps)
        return chances.sum() ** 2 / (chances**2).sum() - nearest - blend * (len(known) - nearest)

    chances = np.exp(-brentq(excess, 0, 1e6) * gaps)
    probabilities = np.full(len(column), chances.mean())
    probabilities[~np.isnan(column)] = chances
    return probabilities


@pytest.mark.parametrize("blend", [0.05, 0.2, 0.9])
def test_kstar_is_the_papers_formula_by_brute_force(blend):
    random, states = np.random.default_rng(0), [0, 0, 4, 2]
    table = np.c_[random.lognormal(size=80), random.integers([9, 3, 2], size=(80, 3))]
    table[random.random(table.shape) < 0.15] = np.nan
    train, labels = table[:60], np.arange(60) % 3
    records = np.r_[table[60:], [[500, -4, 3, 0], [1, 2.5, 0, 1]]]
    scores = [
        np.bincount(
            labels,
            np.prod(
                [
                    *map(
                        transformation_probabilities,
                        train.T,
                        each,
                        states,
                        [blend] * 4,
                        strict=True,
                    )
                ],
                axis=0,
            ),
        )
        for each in records
    ]
    found = KStar(blend, states).fit(train, labels).predict_proba(records)
    np.testing.assert_allclose(found, scores / np.sum(scores, axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("k", [1, 4, 500])
def test_neighbours_that_tie_for_last_place_all_vote(k):
    random = np.random.default_rng(0)
    features, labels = random.integers(4, size=(90, 3)).astype(float), random.integers(3, size=90)
    distances = ((features[:20, None] + 0.25 - features) ** 2).sum(axis=2)
    within = distances <= np.sort(distances)[:, [min(k, 90) - 1]]
    votes = within @ np.eye(3)[labels] + np.bincount(labels) / 90
    found = Neighbours(k).fit(features, labels).predict_proba(features[:20] + 0.25)
    np.testing.assert_allclose(found, votes / votes.sum(axis=1, keepdims=True))


def test_naive_bayes_is_scikit_learns_for_either_kind_and_skips_unknowns():
    features, labels = blobs(3, rows=6000)
    codes = np.digitize(features, [0, 1, 2]).astype(float)
    bayes = NaiveBayes(states=[0] * 4 + [4] * 4).fit(np.c_[features, codes], labels)
    unknown = np.full(features.shape, np.nan)
    for record, peer in (
        (np.c_[features, unknown], GaussianNB().fit(features, labels).predict_proba(features)),
        (np.c_[unknown, codes], CategoricalNB().fit(codes, labels).predict_proba(codes)),
    ):
        np.testing.assert_allclose(bayes.predict_proba(record), peer, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForest(10, random_state=0), RandomForestClassifier(10, random_state=0)),
        (
            GradientBoosting(10, rate=0.1, l2=0.0),
            HistGradientBoostingClassifier(max_iter=10, max_depth=3),
        ),
    ],
    ids=["forest", "boosting"],
)
def test_flat_trees_answer_as_scikit_learns_do(ours, theirs, classes):
    (features, labels), (new, _) = blobs(classes), blobs(classes, seed=1)
    expected = theirs.fit(features, labels).predict_proba(new)
    np.testing.assert_allclose(ours.fit(features, labels).predict_proba(new), expected, atol=1e-6)


@pytest.mark.parametrize(("ours", "theirs"), [(SVM(), SVC()), (NuSVM(), NuSVC())], ids=["C", "nu"])
def test_with_two_equal_classes_a_machine_is_the_usual_one(ours, theirs):
    features, labels = blobs(2)
    second, first = np.log(ours.fit(features, labels).predict_proba(features)).T[::-1]
    np.testing.assert_allclose(
        second - first, theirs.fit(features, labels).decision_function(features)
    )

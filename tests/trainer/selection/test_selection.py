import itertools

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.baselines import read_cohort
from priora.baselines import CLASSIFIERS
from priora.baselines.predictors import LabelledFeatures
from priora.study.baselines import SEARCHES, Selection
from priora_trainer.estimators.fitting import InnerFold, InnerValidation
from priora_trainer.selection import principal_components, select_findings, selection_notes
from priora_trainer.selection.filters import correlation_merit, information_gains
from priora_trainer.selection.searches import search
from priora_trainer.selection.wrappers import SHORTCUTS, refitting, wrapper_merit
from tests.trainer.baselines.cohorts import clinic, cohort_of, repeated_noise, reversed_columns

EVERY = [
    Selection("information_gain", count=2),
    *(Selection(method, search_name) for method in ("cfs", "wrapper") for search_name in SEARCHES),
    Selection("wrapper", direction="backward", classifier="knn"),
    Selection("wrapper", "greedy_stepwise", classifier="j48", objective="log_loss"),
]


def test_information_gains_are_quinlans_for_the_weather_table():
    outlook = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]
    windy = [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
    play = np.array([0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0])
    gains = information_gains(np.array([outlook, windy]), play)
    assert gains == pytest.approx([0.246, 0.048], abs=1e-3)


def test_information_gain_drops_measurements_that_are_not_worth_a_cut():
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    cohort = cohort_of(labels, noise=random.normal(size=200), marker=random.normal(2.0 * labels))
    assert select_findings(cohort, Selection("information_gain"), seed=0) == ("marker",)


def test_cfs_merit_is_halls_formula():
    *codes, labels = np.random.default_rng(0).integers(3, size=(4, 50))
    with_class = sum(normalized_mutual_info_score(each, labels) for each in codes)
    between = sum(normalized_mutual_info_score(*pair) for pair in itertools.combinations(codes, 2))
    merit = correlation_merit(np.array(codes), labels)
    assert merit((0, 1, 2)) == pytest.approx(with_class / np.sqrt(3 + 2 * between))


def test_cfs_keeps_one_of_two_copies():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    a, b = random.normal(1.5 * labels, size=(2, 400))
    assert select_findings(cohort_of(labels, a=a, b=b, copy=a), Selection("cfs"), 0) == ("a", "b")


def test_best_first_cfs_keeps_as_many_parkinson_findings_as_the_paper(reference_data):
    assert len(select_findings(read_cohort("parkinson_voice.csv"), Selection("cfs"), 0)) == 23


def test_components_are_uncorrelated_and_only_as_many_as_the_variance_needs():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    cohort = cohort_of(np.arange(100) % 2, a=a, b=b, total=a + b, scaled=1000 * a)
    components = principal_components(cohort, Selection("pca")).features(cohort.values)
    np.testing.assert_allclose(np.corrcoef(components.T), np.eye(2), atol=1e-9)
    assert components.var(axis=0).sum() == pytest.approx(4)
    assert len(select_findings(cohort, Selection("pca"), seed=0)) == 4


@pytest.mark.parametrize("selection", EVERY, ids=lambda selection: selection.label)
def test_every_selection_finds_the_signal_in_any_column_order(selection):
    cohort = clinic(300)
    chosen = select_findings(cohort, selection, seed=0)
    assert {"marker", "sign"} <= set(chosen)
    assert len(chosen) < len(cohort.codebook.findings)
    assert select_findings(reversed_columns(cohort), selection, seed=0) == chosen[::-1]


@pytest.mark.parametrize("selection", EVERY, ids=lambda selection: selection.label)
def test_every_selection_keeps_a_finding_when_none_is_of_use(selection):
    for labels in ([0, 1, 1, 2], [1, 1, 1, 1]):
        cohort = cohort_of(labels, constant=[1.0] * 4, empty=[np.nan] * 4)
        assert select_findings(cohort, selection, seed=0)


@pytest.mark.parametrize("search_name", SEARCHES)
def test_every_search_finds_the_best_subset_when_merits_add_up(search_name):
    worth = np.array([3, -1, 2, -2, 0, 1, -3, -1])

    def best(**options):
        return search(
            lambda subset: worth[list(subset)].sum(), 8, Selection("cfs", search_name, **options), 0
        )

    assert best() == (0, 2, 5)
    assert best(count=2) == (0, 2)


@pytest.mark.parametrize("search_name", SEARCHES)
def test_no_search_tries_a_subset_twice_or_passes_its_budget(search_name):
    tried = []

    def merit(subset):
        tried.append(subset)
        return len(subset)

    assert search(merit, 30, Selection("cfs", search_name, subsets=40), seed=0) in tried
    assert len(set(tried)) == len(tried) == 40


def test_best_first_crosses_a_dip_that_stops_a_greedy_search():
    def merit(subset):
        return {(0,): 2, (0, 1): 1.5, (0, 1, 3): 5}.get(subset, 0)

    assert search(merit, 5, Selection("cfs", "greedy_stepwise"), seed=0) == (0,)
    assert search(merit, 5, Selection("cfs", "best_first"), seed=0) == (0, 1, 3)


def test_the_knn_wrappers_merit_is_scikit_learns_on_the_same_grouped_folds():
    cohort = repeated_noise(40, 4, seed=0)
    scaled = (cohort.values / cohort.values.std(axis=0))[:, [0, 2]]
    risks = np.empty(len(cohort))
    for train, test in cohort.folds(5, seed=3):
        peer = KNeighborsClassifier(7).fit(scaled[train], cohort.labels[train])
        risks[test] = peer.predict_proba(scaled[test])[:, 1]
    selection = Selection("wrapper", classifier="knn", parameters={"k": 7})
    merit = wrapper_merit(cohort, ["x0", "x1", "x2", "x3"], selection, seed=3)
    assert merit((0, 2)) == pytest.approx(roc_auc_score(cohort.labels, risks))


@pytest.mark.parametrize("classifier", SHORTCUTS)
def test_a_shortcut_gives_what_fitting_each_subset_gives(classifier):
    random = np.random.default_rng(0)
    features = np.c_[random.normal(size=(60, 2)), random.integers(3, size=(60, 2))]
    labels, states = np.arange(60) % 3, (0, 0, 3, 3) if classifier == "naive_bayes" else None
    folds = [
        InnerFold(LabelledFeatures.of(features[train], labels[train], states), features[test], test)
        for train, test in cohort_of(labels).folds(4, seed=0)
    ]
    inner, settings = InnerValidation(classifier, folds, 3), CLASSIFIERS[classifier].settings
    for columns in map(np.array, ([0], [3], [1, 2, 3])):
        expected = refitting(inner, settings)(columns)
        np.testing.assert_allclose(SHORTCUTS[classifier](inner, settings)(columns), expected)


def test_a_wide_table_is_shortlisted_by_information_gain_and_says_so():
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    noise = {f"a{at}": random.normal(size=60) for at in range(150)}
    cohort = cohort_of(labels, **noise, z=random.normal(5.0 * labels))
    selection = Selection("wrapper", subsets=120)
    assert "z" in select_findings(cohort, selection, seed=0)
    assert "100 findings" in " ".join(selection_notes(cohort, selection))


def test_a_wrapper_does_not_reuse_another_cohorts_cached_choice():
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    for name, column in (("a", a), ("b", b)):
        cohort = cohort_of(column > 0, a=a, b=b)
        assert select_findings(cohort, Selection("wrapper", count=1), seed=0) == (name,)

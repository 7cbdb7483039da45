from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from benchmarks.baselines import read_cohort
from priora import scores
from priora.baselines import Baseline
from priora.baselines.calibration import softmax
from priora.study import load_study
from priora.study.baselines import OBJECTIVES, Selection, Tuning
from priora_trainer.baselines import Candidate, candidates
from priora_trainer.baselines.platt import fit_calibration
from priora_trainer.baselines.tuning import tune
from priora_trainer.estimators.fitting import sample
from priora_trainer.estimators.objectives import merit
from tests.trainer.baselines.cohorts import clinic, cohort_of, repeated_noise

ONE_NEIGHBOUR = Tuning(trials=0, fixed={"knn": {"k": 1}})
WRAPPER = Selection("wrapper", classifier="knn", parameters={"k": 1}, objective="accuracy")


def names(**sections):
    return [each.name for each in candidates(load_study({"model": "m", "target": "t", **sections}))]


def held_out(candidate, cohort):
    probabilities = np.empty((len(cohort), len(cohort.codebook.target.states)))
    for train, test in cohort.folds(5, seed=0):
        probabilities[test] = candidate.fit(cohort.take(train), 0).probabilities(
            cohort.values[test]
        )
    return probabilities


def test_candidates_are_named_for_their_selection_only_among_several():
    assert names() == names(selection={"method": "cfs"}) == ["logistic_regression", "random_forest"]
    several = ["none", "cfs", {"method": "wrapper", "classifier": "j48", "search": "ranker"}]
    assert names(baselines=["knn"], selection=several) == [
        "knn",
        "knn+cfs",
        "knn+wrapper_j48_ranker",
    ]
    assert names(baselines=[]) == []


def test_inner_folds_keep_a_persons_rows_together():
    cohort, new = repeated_noise(60, 5, seed=0), repeated_noise(60, 5, seed=1)
    knn = Candidate("knn", "knn", tuning=ONE_NEIGHBOUR)
    assert knn.fit(cohort, 0).probabilities(new.values).max() < 0.65
    ungrouped = replace(cohort, groups=np.arange(len(cohort)))
    assert knn.fit(ungrouped, 0).probabilities(new.values).max() > 0.9


def test_findings_selected_from_noise_give_no_confidence():
    knn, confidence = Candidate("knn", "knn", WRAPPER, ONE_NEIGHBOUR), []
    for seed in range(4):
        baseline = knn.fit(repeated_noise(40, 30, seed), seed)
        confidence.append(baseline.probabilities(repeated_noise(9, 30, seed=9).values).max())
    assert np.mean(confidence) < 0.6


def test_shuffled_parkinson_diagnoses_score_near_chance_with_a_wrapper(reference_data):
    cohort = read_cohort("parkinson_voice.csv")
    labels = np.random.default_rng(0).permutation(np.arange(80) % 2)[cohort.groups]
    knn = Candidate("knn", "knn", WRAPPER, ONE_NEIGHBOUR)
    accuracy = scores.accuracy(labels, held_out(knn, replace(cohort, labels=labels)))
    assert accuracy == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("file", "auc", "log_loss"),
    [("ms_conversion.csv", 0.902, 0.396), ("hypothyroid.arff", 0.964, 0.133)],
)
def test_logistic_regression_matches_a_plain_scikit_learn_pipelines_scores(
    reference_data, file, auc, log_loss
):
    cohort = read_cohort(file)
    probabilities = held_out(Candidate("lr", "logistic_regression"), cohort)
    assert scores.auc(cohort.labels, probabilities) == pytest.approx(auc, abs=0.02)
    assert scores.log_loss(cohort.labels, probabilities) == pytest.approx(log_loss, abs=0.02)


def test_a_quadratic_method_takes_a_sample_and_says_so():
    cohort = cohort_of(np.arange(6000) % 2, sign=np.arange(6000) % 4)
    baseline = Candidate("kstar", "kstar").fit(cohort, seed=0)
    assert len(baseline.estimator.labels_) == 5000
    assert "5,000 of the 6,000 rows" in baseline.note
    assert Candidate("kstar", "kstar").fit(clinic(), seed=0).note is None


def test_a_sample_keeps_proportions_and_the_rarest_class():
    cohort = cohort_of([0] * 750 + [1] * 249 + [2])
    assert np.bincount(sample(cohort, 100, seed=0).labels).tolist() == [75, 24, 1]


@pytest.mark.parametrize("name", ["logistic_regression", "j48"])
def test_principal_components_are_stored_and_served(name):
    fitted = Candidate(name, name, Selection("pca", count=3)).fit(clinic(), seed=0)
    baseline, new = Baseline.from_bytes(fitted.to_bytes()), clinic(300, seed=1)
    assert baseline.estimator.n_features_in_ == 3
    assert scores.auc(new.labels, baseline.probabilities(new.values)) > 0.85


def test_a_finding_that_was_not_selected_has_no_effect():
    selection = Selection("wrapper", "greedy_stepwise", count=1)
    baseline = Candidate("lr", "logistic_regression", selection).fit(clinic(), seed=0)
    first, second = baseline.probabilities(np.array([[1, 0, -5, 0, 0], [1, 1, 5, 0, 0.0]]))
    assert baseline.findings == ("marker",)
    assert first.tolist() == second.tolist()


def test_calibration_tames_margins_that_are_five_times_too_sure():
    random = np.random.default_rng(0)
    odds = random.normal(-1, 1.5, size=5000)
    truth = softmax(np.outer(odds, [-0.5, 0.5]))
    labels = (random.random(5000) < truth[:, 1]).astype(np.intp)
    margins = np.outer(5 * (odds + 1), [-0.5, 0.5])
    shifted = softmax(fit_calibration(margins, labels, shift=True).logits(margins))
    assert np.abs(shifted - truth).mean() < 0.015
    tempered = fit_calibration(margins, labels, shift=False).logits(margins)
    assert (tempered.argmax(axis=1) == margins.argmax(axis=1)).all()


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
    baseline = Baseline.from_bytes(tuned.fit(repeated_noise(100, 20, seed=0), seed=0).to_bytes())
    assert isinstance(baseline.estimator, LogisticRegression)
    assert baseline.estimator.C == baseline.parameters["C"] < 0.2  # the default is 1


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_objective_prefers_right_answers_and_can_tune(objective):
    labels = np.array([0, 1, 1, 2])
    right = 0.1 + 0.7 * np.eye(3)[labels]
    assert merit(objective, labels, right, 1) > merit(objective, labels, right[:, [1, 2, 0]], 1)
    tuned = Candidate("knn", "knn", tuning=Tuning(3, objective), positive="s1").fit(clinic(), 0)
    assert tuned.estimator.k == tuned.parameters.get("k", 15)


def test_the_ms_objective_is_the_mean_of_auc_accuracy_and_the_positive_classs_f1():
    labels, risks = np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.6, 0.7, 0.65, 0.9])
    said = risks > 0.5
    parts = roc_auc_score(labels, risks), accuracy_score(labels, said), f1_score(labels, said)
    found = merit("auc_accuracy_f1", labels, np.c_[1 - risks, risks], positive=1)
    assert found == pytest.approx(np.mean(parts))

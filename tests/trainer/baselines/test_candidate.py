from dataclasses import replace

import numpy as np
import pytest

from benchmarks.baselines import read_cohort
from priora import scores
from priora.baselines import Baseline
from priora.study import load_study
from priora.study.baselines import Selection, Tuning
from priora_trainer.baselines import Candidate, candidates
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
    assert len(baseline.predictor.labels) == 5000
    assert "5,000 of the 6,000 rows" in baseline.note
    assert Candidate("kstar", "kstar").fit(clinic(), seed=0).note is None


@pytest.mark.parametrize("name", ["logistic_regression", "j48"])
def test_principal_components_are_stored_and_served(name):
    fitted = Candidate(name, name, Selection("pca", count=3)).fit(clinic(), seed=0)
    baseline, new = Baseline.from_bytes(fitted.to_bytes()), clinic(300, seed=1)
    assert baseline.encoding.features(new.values).shape[1] == 3
    assert scores.auc(new.labels, baseline.probabilities(new.values)) > 0.85


def test_a_finding_that_was_not_selected_has_no_effect():
    selection = Selection("wrapper", "greedy_stepwise", count=1)
    baseline = Candidate("lr", "logistic_regression", selection).fit(clinic(), seed=0)
    first, second = baseline.probabilities(np.array([[1, 0, -5, 0, 0], [1, 1, 5, 0, 0.0]]))
    assert baseline.findings == ("marker",)
    assert first.tolist() == second.tolist()

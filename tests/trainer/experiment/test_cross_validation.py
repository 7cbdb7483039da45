import os
import subprocess
import sys
from pathlib import Path

import billiard
import numpy as np
import pytest

from priora.baselines import Baseline
from priora.diagnosis import diagnose
from priora.study import study_size
from priora_trainer.experiment import Experiment
from tests.library.screening.cohorts import patients, read, study, uploaded, visits
from tests.trainer.experiment.running import cautions_of, held_out_of, model_of, report_of, train

WRAPPED_KNN = {
    "baselines": ["knn"],
    "tuning": {"trials": 0, "fixed": {"knn": {"k": 1}}},
    "selection": {"method": "wrapper", "search": "best_first", "classifier": "knn"},
}


def searched():
    table = patients(120).assign(
        echo=lambda rows: rows["marker"].round(), twin=lambda rows: rows["fever"]
    )
    return uploaded(table), study(network={"structure": "search"}, baselines=["naive_bayes"])


def run_alone(step):
    return Experiment(*searched()).run(step)


def without_baselines(files):
    """Stored baselines hold object ids, so only their answers, in the report, can be compared."""
    return {name: data for name, data in files.items() if not name.startswith("baselines/")}


def test_a_study_has_a_step_for_each_fold_and_classifier_with_the_longest_first():
    keys = {"baselines": ["knn", "j48"], "tuning": {"trials": 3}}
    plan = study(**keys, validation={"folds": 4, "repeats": 2})
    steps = Experiment(uploaded(patients()), plan).steps
    assert len(set(steps)) == 3 * (4 * 2 + 1)
    assert (steps[0], steps[-1]) == ("knn.final", "network.fold-8")
    assert study_size(plan) == 4 * 2 * (1 + 2 * (1 + 3))


def test_steps_run_backwards_in_a_prefork_pool_give_the_serial_result():
    serial, experiment = train(*searched()), Experiment(*searched())
    steps = experiment.steps[::-1]
    with billiard.Pool(2) as pool:
        results = dict(zip(steps, pool.map(run_alone, steps), strict=True))
    assert without_baselines(experiment.conclude(results)) == without_baselines(serial)


def test_another_hash_seed_gives_the_same_files(tmp_path):
    script = (
        "import sys, pathlib; from tests.trainer.experiment.test_cross_validation import *\n"
        "for name, data in without_baselines(train(*searched())).items():\n"
        "    pathlib.Path(sys.argv[1], name).write_bytes(data)"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "4242"}
    root = Path(__file__).parents[3]
    subprocess.run([sys.executable, "-c", script, tmp_path], env=environment, cwd=root, check=True)
    theirs = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert theirs == without_baselines(train(*searched()))


def test_the_order_of_the_columns_does_not_matter():
    table, plan = patients(), study(baselines=["logistic_regression"])
    one, other = (report_of(train(uploaded(t), plan)) for t in (table, table.iloc[:, ::-1]))
    for name in ("network", "logistic_regression"):
        assert one["scores"][name]["log_loss"] == pytest.approx(other["scores"][name]["log_loss"])
        masked = (report["missing_fields"]["scores"][name]["log_loss"] for report in (one, other))
        assert next(masked) == pytest.approx(next(masked))


def test_held_out_predictions_do_not_depend_on_the_other_rows_of_their_fold():
    """Bins, selection or imputation fitted on all rows would carry the change across."""
    table, plan = patients(), study(selection="cfs")
    _, fold = Experiment(uploaded(table), plan).cohort.folds(5, 0)[0]
    changed = table.copy()
    changed.loc[fold[1:], "marker"] += 3
    one, other = (held_out_of(train(uploaded(t), plan))["probabilities"] for t in (table, changed))
    assert (one[fold[0]] == other[fold[0]]).all()
    assert not np.allclose(one[fold[1:]], other[fold[1:]])


def test_grouping_keeps_one_persons_recordings_from_leaking_across_folds():
    table, person = visits(people=80)
    plan = study(**WRAPPED_KNN)
    ungrouped = report_of(train(uploaded(table), plan))
    grouped = report_of(train(uploaded(table.assign(subject=person)), plan))
    assert ungrouped["scores"]["knn"]["accuracy"]["low"] > 0.7
    assert grouped["scores"]["knn"]["accuracy"]["low"] < 0.5
    assert grouped["validation"]["group"] == "subject"
    assert "no_signal" in cautions_of(grouped)


def test_parkinson_diagnoses_shuffled_between_people_score_near_chance(reference_data):
    frame = read(reference_data / "cohorts/parkinson_voice.csv")
    frame["Status"] = np.repeat(np.random.default_rng(0).permutation(80) % 2, 3)
    scores = report_of(train(frame, study(target="Status", **WRAPPED_KNN)))["scores"]
    assert [s["accuracy"]["value"] for s in scores.values()] == pytest.approx([0.5] * 2, abs=0.12)


def test_the_ms_table_scores_near_090_with_only_its_target_named(reference_data):
    frame = read(reference_data / "cohorts/ms_conversion.csv")
    report = report_of(train(frame, study(target="group")))
    assert report["scores"]["network"]["auc"]["value"] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("structure", ["auto", "tan"])
def test_a_lone_category_and_tiny_classes_leave_every_loss_finite(structure):
    table = patients(80)
    table.loc[0, "fever"] = "intermittent"
    table.loc[[1, 2, 3], "diagnosis"] = ["rare", "rare", "unique"]
    plan = study(baselines=["logistic_regression"], network={"structure": structure})
    report = report_of(train(uploaded(table), plan))
    assert all(0 < scores["log_loss"]["value"] < 1.2 for scores in report["scores"].values())
    small = [c["message"] for c in report["cautions"] if c["kind"] == "small_class"]
    assert len(small) == 2
    assert "'rare' has 2 rows, so it is too small to judge" in small[0]


def test_the_hypothyroid_class_of_two_is_too_small_to_judge(reference_data):
    frame = read(reference_data / "cohorts/hypothyroid.arff")
    report = report_of(train(frame, study(target="Class")))
    assert report["scores"]["network"]["log_loss"]["value"] < report["base_rate"]["log_loss"]
    assert "'secondary_hypothyroid' has 2 rows" in cautions_of(report)["small_class"]


@pytest.mark.parametrize(("rows", "groups", "folds"), [(4, 4, 4), (40, 2, 2)])
def test_fewer_groups_than_folds_are_each_held_out(rows, groups, folds):
    table = patients(rows).assign(site=np.arange(rows) * groups // rows)
    table["diagnosis"] = np.tile(["ill", "well"], rows // 2)
    plan = study(group="site", baselines=["naive_bayes"])
    assert report_of(train(uploaded(table), plan))["validation"]["folds"] == folds


def test_a_fold_that_trains_on_one_class_still_predicts():
    table = patients(40).assign(diagnosis=["ill"] + ["well"] * 39)
    report = report_of(train(uploaded(table), study(baselines=["logistic_regression"])))
    assert all(0 < scores["log_loss"]["value"] < 0.5 for scores in report["scores"].values())
    assert "'ill' has 1 row" in cautions_of(report)["small_class"]


def test_records_may_carry_constant_empty_and_noise_columns():
    table = patients().assign(ward="A", note="", noise=np.random.default_rng(9).random(200))
    model = model_of(train(uploaded(table), study()))
    extras = {"ward": "A", "note": "seen today", "noise": 0.5}
    plain, full = diagnose(model, [{"marker": 2.0}, {"marker": 2.0, **extras}])
    assert full["probabilities"] == pytest.approx(plain["probabilities"], abs=0.1)


@pytest.mark.parametrize("structure", ["auto", "tan"])
def test_a_finding_that_selection_drops_has_no_effect_but_still_reaches_the_baselines(structure):
    selections = [{"method": "information_gain", "count": 1}, "none"]
    plan = study(selection=selections, baselines=["naive_bayes"], network={"structure": structure})
    files = train(uploaded(patients(400)), plan)
    model, report = model_of(files), report_of(files)
    assert report["choices"]["network"]["frequency"] == {"marker": 1}
    assert [arc["to"] for arc in report["graph"]["arcs"]] == ["marker"]

    def chances(baseline=None):
        records = [{"marker": 1, "fever": fever} for fever in ("yes", "no")]
        include = () if baseline else ("explanation", "interval", "next_test")
        replies = diagnose(model, records, baseline=baseline, include=include)
        return [reply["probabilities"]["ill"] for reply in replies]

    assert np.ptp(chances()) < 1e-9
    assert np.ptp(chances(Baseline.from_bytes(files["baselines/naive_bayes"]))) > 0.05


def test_held_out_predictions_line_up_with_the_tables_rows():
    table = patients()
    table.loc[7, "diagnosis"] = ""
    held_out = held_out_of(train(uploaded(table), study(validation={"repeats": 2})))
    assert held_out["rows"].tolist() == [row for row in range(200) if row != 7]
    used = table.iloc[held_out["rows"]]
    assert (held_out["labels"] == (used["diagnosis"] == "well")).all()
    assert np.corrcoef(held_out["probabilities"][:, 0], used["marker"])[0, 1] > 0.75


def test_rows_that_an_unsmoothed_network_rules_out_are_counted():
    table = patients()
    table.loc[0, "fever"] = "intermittent"
    plan = study(network={"structure": "naive", "smoothing": "none"})
    report = report_of(train(uploaded(table), plan))
    assert "1 row" in cautions_of(report)["impossible_rows"]
    assert report["scores"]["network"]["log_loss"]["value"] < 1

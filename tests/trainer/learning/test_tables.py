from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from priora.model import SubtypeModel
from priora_trainer.learning import learn_model
from tests.trainer.learning.examples import ARCS, CLINIC, cohort_of, learn, patients, study_of

FEW = pd.DataFrame({"x": list("aaab"), "y": list("ppqp"), "disease": list("1101")})
BOTH = [["x", "disease"], ["y", "disease"]]


def test_no_smoothing_gives_frequencies_and_leaves_empty_rows_uniform():
    model = learn(FEW, structure="fixed", arcs=BOTH, smoothing="none")
    assert model.network.tables["disease"].tolist() == [[[0, 1], [1, 0]], [[0, 1], [0.5, 0.5]]]
    assert model.counts["disease"].tolist() == [[[0, 2], [1, 0]], [[0, 1], [0, 0]]]


def test_bdeu_spreads_one_patient_over_the_table():
    table = learn(FEW, structure="fixed", arcs=BOTH, smoothing="bdeu").network.tables["disease"]
    assert table[0, 0] == pytest.approx(np.array([0.125, 2.125]) / 2.25)


def test_an_empty_row_follows_the_parent_that_matters():
    frame = patients(2000)
    frame = frame[(frame.disease == "no") | (frame.noise == "no")]
    network = learn(
        frame, structure="fixed", arcs=[["disease", "fever"], ["noise", "fever"]]
    ).network
    unseen = network.posterior("fever", {"disease": "yes", "noise": "yes"})
    assert unseen["yes"] == pytest.approx(0.7, abs=0.07)


def test_backoff_leaves_full_rows_at_their_frequencies():
    frame = patients(20_000)
    smooth, plain = (
        learn(frame, structure="fixed", arcs=ARCS, smoothing=s).network for s in ("backoff", "none")
    )
    for name in CLINIC.states:
        assert smooth.tables[name] == pytest.approx(plain.tables[name], abs=0.002)


@pytest.mark.parametrize(
    ("smoothing", "lowest", "highest", "als"),
    [
        ("backoff", 0.82, 1, pytest.approx(0.505, abs=0.01)),
        ("none", 0.68, 0.74, pytest.approx(0.340, abs=0.002)),
    ],
)
def test_the_als_papers_graph_on_the_synthetic_cohort(smoothing, lowest, highest, als):
    frame = pd.read_csv(files("priora") / "demo" / "als_synthetic.csv").drop(columns="id")
    arcs = [[name, "patient_type"] for name in frame.columns.drop("patient_type")]
    arcs += [[sign, "chronic_diseases"] for sign in ("umn", "lmn", "bulbar")] + [["parkin", "umn"]]
    cuts = {"age": {"cuts": [36, 52, 67]}, "parkin": {"cuts": [1.36, 2.06, 2.79, 3.74]}}
    study = study_of("patient_type", cuts, structure="fixed", arcs=arcs, smoothing=smoothing)
    cohort, right = cohort_of(frame, study), []
    for train, test in (fold for seed in range(4) for fold in cohort.folds(5, seed)):
        model = learn_model(cohort.take(train), study.network, 0)
        answers = model.probabilities(cohort.values[test])
        right += list(answers.argmax(axis=1) == cohort.labels[test])
    assert lowest <= np.mean(right) <= highest
    assert learn_model(cohort, study.network, 0).network.posterior("patient_type")["ALS"] == als


def test_em_reaches_the_closed_form_for_a_parent_missing_at_random():
    # P(disease) comes from all rows and P(x | disease) from those that have x: Anderson (1957).
    rows = [("a", "0")] * 30 + [("b", "0")] * 10 + [("a", "1")] * 5 + [("b", "1")] * 15
    frame = pd.DataFrame(rows + [(None, "1")] * 40, columns=["x", "disease"])
    model = learn(frame, structure="fixed", arcs=[["x", "disease"]], smoothing="none")
    assert model.network.tables["x"] == pytest.approx([0.45, 0.55], abs=1e-3)
    assert model.counts["disease"].sum() == pytest.approx(100)


def test_em_learns_when_no_row_is_complete():
    frame = patients(9000)
    for turn, name in enumerate(["smoker", "old", "fever"]):
        frame.loc[turn::3, name] = None
    network = learn(frame, structure="fixed", arcs=ARCS).network
    for truth in ({"smoker": "yes", "old": "no"}, {"sweats": "yes", "cough": "no"}):
        expected = CLINIC.posterior("disease", truth)
        assert network.posterior("disease", truth) == pytest.approx(expected, abs=0.03)


def test_rows_that_lack_a_childless_finding_do_not_count_as_having_shown_it():
    frame = patients(500, missing=0.3)
    model = learn(frame, structure="fixed", arcs=ARCS)
    assert model.counts["sweats"].sum() == pytest.approx(frame.sweats.count())


@pytest.mark.parametrize("structure", ["naive", "tan", "search"])
def test_a_finding_that_one_class_never_has_says_little_about_it(structure):
    frame = patients(2000)
    frame.loc[frame.disease == "yes", "noise"] = None
    network = learn(frame, structure=structure).network
    for state in ("no", "yes"):
        after = network.posterior("disease", {"noise": state})
        assert after == pytest.approx(network.posterior("disease"), abs=0.05)


def test_a_latent_cause_is_found_behind_its_effects():
    random = np.random.default_rng(0)
    cause = random.random(4000) < 0.3
    names = ["a", "b", "c", "disease"]
    frame = pd.DataFrame({name: cause ^ (random.random(4000) < 0.1) for name in names})
    model = learn(frame, structure="fixed", latent={"h": [1, 2]}, arcs=[["h", n] for n in names])
    assert sorted(model.network.tables["h"]) == pytest.approx([0.3, 0.7], abs=0.03)
    assert sorted(model.network.tables["a"][:, 1]) == pytest.approx([0.1, 0.9], abs=0.03)
    assert "h" not in model.codebook.position


def test_learned_graphs_are_calibrated_and_dictated_ones_are_not():
    frame = patients(400)
    frame = frame.assign(**{f"copy{n}": frame.cough for n in range(8)})
    assert isinstance(learn(frame), SubtypeModel)
    assert learn(frame, structure="naive").power < 1
    assert learn(frame, structure="naive", smoothing="none").power == 1
    naive = [["disease", name] for name in frame.columns.drop("disease")]
    assert learn(frame, structure="fixed", arcs=naive).power == 1
    assert learn(frame, structure="fixed", arcs=naive, calibrate=True).power < 1

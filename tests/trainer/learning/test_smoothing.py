from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
import pytest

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


def test_the_documented_patient_gets_the_documented_probability():
    rows = np.repeat([*product(["yes", "no"], ["high", "low"])], [16, 4, 8, 72], axis=0)
    frame = pd.DataFrame(rows, columns=["disease", "test"])
    network = learn(frame, smoothing="bdeu", calibrate=False).network
    assert network.posterior("disease", {"test": "high"})["yes"] == pytest.approx(0.663, abs=5e-4)

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from benchmarks.cohorts import real_cohorts
from benchmarks.truths import from_network, from_normals, naive
from priora.model import CountedModel, Model, SubtypeModel
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model
from priora_trainer.learning.tempering import calibrate, tempered
from tests.trainer.learning.examples import CLINIC, learn, patients


def refit(cohort):
    return learn_model(cohort, NetworkPlan(structure="naive", calibrate=False), 0)


def test_evidence_counted_four_times_is_tempered():
    cohort = from_normals(600, 0, findings=3)[0]
    findings = [replace(f, name=f"{f.name}{at}") for f in cohort.codebook.findings for at in "abcd"]
    codebook = replace(cohort.codebook, findings=tuple(findings))
    cohort = replace(cohort, codebook=codebook, values=cohort.values.repeat(4, axis=1))
    assert 0.2 < calibrate(refit(cohort), cohort, refit, 0).power < 0.4


def test_a_network_that_is_right_is_left_alone():
    cohort = from_network(naive(0), 3000, 0)[0]
    assert calibrate(refit(cohort), cohort, refit, 0).power == 1


def test_inner_folds_keep_each_patients_rows_together():
    cohort, sizes = from_normals(50, 0)[0].take(np.arange(50).repeat(3)), []

    def counting(rows):
        sizes.extend(np.unique(rows.groups, return_counts=True)[1])
        return refit(rows)

    calibrate(refit(cohort), cohort, counting, 0)
    assert set(sizes) == {3}


def counted(model):
    counts = {name: 100 * table for name, table in model.network.tables.items()}
    return CountedModel(model.codebook, model.network, counts)


@pytest.mark.parametrize("classes", [2, 4])
def test_tempered_tables_come_close_to_raising_the_likelihood_to_the_power(classes):
    model = naive(0, classes=classes)
    cohort, plain = from_network(model, 500, 0)
    expected = model.base_rate * (plain / model.base_rate) ** 0.4
    expected /= expected.sum(axis=1, keepdims=True)

    answers = tempered(counted(model), 0.4).probabilities(cohort.values)

    assert np.abs(answers - expected).mean() < 0.01 < np.abs(plain - expected).mean() / 5


def test_a_diagnosis_with_causes_keeps_its_base_rate_and_every_zero():
    network = CLINIC.with_tables({"fever": [[1, 0], [0.3, 0.7]]})

    model = tempered(counted(Model.of_network(network, "disease")), 0.3)

    ill = 0.6 * (0.05 + 0.4) / 2 + 0.4 * (0.5 + 0.9) / 2
    assert model.base_rate == pytest.approx([1 - ill, ill])
    assert model.network.posterior("disease", {"fever": "yes"})["yes"] == 1
    assert ill < model.network.posterior("disease", {"smoker": "yes"})["yes"] < 0.6


RELEASED = {
    ("Parkinson voice", "naive"): (0.486, 0.494),
    ("Parkinson voice", "tan"): (0.503, 0.507),
    ("Heart, five classes", "naive"): (0.980, 1.048),
    ("Heart, five classes", "tan"): (1.040, 1.076),
    ("Wisconsin", "search"): (0.110, 0.143),
    ("Hypothyroid", "naive"): (0.148, 0.200),
}
"""Release 0.1.0 tempered after the network. These are its log losses, whole and 40% unknown."""


def test_real_cohorts_lose_nothing_by_having_their_calibration_in_the_tables(reference_data):
    cohorts = dict(islice(real_cohorts(), 9))
    for (name, structure), released in RELEASED.items():
        cohort, losses = cohorts[name], np.zeros(2)
        for train, test in cohort.folds(4, 0):
            model = learn_model(cohort.take(train), NetworkPlan(structure=structure), 0)
            rows = cohort.take(np.tile(test, 3))
            hidden = np.random.default_rng(0).random((2, *rows.values.shape))[1] < 0.4
            for at, values in enumerate([rows.values, np.where(hidden, np.nan, rows.values)]):
                loss = log_loss(rows.labels, model.probabilities(values))
                losses[at] += loss * len(test) / len(cohort)
        assert losses == pytest.approx(released, rel=0.02), (name, structure)


def test_learned_graphs_are_calibrated_and_dictated_ones_are_not():
    frame = patients(400)
    frame = frame.assign(**{f"copy{n}": frame.cough for n in range(8)})
    assert isinstance(learn(frame), SubtypeModel)
    assert learn(frame, structure="naive").power < 1
    assert learn(frame, structure="naive", smoothing="none").power == 1
    naive = [["disease", name] for name in frame.columns.drop("disease")]
    assert learn(frame, structure="fixed", arcs=naive).power == 1
    assert learn(frame, structure="fixed", arcs=naive, calibrate=True).power < 1

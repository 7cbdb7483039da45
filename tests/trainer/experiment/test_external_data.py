import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from priora.baselines import Baseline
from priora.diagnosis import diagnose
from priora.errors import InvalidInput
from priora.model import Model
from priora.network import Network
from priora_trainer.experiment.external_data import evaluate, update
from tests.library.screening.cohorts import patients, study, uploaded
from tests.trainer.experiment.running import cautions_of, held_out_of, model_of, report_of, train

STUDY = study(id="id", baselines=["naive_bayes"], validation={"subgroups": ["fever"]})


@pytest.fixture(scope="module")
def version():
    return train(uploaded(patients().assign(id=np.arange(200))), STUDY)


def evaluated(version, table):
    baselines = {"naive_bayes": Baseline.from_bytes(version["baselines/naive_bayes"])}
    return report_of(evaluate(model_of(version), baselines, uploaded(table), STUDY))


def test_another_cohort_is_scored_by_the_answers_that_the_service_would_give(version):
    table = patients(seed=1)
    replies = diagnose(model_of(version), table.drop(columns="diagnosis").to_dict("records"))
    served = roc_auc_score(
        table["diagnosis"] == "ill", [r["probabilities"]["ill"] for r in replies]
    )
    report = evaluated(version, table.assign(patient=np.arange(200) // 2))
    assert report["scores"]["network"]["auc"]["value"] == pytest.approx(served, abs=1e-3)
    assert report["scores"]["naive_bayes"]["auc"]["value"] > 0.75
    assert (report["validation"]["kind"], report["validation"]["group"]) == ("external", "patient")


def test_what_the_codebook_cannot_read_is_counted_and_its_rows_are_named(version):
    table = patients(seed=1).rename(columns={"age": "Age"})
    table.loc[[0, 8], "fever"] = "maybe"
    table.loc[[3, 4], "diagnosis"] = ["dead", ""]
    report = evaluated(version, table)
    rows = report["rows"]
    assert (rows["used"], rows["unknown_class"], rows["unlabelled"]) == (198, 1, 1)
    messages = " ".join(caution["message"] for caution in report["cautions"])
    assert "2 values of 'fever', in rows 2, 10." in messages
    assert "1 value of 'diagnosis', in row 5." in messages
    assert "Did you mean 'Age'?" in cautions_of(report)["absent_columns"]


@pytest.mark.parametrize("rows", [1, 30])
def test_a_cohort_of_one_class_has_a_sensitivity_and_no_auc(version, rows):
    report = evaluated(version, patients(seed=1).query("diagnosis == 'ill'")[:rows])
    assert report["scores"]["network"]["auc"]["value"] is None
    assert report["scores"]["network"]["by_class"]["ill"]["sensitivity"]["value"] is not None


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (patients().drop(columns="diagnosis"), "no column 'diagnosis'"),
        (patients()[["diagnosis"]], "none of the model's findings"),
        (patients().assign(diagnosis="positive"), "No row has one of the classes"),
    ],
)
def test_an_unrelated_table_is_refused(version, table, words):
    with pytest.raises(InvalidInput, match=words):
        evaluated(version, table)


def test_an_imported_network_can_be_evaluated():
    network = Network(
        {"diagnosis": ["ill", "well"], "fever": ["yes", "no"]},
        {"fever": ["diagnosis"]},
        {"diagnosis": [0.4, 0.6], "fever": [[0.6, 0.4], [0.3, 0.7]]},
    )
    table, model = patients(), Model.of_network(network, "diagnosis")
    report = report_of(evaluate(model, {}, uploaded(table), study()))
    right = (table["fever"] == "yes") == (table["diagnosis"] == "ill")
    assert report["scores"]["network"]["accuracy"]["value"] == pytest.approx(right.mean())


@pytest.mark.parametrize("rows", [1, 600])
def test_an_update_learns_from_the_new_rows_and_is_validated_on_them(version, rows):
    table = patients(2000, seed=1).query("diagnosis == 'ill'")[:rows]
    files = update(model_of(version), uploaded(table), STUDY)
    assert model_of(files).base_rate[0] > model_of(version).base_rate[0]
    assert report_of(files)["validation"]["kind"] == "update"
    assert list(report_of(files)["scores"]) == ["network"]
    assert len(held_out_of(files)["labels"]) == rows


@pytest.mark.parametrize("column", ["fever", "diagnosis"])
def test_an_update_refuses_a_cell_that_it_cannot_read(version, column):
    table = patients(seed=1)
    table.loc[8, column] = "maybe"
    with pytest.raises(InvalidInput, match="Row 10: 'maybe'"):
        update(model_of(version), uploaded(table), STUDY)

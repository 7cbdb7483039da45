import numpy as np
import pandas as pd
import pytest

from examples import reproduce
from priora_trainer.experiment import Experiment
from tests.library.screening.cohorts import read
from tests.trainer.experiment.running import cautions_of, report_of, train


@pytest.fixture(scope="module")
def als():
    study = reproduce.example("als", baselines=[], validation={})
    return report_of(train(read(reproduce.ALS_TABLE), study))


def test_the_als_papers_network_has_far_more_rows_than_patients(als):
    assert "1,920 rows for 204 patients" in cautions_of(als)["sparse_table"]
    assert als["findings_given_class"]["prior"]["ALS"] == pytest.approx(0.340, abs=0.005)


def test_the_als_study_gives_the_papers_tables_1_and_5(als, reference_data):
    counts = pd.read_csv(reference_data / "als_paper/table1_counts.csv")
    queries = pd.read_csv(reference_data / "als_paper/table5_queries.csv")
    for name, states in als["findings_given_class"]["findings"].items():
        published = queries.loc[queries["variable"] == name, als["classes"]].to_numpy()
        assert pd.DataFrame(states.values()).to_numpy() == pytest.approx(published, abs=0.035)
        ours = list(als["cohort"]["findings"][name]["counts"].values())
        assert ours == counts.loc[counts["variable"] == name, "count"].tolist()


@pytest.mark.parametrize(
    ("name", "table", "findings"),
    [("parkinson", "parkinson_voice", 45), ("ms", "ms_conversion", 16)],
)
def test_an_example_fits_its_public_table(name, table, findings, reference_data):
    experiment = Experiment(read(reference_data / f"cohorts/{table}.csv"), reproduce.example(name))
    assert len(experiment.cohort.codebook.findings) == findings


def test_the_parkinson_papers_protocol_finds_signal_in_shuffled_diagnoses(reference_data):
    frame = read(reference_data / "cohorts/parkinson_voice.csv")
    frame["Status"] = np.repeat(np.random.default_rng(0).permutation(80) % 2, 3)
    study = reproduce.example("parkinson", baselines=["knn"], selection=reproduce.WRAPPER)
    assert reproduce.selected_on_all_rows(frame, study, seed=0) > 0.65

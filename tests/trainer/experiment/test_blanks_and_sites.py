"""Whole studies, in which empty cells are states or groups are hospitals."""

import numpy as np
import pytest

from priora.baselines import Baseline
from priora.baselines.catalogue import CLASSIFIERS
from priora.codebook import BLANK
from priora.diagnosis import diagnose
from priora.scores import binary_auc
from priora.screening import screen
from priora_trainer.baselines.candidate import Candidate
from priora_trainer.cohort import Cohort
from priora_trainer.learning.expert import expert_model
from priora_trainer.learning.updating import update_model
from priora_trainer.selection import select_findings
from tests.library.screening.cohorts import patients, study, uploaded
from tests.trainer.experiment.running import cautions_of, held_out_of, model_of, report_of, train

BLANKS = {"lactate": {"blank": "not measured"}}


@pytest.fixture(scope="module")
def table():
    """Lactate is measured in 80% of the ill and 20% of the well, and its value tells nothing.

    Of the 40% who are ill, that leaves 8 in 56 among the unmeasured and 32 in 44 among the others.
    """
    random, table = np.random.default_rng(1), patients(800)[["age", "diagnosis"]]
    measured = random.random(800) < np.where(table.diagnosis == "ill", 0.8, 0.2)
    return table.assign(lactate=np.where(measured, random.uniform(1, 5, 800).round(1), np.nan))


@pytest.fixture(scope="module")
def cohort(table):
    return Cohort.of(screen(uploaded(table), study(variables=BLANKS)))


@pytest.mark.parametrize("structure", ["auto", "naive", "tan", "search", "pc"])
def test_every_structure_takes_the_blank_as_evidence_and_an_absent_field_as_none(
    table, cohort, structure
):
    plan = study(variables=BLANKS, network={"structure": structure}, validation={"folds": 2})
    model = model_of(train(uploaded(table), plan))
    records = [{"lactate": "not measured"}, {"lactate": ">0"}, {"lactate": None}]

    replies = diagnose(model, records, include=["interval", "explanation", "next_test"])

    risks = [reply["probabilities"]["ill"] for reply in replies]
    assert risks == pytest.approx([8 / 56, 32 / 44, 0.4], abs=0.07)
    assert not replies[0]["warnings"]
    assert update_model(model, cohort, plan.network).codebook.findings[-1].seen == (1, 5)


def test_the_report_counts_blanks_apart_from_values_and_unknowns(table):
    validation = {"folds": 2, "subgroups": ["lactate"]}
    files = train(uploaded(table), study(variables=BLANKS, validation=validation))
    report = report_of(files)
    lactate = report["cohort"]["findings"]["lactate"]
    card = {each["topic"]: each["text"] for each in report["model_card"]}

    assert (lactate["counts"]["not measured"], lactate["unknown"]) == (
        table.lactate.isna().sum(),
        0,
    )
    assert lactate["quartiles"] == pytest.approx(table.lactate.quantile([0.25, 0.5, 0.75]).tolist())
    assert b'<th class="state">not measured</th>' in files["report.html"]
    assert "An empty cell of 'lactate'" in card["Missing data"]
    assert "relies_on_blanks" in cautions_of(report)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_every_baseline_sees_the_blank(cohort, classifier):
    fitted = Candidate(classifier, classifier).fit(cohort, seed=0)

    risks = Baseline.from_bytes(fitted.to_bytes()).probabilities(cohort.values)[:, 0]

    blank = cohort.values[:, -1] == BLANK
    assert risks[blank].mean() < 0.4 < risks[~blank].mean()
    assert binary_auc(~blank, risks) > 0.8


@pytest.mark.parametrize("method", ["information_gain", "cfs", "wrapper"])
def test_selection_sees_the_blank(cohort, method):
    selection = study(selection={"method": method, "count": 1}).network_selection

    assert select_findings(cohort, selection, seed=0) == ("lactate",)


def test_an_expert_can_give_probabilities_for_the_blank_state():
    given = [("ill", 0.2), ("well", 0.8)]
    network = {
        "arcs": [["diagnosis", "lactate"]],
        "probabilities": {
            "diagnosis": [{"then": {"ill": 0.4}}],
            "lactate": [{"when": {"diagnosis": k}, "then": {"not measured": p}} for k, p in given],
        },
    }
    variables = {
        "diagnosis": {"states": ["ill", "well"]},
        "lactate": BLANKS["lactate"] | {"cuts": [2]},
    }

    (reply,) = diagnose(
        expert_model(study(variables=variables, network=network)), [{"lactate": "not measured"}]
    )

    assert reply["probabilities"]["ill"] == pytest.approx(8 / 56)


def test_grouping_by_four_hospitals_changes_neither_the_auc_nor_the_spread_of_risks():
    table = patients(800).assign(hospital=np.random.default_rng(1).choice(list("ABCD"), 800))
    table["marker"] += table.hospital.map({"A": -0.3, "B": 0, "C": 0, "D": 0.3})

    grouped, plain = (
        train(uploaded(table), study(**keys))
        for keys in ({"group": "hospital"}, {"ignore": ["hospital"]})
    )

    areas = [report_of(each)["scores"]["network"]["auc"]["value"] for each in (grouped, plain)]
    spreads = [held_out_of(each)["probabilities"][:, 0].std() for each in (grouped, plain)]
    assert areas[0] == pytest.approx(areas[1], abs=0.02)
    assert spreads[0] == pytest.approx(spreads[1], rel=0.1)
    assert report_of(grouped)["cohort"]["patients"] == 800


@pytest.mark.parametrize("hospitals", [4, 24])
def test_a_cohort_of_hospitals_is_not_called_small(hospitals):
    table = patients(960).assign(hospital=np.arange(960) % hospitals)
    table = table.assign(**{f"x{k}": np.random.default_rng(k + 1).random(960) for k in range(9)})
    table.loc[(table.hospital < 3) & (table.index % 5 == 0), "diagnosis"] = "rare"

    found = screen(uploaded(table), study(group="hospital"))

    assert not {"small_class", "small_cohort"} & {caution.kind for caution in found.cautions}

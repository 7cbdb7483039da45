"""A blank state on its way from a cohort to answers, and back into a cohort."""

import io

import pandas as pd
import pytest

from tests.services.samples import QUICK, flu_cohort

VARIABLES = {"cough": {"blank": "no"}, "temperature": {"blank": "not taken"}}


@pytest.fixture
def model(api, name):
    table = flu_cohort().replace({"cough": {"no": None}})
    table.loc[::3, "temperature"] = None
    api.train(table, model=name, variables=VARIABLES, **QUICK)
    return name


def test_a_files_empty_cells_read_as_the_cohorts_did(api, priora, model, tmp_path):
    (tmp_path / "new.csv").write_text("bed,cough,temperature\n1,, \n2,?,NA\n")

    answers = pd.read_csv(io.StringIO(priora("predict", model, "new.csv").stdout))

    named = api.predict(model, {"cough": "no", "temperature": "not taken"})
    expected = [named["probabilities"]["flu"], named["base_rate"]["flu"]]
    assert answers.p_flu.tolist() == pytest.approx(expected)


def test_what_a_case_did_not_record_stays_unknown_in_retraining(api, model):
    for record in ({}, {"cough": "", "temperature": None}, {"temperature": "not taken"}):
        made = api.predict(model, record)
        api.post(f"/v1/predictions/{made['id']}/outcome", {"outcome": "flu"})

    dataset = api.post(f"/v1/models/{model}/cases", {"with_cohort": True})

    study = {"model": model, "target": "diagnosis", "variables": VARIABLES}
    columns = api.post(f"/v1/datasets/{dataset['id']}/profile", {"study": study})["columns"]
    unknown = {column["name"]: column["unknown"] * 243 for column in columns}
    assert (unknown["cough"], unknown["temperature"]) == pytest.approx((3, 2))

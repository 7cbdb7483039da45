import csv
import io
import json
import subprocess
import sys

import pytest

from priora import Network
from priora.study import load_study, read_study
from tests.services.samples import flu_cohort, screening_bif


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "priora", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "predict" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "sqlalchemy", "rich", "pydantic", "urllib3"}


def test_init_writes_a_study_that_trains_a_model_named_after_the_file(priora, tmp_path):
    cohort = flu_cohort().rename(columns={"age": "âge: years #1"})
    leaky = cohort.assign(antiviral=cohort.ward.where(cohort.diagnosis == "flu"))
    leaky.to_csv(tmp_path / "Grippe à Lyon.csv", index=False, sep=";", decimal=",")

    priora("init", "Grippe à Lyon.csv", "--target", "diagnosis")

    study = tmp_path / "Grippe-a-Lyon.yaml"
    assert "âge: years #1" in load_study(read_study(study)).variables
    assert "antiviral" in study.read_text()
    assert "--force" in priora("init", "Grippe à Lyon.csv", code=1).stderr
    trained = priora("train", "Grippe à Lyon.csv", "--study", study, "--promote").stdout
    for said in ("network", "random_forest", "Left out 'antiviral'", "Lyon@1 is in production"):
        assert said in trained
    assert "--model" in priora("train", "Grippe à Lyon.csv", "--target", "cough", code=2).stderr


def test_one_patient_gets_a_readable_answer_or_json(priora, flu):
    shown = priora("predict", flu, "cough=yes", "age=61").stdout
    answer = json.loads(priora("predict", flu, "cough=yes", "age=61", "--json").stdout)

    assert f"{answer['probabilities']['flu']:.1%}" in shown
    assert "Most telling next: temperature" in shown
    rare = priora("predict", flu, "--prevalence", "0.01", "--json").stdout
    assert json.loads(rare)["probabilities"]["flu"] == pytest.approx(0.01)


def test_a_table_keeps_its_rows_and_ids_and_holds_no_formula(priora, client, flu, tmp_path):
    (tmp_path / "ward.csv").write_text(
        "\ufeffmrn;=note;temperature;cough;prediction\r\n"
        "007;=1+1;39,5;Yes ;mine\r\n"
        "008;@home;;maybe;-3,5\r\n"
        "009;+cmd|x;36,6;NA;-2+3\r\n"
    )

    done = priora("predict", flu, "ward.csv", code=1)

    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["mrn"] for row in rows] == ["007", "008", "009"]
    assert [row["'=note"] for row in rows] == ["'=1+1", "'@home", "'+cmd|x"]
    assert [row["prediction"] for row in rows] == ["mine", "-3,5", "'-2+3"]
    assert [row["priora_prediction"] for row in rows] == ["flu", "", "cold"]
    assert "'maybe' is not a state of 'cough'" in rows[1]["error"]
    alone = client.predict(flu, {"temperature": 39.5, "cough": "yes"})
    assert (rows[0]["temperature"], float(rows[0]["p_flu"])) == (
        "39,5",
        alone["probabilities"]["flu"],
    )
    assert "answered 2 of 3 rows" in done.stderr
    priora("predict", flu, "ward.csv", "-o", "ward.csv", "--force", code=1)
    assert "007;" in (tmp_path / "ward.csv").read_text()


def test_a_table_longer_than_a_batch_is_streamed_in_order(priora, flu, tmp_path):
    flu_cohort(10_500, seed=3).to_csv(tmp_path / "long.csv", index_label="row")

    priora("predict", flu, "long.csv", "-o", "answers.csv")

    with (tmp_path / "answers.csv").open() as file:
        assert [int(row["row"]) for row in csv.DictReader(file)] == list(range(10_500))


def test_a_file_with_no_header_is_read_as_its_options_say(priora, flu, tmp_path):
    cohort = flu_cohort(80, seed=4)
    cohort.to_csv(tmp_path / "bare.csv", index=False, header=False, encoding="utf-16")
    options = ["--columns", ", ".join(cohort.columns), "--encoding", "utf-16"]

    assert "80 rows: external" in priora("evaluate", flu, "bare.csv", *options).stdout
    assert "answered 80 of 80" in priora("predict", flu, "bare.csv", *options).stderr


def test_a_network_is_imported_queried_promoted_rolled_back_and_exported(priora, name, tmp_path):
    for prevalence in (0.1, 0.3):
        (tmp_path / f"{name}.bif").write_text(screening_bif(prevalence))
        priora("import", f"{name}.bif", "--target", "disease", *["--promote"][: prevalence == 0.1])

    assert "never validated" in priora("promote", name, code=1).stdout
    priora("promote", f"{name}@2", "--override", "An expert's network.")
    assert "30.0%" in priora("query", name, "--target", "disease").stdout
    priora("rollback", name)
    asked = priora("query", name, "first=positive", "--json").stdout
    assert json.loads(asked)["posteriors"]["disease"]["yes"] == pytest.approx(1 / 3)
    priora("export", name, "out.xdsl")
    assert Network.load(tmp_path / "out.xdsl").posterior("disease")["yes"] == pytest.approx(0.1)
    versions = json.loads(priora("models", name, "--json").stdout)
    assert [each["aliases"] for each in versions] == [["production"], ["candidate"]]


def test_a_query_takes_a_prevalence_or_a_site(priora, api, name):
    api.import_network(name, screening_bif(), "disease")
    priora("site", name, "north", "yes=0.25")

    for option, expected in (("--prevalence=yes=0.5", 9 / 11), ("--site=north", 0.6)):
        asked = json.loads(priora("query", name, "first=positive", option, "--json").stdout)
        assert asked["posteriors"]["disease"]["yes"] == pytest.approx(expected)


def test_a_key_works_from_the_environment_until_it_is_revoked(priora, api, flu, name):
    key = priora("keys", "create", name, "--role", "predict").stdout.strip()
    elsewhere = {"url": api.url, "api_key": key, "home": "nowhere"}

    assert "temperature" in priora("fields", flu, **elsewhere).stdout
    assert "role" in priora("jobs", code=4, **elsewhere).stderr
    priora("keys", "revoke", name)
    priora("models", code=4, **elsewhere)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("models", "users-flu"),
        ("models users-flu", "production"),
        ("report users-flu", "base rate"),
        ("jobs --model users-flu", "succeeded"),
        ("datasets --limit 1000", "frame.parquet"),
        ("keys", "admin"),
        ("events --model users-flu", "version.published"),
        ("site users-flu north 0.02", "flu=0.02"),
        ("console", "/sign-in#"),
    ],
)
def test_a_listing_shows_what_there_is(priora, flu, command, shown):
    assert shown in priora(*command.split()).stdout


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("predict users-flu agee=61", 2, "Did you mean 'age'?"),
        ("predict users-flu cough=yes fever", 2, "NAME=VALUE"),
        ("predict users-flu absent.csv", 2, "absent.csv: No such file"),
        ("predict users-flux", 3, "Did you mean 'users-flu'?"),
        ("train absent.csv", 2, "--target"),
        ("jobs cancel 0123", 3, "no job"),
    ],
)
def test_a_users_slip_gets_its_cause_and_an_exit_code(priora, flu, command, code, said):
    assert said in priora(*command.split(), code=code).stderr


def test_with_nothing_running_the_remedy_is_named(priora):
    assert "priora up" in priora("models", code=5, home="nowhere").stderr


def test_a_schedule_of_zero_hours_is_refused(priora, screening):
    assert "every_hours" in priora("schedule", screening, "--every-hours", 0, code=2).stderr

"""However a version is asked, and wherever its network is opened, a patient has one answer."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import XDSLReader

from priora import demo
from priora.formats import FORMATS, loads
from tests.library.serialization.test_writing import PYAGRUM_FORMATS
from tests.services.adapters.charts import (
    GLUCOSE,
    STUDY,
    SYSTOLIC,
    bundle,
    observation,
    observed,
    patient,
    publish,
)
from tests.services.adapters.test_risk_assessment import assess, risk

VARIABLES = {
    "sex": {"fhir": {"patient": "gender"}},
    "glucose": {"unit": "mg/dL", "fhir": observed(GLUCOSE)},
    "systolic": {"unit": "mm[Hg]", "fhir": observed(SYSTOLIC)},
    "insulin": {"blank": "not measured"},
    "thirst": {"blank": "no"},
}
ARCS = [["sex", "diagnosis"], *(["diagnosis", name] for name in ("glucose", "insulin", "thirst"))]
NETWORKS = {name: {"structure": name} for name in ("auto", "naive", "tan", "search", "pc")}
NETWORKS["fixed"] = {"structure": "fixed", "arcs": [*ARCS, ["glucose", "systolic"]]}
BLANKS = {"insulin": "not measured", "thirst": "no"}

every_structure = pytest.mark.parametrize("structure", NETWORKS)
every_prevalence = pytest.mark.parametrize("site", [{}, {"prevalence": 0.02}])


def cohort(rows=1200):
    """Glucose and insulin repeat each other, and pressure tells opposite things in the sexes."""
    rng = np.random.default_rng(0)
    sugar, pressure, noise = rng.normal(size=(3, rows))
    male = rng.random(rows) < 0.5
    ill = rng.logistic(size=rows) < 1.5 * sugar + np.where(male, 1.5, -1.5) * pressure - 0.5
    return pd.DataFrame(
        {
            "sex": np.where(male, "Male", "Female"),
            "glucose": 110 + 20 * sugar,
            "systolic": 130 + 15 * pressure,
            "insulin": np.where(rng.random(rows) < 0.4 - 0.2 * ill, np.nan, 15 + 4 * sugar + noise),
            "thirst": np.where(sugar + 0.5 * rng.normal(size=rows) > 0.3, "yes", None),
            "diagnosis": np.where(ill, "diabetes", "healthy"),
        }
    ).round(1)


def train(api, table, **study):
    job = api.train(table, promote=False, **study | {"baselines": [], "validation": {"folds": 2}})
    return f"{study['model']}@{job['version']}"


@pytest.fixture(scope="module")
def versions(api):
    study = {"target": "diagnosis", "positive": "diabetes", "variables": VARIABLES}
    return {
        name: train(api, cohort(), model=f"one-{name}", network=plan | {"bootstrap": 0}, **study)
        for name, plan in NETWORKS.items()
    }


def ask(api, ref, question, expect=200, **asked):
    return api.post(f"/v1/models/{ref}/{question}", asked, expect=expect)


def export(api, ref, format):
    reply = api.send("GET", f"/v1/models/{ref}/export?format={format}")
    assert reply.status == 200
    return reply.data


def one_answer(api, ref, record, target="diagnosis", **site):
    """What `predict` says of each class, once `explore` and `query` have agreed."""
    predicted = api.predict(ref, record, **site)["probabilities"]
    explored = ask(api, ref, "explore", record=record, **site)["probabilities"]
    queried = ask(api, ref, "query", evidence=record, **site)["posteriors"][target]
    assert explored == pytest.approx(predicted, abs=1e-9)
    assert queried == pytest.approx(predicted, abs=1e-9)
    return predicted


def opened_elsewhere(api, ref, format, folder, target="diagnosis"):
    """A function from states to the target's posterior. The file may spell states otherwise, so
    they go by their places. pgmpy stands in where pyAgrum misreads the format."""
    path = folder / f"network{FORMATS[format].suffixes[0]}"
    path.write_bytes(export(api, ref, format))
    states = loads(path.read_bytes(), format).states
    nodes = {name: node for node, name in enumerate(states)}
    if format not in PYAGRUM_FORMATS:
        model = XDSLReader(str(path)).get_model()

        def in_pgmpy(record):
            evidence = {n: model.states[n][states[n].index(record[n])] for n in record}
            return VariableElimination(model).query([target], evidence, show_progress=False).values

        return in_pgmpy
    network = pyagrum.loadBN(str(path))

    def in_pyagrum(record):
        inference = pyagrum.LazyPropagation(network)
        inference.setEvidence({nodes[name]: states[name].index(record[name]) for name in record})
        return np.array(inference.posterior(nodes[target]).tolist())

    return in_pyagrum


@every_structure
@every_prevalence
def test_every_export_gives_the_diagnosis_that_is_served(api, versions, structure, site, tmp_path):
    ref, rng = versions[structure], np.random.default_rng(0)
    states = loads(export(api, ref, "bif"), "bif").states
    drawn = [{name: str(rng.choice(states[name])) for name in VARIABLES} for _ in range(6)]
    partial = [{name: row[name] for name in row if rng.random() < 0.5} for row in drawn]
    records = [{}, BLANKS, *drawn[:2], *partial]

    served = np.array([list(one_answer(api, ref, record, **site).values()) for record in records])

    for format in FORMATS:
        posterior = opened_elsewhere(api, ref, format, tmp_path)
        theirs = np.array([posterior(record) for record in records])
        if site:
            theirs *= np.array([0.02, 0.98]) / posterior({})
        assert theirs / theirs.sum(axis=1, keepdims=True) == pytest.approx(served, abs=1e-6), format


@every_structure
@every_prevalence
def test_fhir_agrees_on_any_value_and_on_a_bound(api, versions, structure, site):
    ref = versions[structure]
    options = "&as_of=2024-06-01" + "".join(f"&{key}={value}" for key, value in site.items())
    pressure = observation(141.37, code=SYSTOLIC, unit="mm[Hg]", id="o2")

    for sign, value in [("", 123.456), ("", 20), ("", 900), (">", 117.3), ("<=", 95.1)]:
        sugar = observation(value)
        if sign:
            sugar["valueQuantity"]["comparator"] = sign
        record = {"sex": "Male", "glucose": f"{sign}{value}", "systolic": 141.37}

        assessment = assess(api, ref, bundle(patient(gender="male"), sugar, pressure), options)

        served = one_answer(api, ref, record, **site)["diabetes"]
        assert risk(assessment) / 100 == pytest.approx(served, abs=1e-6)
        one_answer(api, ref, record | BLANKS, **site)


def test_a_dictated_network_keeps_its_figures(api, name):
    network = loads(export(api, publish(api, name), "bif"), "bif")

    for variable, stated in STUDY["network"]["probabilities"].items():
        rows = [row["then"] for row in stated] if isinstance(stated, list) else [stated]
        expected = [row[state] for row in rows for state in network.states[variable]]
        assert network.tables[variable].ravel() == pytest.approx(expected, abs=1e-12)
    assert one_answer(api, name, {"glucose": 130})["diabetes"] == pytest.approx(0.06 / 0.105)


def test_a_dictated_graph_keeps_the_cohorts_frequencies(api, name):
    table, plan = cohort(), NETWORKS["fixed"] | {"smoothing": "none"}
    ref = train(api, table, model=name, target="diagnosis", variables=VARIABLES, network=plan)

    ill = table[table.sex == "Male"].diagnosis == "diabetes"
    assert one_answer(api, ref, {"sex": "Male"})["diabetes"] == pytest.approx(ill.mean())


@pytest.fixture(scope="module")
def als(api):
    return train(api, files(demo) / "als_synthetic.csv", **demo.ALS | {"model": "one-als"})


def test_the_chance_of_als_is_the_mean_of_every_tests_results(api, als):
    reply = api.predict(als, {"umn": "Yes"}, prevalence=0.02, include=["next_test"])

    now = reply["probabilities"]["ALS"]
    assert reply["next_test"]
    for test in reply["next_test"]:
        weighted = (each["chance"] * each["probabilities"]["ALS"] for each in test["results"])
        assert sum(weighted) == pytest.approx(now, abs=1e-9)


def test_five_findings_of_the_demo_have_one_figure(api, als):
    record = {"age": 61, "sex": "Male", "parkin": 1.2, "umn": "No", "bulbar": "No"}
    assert sum(one_answer(api, als, record, "patient_type").values()) == pytest.approx(1)


def test_a_query_on_parkinsons_voices_is_no_surer_than_was_validated(api, name, reference_data):
    path = reference_data / "cohorts" / "parkinson_voice.csv"
    ref = train(api, path, model=name, target="Status", group="ID", ignore=["Recording"])
    table = pd.read_csv(path)[::3]
    records = table.drop(columns="Status").to_dict("records")
    answers = [one_answer(api, ref, record, "Status") for record in records]

    right = np.array([a[str(status)] for a, status in zip(answers, table.Status, strict=True)])
    assert np.mean(np.abs(right - 0.5) > 0.49) < 0.25
    assert not (right < 0.01).any()


@pytest.fixture
def default(versions):
    return versions["auto"]


@pytest.fixture
def knots(api, default):
    """Two neighbouring knots of glucose, as states, and the value a quarter of the way up."""
    low, high = list(ask(api, default, "query")["posteriors"]["glucose"])[6:8]
    return low, high, 0.75 * float(low) + 0.25 * float(high)


def test_a_value_between_two_knots_is_shared_between_them(api, default, knots):
    low, high, between = knots

    given = ask(api, default, "query", evidence={"glucose": between})["posteriors"]

    shares = {state: share for state, share in given["glucose"].items() if share}
    assert shares == pytest.approx({low: 0.75, high: 0.25})
    ends = [one_answer(api, default, {"glucose": knot})["diabetes"] for knot in (low, high)]
    assert given["diagnosis"]["diabetes"] == pytest.approx(0.75 * ends[0] + 0.25 * ends[1])


def test_a_list_of_knots_allows_each_and_no_value_allows_all(api, default, knots):
    def chance(value):
        return ask(api, default, "probability", evidence={"glucose": value})["probability"]

    assert chance(knots[:2]) == pytest.approx(chance(knots[0]) + chance(knots[1]))
    assert chance(None) == chance(">-5") == pytest.approx(1)
    assert ask(api, default, "query", 422, evidence={"glucose": []})["fields"] == ["glucose"]


def test_a_value_between_knots_is_known_and_needs_no_explaining_or_testing(api, default, knots):
    record = {"glucose": knots[2], "systolic": 141.37}

    explanation = ask(api, default, "most-probable", evidence=record)
    values = ask(api, default, "value-of-information", evidence=record)["values"]

    assert explanation["states"].keys() == {"diagnosis", "subtype", "sex", "insulin", "thirst"}
    joint = ask(api, default, "joint", evidence=record, targets=list(explanation["states"]))
    best = max(each["probability"] for each in joint["joint"])
    assert explanation["probability"] == pytest.approx(best)
    tests = api.predict(default, record, include=["next_test"])["next_test"]
    bits = {value["variable"]: value["bits"] for value in values}
    assert bits == pytest.approx({test["field"]: test["information"] for test in tests}, abs=1e-9)


def test_an_intervention_sets_the_nearest_knot(api, default, knots):
    low, _, between = knots

    after = ask(api, default, "query", do={"glucose": between})

    assert after["posteriors"]["glucose"][low] == 1
    assert after["posteriors"]["diagnosis"] == pytest.approx(after["base_rate"])
    assert ask(api, default, "query", 422, do={"glucose": f">{low}"})["fields"] == ["glucose"]
    both = {"do": {"glucose": low}, "evidence": {"glucose": between}}
    assert ask(api, default, "query", 422, **both)["fields"] == ["glucose"]


def test_sampled_patients_resemble_the_cohort_and_can_be_diagnosed(api, default):
    records = ask(api, default, "sample", rows=2000)["records"]

    table, sampled = cohort(), pd.DataFrame(records).astype({"glucose": float})
    assert set(sampled) == set(table)
    means = [frame.groupby("diagnosis").glucose.mean().tolist() for frame in (sampled, table)]
    assert means[0] == pytest.approx(means[1], abs=2)
    assert api.predict(default, records[0])["missing"] == []

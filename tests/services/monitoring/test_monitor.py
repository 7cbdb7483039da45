import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tests.services.api import eventually
from tests.services.monitoring.patients import feverish_cohort, send
from tests.services.samples import QUICK, SLOW, flu_cohort, screening_bif


def predict(api, model, records, **more):
    return api.post(f"/v1/models/{model}/predict", {"records": records, **more})["results"]


def monitor(api, ref):
    figures = api.get(f"/v1/models/{ref}/monitor")
    return figures | {"fields": {field["field"]: field for field in figures["fields"]}}


def drifted(figures, kind="drift"):
    return {name for name, f in figures["fields"].items() if f[kind] and f[kind]["drifted"]}


def test_a_trained_model_is_watched_against_its_cohort_and_its_outcomes(api, name):
    cohort, live = flu_cohort(), flu_cohort(300, seed=1)
    api.train(cohort, model=name, **QUICK)

    results = send(api, name, live, live.diagnosis[:60])

    figures = monitor(api, name)
    assert figures["reference"] == {"kind": "cohort", "patients": len(cohort.drop_duplicates())}
    assert sum(period["predictions"] for period in figures["traffic"]["periods"]) == 300
    assert drifted(figures) == drifted(figures, "unknown_drift") == set()
    cough = {state["state"]: state for state in figures["fields"]["cough"]["states"]}
    assert cough["yes"]["live"] == pytest.approx(np.mean(live.cough == "yes"))
    assert cough["yes"]["reference"] == pytest.approx(np.mean(cohort.cough == "yes"))
    risks = np.array([result["probabilities"]["flu"] for result in results])
    [flu] = [share for share in figures["classes"]["shares"] if share["class"] == "flu"]
    assert [flu["predicted"], flu["expected"], flu["reference"]] == pytest.approx(
        [np.mean(risks > 0.5), risks.mean(), np.mean(cohort.diagnosis == "flu")]
    )
    outcomes, had_flu = figures["outcomes"], live.diagnosis[:60] == "flu"
    assert outcomes["live"]["auc"]["value"] == pytest.approx(roc_auc_score(had_flu, risks[:60]))
    assert outcomes["live"]["log_loss"]["value"] == pytest.approx(log_loss(had_flu, risks[:60]))
    assert outcomes["validated"]["auc"]["value"] > 0.9
    assert [fit["class"] for fit in outcomes["calibration"]] == ["flu"]

    send(api, name, feverish_cohort(1000, seed=2).drop(columns="age"))

    figures = monitor(api, name)
    assert drifted(figures) == {"temperature"}
    assert drifted(figures, "unknown_drift") == {"age"}
    assert figures["fields"]["age"]["unknown"] == {"live": 1, "reference": 0}


def test_an_imported_network_is_watched_against_its_marginals(api, screening):
    predict(api, screening, [{"first": "positive"}] * 90 + [{"first": "negative"}] * 10)

    figures = monitor(api, screening)

    assert figures["reference"]["kind"] == "network"
    assert drifted(figures) == {"first"}
    # The network expects 0.1 * 0.9 + 0.9 * 0.2 of the tests to be positive.
    assert figures["fields"]["first"]["drift"]["distance"] == pytest.approx(0.9 - 0.27)
    assert figures["fields"]["rash"]["unknown"] == {"live": 1, "reference": None}


def test_a_few_patients_values_are_not_shown(api, screening):
    predict(api, screening, [{"first": "positive"}] * 18 + [{"rash": "severe"}])
    assert monitor(api, screening)["fields"] == {}

    predict(api, screening, [{"first": "positive"}] * 2)

    fields = monitor(api, screening)["fields"]
    assert [state["live"] for state in fields["first"]["states"]] == [1, 0]
    assert [state["live"] for state in fields["rash"]["states"]] == [None] * 3


def test_a_patient_who_is_asked_about_many_times_counts_once(api, screening):
    predict(api, screening, [{"rash": "severe"}] * 200, subject="P1")
    api.post(f"/v1/models/{screening}/outcomes", {"subject": "P1", "outcome": "yes"})

    figures = monitor(api, screening)

    assert (figures["window"]["patients"], figures["outcomes"]["cases"]) == (1, 1)
    assert figures["outcomes"]["live"] is None


def test_too_few_cases_of_a_class_give_a_log_loss_and_no_auc(api, screening):
    truths = ["yes"] * 2 + ["no"] * 18
    for result, outcome in zip(predict(api, screening, [{}] * 20), truths, strict=True):
        api.post(f"/v1/predictions/{result['id']}/outcome", {"outcome": outcome})

    outcomes = monitor(api, screening)["outcomes"]

    assert outcomes["live"]["auc"] is None
    assert outcomes["live"]["log_loss"]["value"] == pytest.approx(
        -0.1 * np.log(0.1) - 0.9 * np.log(0.9)
    )
    assert outcomes["calibration"] == []


def test_the_shadow_is_compared_with_production_on_the_same_patients(api, screening):
    stricter = screening_bif(0.5).replace("none, mild", "none, slight").replace("(mild", "(slight")
    shadow = api.import_network(screening, stricter, "disease", promote=False)
    api.put(f"/v1/models/{screening}/aliases/shadow", {"version": shadow})
    records = [{"first": "positive"}] * 10 + [{"first": "negative"}] * 30 + [{"rash": "mild"}] * 5

    for result, outcome in zip(
        predict(api, screening, records), ["yes"] * 10 + ["no"] * 35, strict=True
    ):
        api.post(f"/v1/predictions/{result['id']}/outcome", {"outcome": outcome})

    eventually(lambda: monitor(api, screening)["shadow"]["patients"])
    compared = monitor(api, screening)["shadow"]
    assert [compared[key] for key in ("version", "patients", "refused", "cases")] == [2, 40, 5, 40]
    # By Bayes' rule, a positive test gives 1/3 and 9/11, and a negative one 1/73 and 1/9.
    assert compared["agreement"] == 0.75
    served = -(np.log(1 / 3) + 3 * np.log(72 / 73)) / 4
    shadowed = -(np.log(9 / 11) + 3 * np.log(8 / 9)) / 4
    losses = {side: scores["log_loss"]["value"] for side, scores in compared["scores"].items()}
    assert losses == pytest.approx(
        {"served": served, "shadow": shadowed, "difference": shadowed - served}
    )
    own = monitor(api, f"{screening}@shadow")
    assert own["outcomes"]["live"]["log_loss"]["value"] == pytest.approx(shadowed)


def test_the_window_leaves_out_older_records_and_refuses_nonsense(api, screening):
    predict(api, screening, [{}] * 20)

    assert api.get(f"/v1/models/{screening}/monitor?days=1e-9")["window"]["patients"] == 0
    for days in ("0", "367", "nan", "soon"):
        api.get(f"/v1/models/{screening}/monitor?days={days}", expect=422)


def gauge(api, metric, **labels):
    """A series' value, or None if there is no such series."""
    found = (s for s in api.metrics() if s.name == metric and labels.items() <= s.labels.items())
    return next((sample.value for sample in found), None)


def test_the_gauges_follow_a_promotion_and_the_queue(api, screening):
    eventually(lambda: gauge(api, "priora_model_version", model=screening, alias="production") == 1)
    api.import_network(screening, screening_bif(0.2), "disease")
    job = api.submit(flu_cohort(), model=screening, **SLOW)

    eventually(lambda: gauge(api, "priora_jobs", state="running"))

    assert gauge(api, "priora_oldest_job_age_seconds", state="running") > 0
    api.post(f"/v1/jobs/{job['id']}/cancel")
    eventually(lambda: gauge(api, "priora_model_version", model=screening, alias="production") == 2)
    eventually(lambda: gauge(api, "priora_jobs", state="running") == 0)


def test_a_damaged_model_is_reported_and_the_others_are_still_watched(platform, api, screening):
    before = set(platform.home.glob("blobs/versions/*/codebook.json"))
    api.import_network(f"{screening}-damaged", screening_bif(), "disease")
    [codebook] = set(platform.home.glob("blobs/versions/*/codebook.json")) - before
    whole = codebook.read_bytes()
    codebook.write_bytes(whole[:-1])

    try:
        eventually(lambda: gauge(api, "priora_monitor_up", model=f"{screening}-damaged") == 0)
        assert eventually(lambda: gauge(api, "priora_monitor_up", model=screening)) == 1
    finally:
        codebook.write_bytes(whole)


def test_a_model_of_a_thousand_fields_has_few_series(api, name):
    tests = [f"test{number}" for number in range(1000)]
    variables = "".join(
        f"variable {v} {{ type discrete [2] {{ yes, no }}; }}\n" for v in ("disease", *tests)
    )
    tables = "".join(
        f"probability ({test} | disease) {{ (yes) 0.51, 0.49; (no) 0.5, 0.5; }}\n" for test in tests
    )
    prior = "probability (disease) { table 0.5, 0.5; }"
    api.import_network(name, f"network wide {{}}\n{variables}{tables}{prior}", "disease")
    answers = np.random.default_rng(0).choice(["yes", "no"], (100, 1000)).tolist()
    predict(api, name, [dict(zip(tests, row, strict=True)) | {"test7": "no"} for row in answers])

    def gauges():
        own = [s for s in api.metrics() if s.labels.get("model") == name and "http" not in s.name]
        return own if any(s.name == "priora_drifted_fields" for s in own) else None

    samples = eventually(gauges)
    assert len(samples) < 70
    lows = [s for s in samples if s.name == "priora_field_drift" and s.labels["bound"] == "low"]
    assert [s.labels["field"] for s in lows if s.value > 0.05] == ["test7"]

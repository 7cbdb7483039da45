import pandas as pd
import pytest

from tests.services.api import eventually
from tests.services.samples import QUICK, SLOW, flu_cohort


def test_a_version_carries_its_report_and_what_was_behind_it(api, flu):
    version, report = api.get(f"/v1/models/{flu}"), api.get(f"/v1/models/{flu}/report")

    auc = report["scores"]["network"]["auc"]
    assert 0.9 < auc["value"] < 1  # the generating model's own is about 0.98
    assert auc["low"] < auc["value"] < auc["high"]
    assert version["scores"]["auc"] == auc
    assert [column["column"] for column in report["excluded"]] == ["id"]
    provenance = version["provenance"]
    assert provenance["sha256"] == api.get(f"/v1/datasets/{provenance['dataset']}")["sha256"]
    assert (provenance["study"]["target"], provenance["seed"]) == ("diagnosis", 0)
    assert "numpy" in provenance["libraries"]
    assert b"<svg" in api.send("GET", f"/v1/models/{flu}/report?format=html").data


def test_concurrent_jobs_get_distinct_versions_with_the_same_result(api, name):
    jobs = [api.submit(flu_cohort(), promote=False, model=name, **QUICK) for _ in range(3)]

    assert sorted(api.succeeded(job)["version"] for job in jobs) == [1, 2, 3]
    exports = {api.send("GET", f"/v1/models/{name}@{n}/export").data for n in (1, 2, 3)}
    assert len(exports) == 1


def test_a_repeated_upload_and_job_happen_once(api, name):
    table, once = flu_cohort().to_csv(index=False), {"Idempotency-Key": name}
    uploads = [api.post("/v1/datasets?filename=a.csv", body=table, headers=once) for _ in "ab"]
    job = {"dataset": uploads[0]["id"], "study": {"model": name, **QUICK}}
    jobs = [api.post("/v1/jobs", job, headers={"Idempotency-Key": f"{name}!"}) for _ in "ab"]

    assert (uploads[0], jobs[0]["id"]) == (uploads[1], jobs[1]["id"])
    assert api.succeeded(jobs[0])["progress"] == 1
    assert len(api.get(f"/v1/jobs?model={name}")["items"]) == 1


def test_a_failed_job_says_why_in_the_users_terms(api, name):
    job = api.ended(api.submit(flu_cohort(), model=name, target="diagnosys"))

    assert (job["state"], job["version"]) == ("failed", None)
    assert "Did you mean 'diagnosis'?" in job["error"]


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ({"basslines": []}, "Did you mean 'baselines'?"),
        ({"tuning": {"trials": 1000}, "validation": {"folds": 10, "repeats": 10}}, "limit is"),
    ],
)
def test_a_bad_study_is_refused_when_it_is_submitted(api, study, said):
    job = {"dataset": api.upload("a,b\nx,1\n"), "study": {"model": "m", "target": "a", **study}}

    assert said in api.post("/v1/jobs", job, expect=422)["detail"]


def test_a_cell_in_a_jobs_error_is_kept_from_monitors_and_goes_with_its_dataset(api, name):
    cohort = flu_cohort().astype(str)
    cohort.loc[5, "age"] = "Quixote"
    job = api.ended(api.submit(cohort, model=name, **QUICK))
    assert "Quixote" in job["error"]

    assert "Quixote" not in str(api.with_new_key(name, "monitor").get("/v1/jobs"))
    api.call("DELETE", f"/v1/datasets/{job['request']['dataset']}")
    assert "Quixote" not in str(api.get("/v1/jobs"))


def test_an_invented_id_is_not_found(api):
    api.get("/v1/jobs/0123", expect=404)
    api.post("/v1/jobs", {"dataset": "0123", "study": {"model": "m", "target": "a"}}, expect=404)


def test_a_cancelled_job_publishes_nothing_and_frees_its_workers(api, name):
    job = api.submit(flu_cohort(2000), model=name, **SLOW)
    eventually(lambda: api.get(f"/v1/jobs/{job['id']}")["state"] == "running")

    assert api.post(f"/v1/jobs/{job['id']}/cancel")["state"] == "cancelled"
    after = api.train(flu_cohort(), model=name, **QUICK)
    assert after["version"] == 1
    api.post(f"/v1/jobs/{after['id']}/cancel", expect=409)


def test_a_version_is_evaluated_on_another_dataset(api, flu):
    other = flu_cohort(seed=1)
    swapped = other.assign(diagnosis=other.diagnosis.map({"flu": "cold", "cold": "flu"}))

    def auc(table):
        job = api.succeeded(api.post(f"/v1/models/{flu}/evaluate", {"dataset": api.upload(table)}))
        return api.get(f"/v1/jobs/{job['id']}/report")["scores"]["network"]["auc"]["value"]

    assert auc(other) > 0.9
    assert auc(swapped) == pytest.approx(1 - auc(other))
    assert len(api.get(f"/v1/models/{flu}/versions")["items"]) == 1


def test_an_update_equals_counting_the_old_rows_and_the_new(api, name):
    old, new = (flu_cohort(seed=seed)[["cough", "sex", "diagnosis"]] for seed in (1, 2))
    api.train(old, model=name, network={"structure": "naive", "smoothing": "none"}, **QUICK)

    job = api.post(f"/v1/models/{name}/update", {"dataset": api.upload(new), "promote": True})
    assert api.succeeded(job)["promotion"]["promoted"]

    asked = {"targets": ["cough"], "evidence": {"diagnosis": "flu"}}
    served = api.post(f"/v1/models/{name}/query", asked)["posteriors"]["cough"]["yes"]
    both = pd.concat([old, new])
    assert served == pytest.approx((both[both.diagnosis == "flu"].cough == "yes").mean())


def test_an_update_refuses_patients_that_the_version_has_learned_from(api, name):
    old, new = flu_cohort(), flu_cohort(seed=2)
    api.train(old, model=name, **QUICK)

    def update(ref, table):
        return api.ended(api.post(f"/v1/models/{ref}/update", {"dataset": api.upload(table)}))

    for table in old, pd.concat([new, old]), old[::3]:
        assert "new rows alone" in update(name, table)["error"]
    assert update(name, new)["version"] == 2
    for table in old, new:
        assert update(f"{name}@2", table)["state"] == "failed"


def test_experts_alone_make_a_servable_model(api, name):
    study = {
        "model": name,
        "target": "ill",
        "variables": {"ill": {"states": ["no", "yes"]}, "sign": {"states": ["no", "yes"]}},
        "network": {
            "arcs": [["ill", "sign"]],
            "probabilities": {
                "ill": {"yes": 0.1},
                "sign": [{"when": {"ill": "yes"}, "then": {"yes": 0.9}}, {"then": {"yes": 0.2}}],
            },
        },
    }

    api.succeeded(api.post("/v1/jobs", {"study": study}))

    answer = api.predict(f"{name}@1", {"sign": "yes"})
    assert answer["probabilities"]["yes"] == pytest.approx(0.09 / 0.27)


def test_the_ms_cohort_trains_without_its_leaks_and_serves(api, name, reference_data):
    api.train(
        reference_data / "cohorts/ms_conversion.csv", model=name, target="group", baselines=[]
    )

    report = api.get(f"/v1/models/{name}/report")
    excluded = {column["column"] for column in report["excluded"]}
    assert excluded == {"Unnamed: 0", "Initial_EDSS", "Final_EDSS"}
    assert report["scores"]["network"]["auc"]["value"] == pytest.approx(0.9, abs=0.04)
    answer = api.predict(name, {"Periventricular_MRI": 1, "Oligoclonal_Bands": 1, "Final_EDSS": 2})
    assert answer["prediction"] == "1"


def test_the_parkinson_cohort_trains_by_person_and_serves(api, name, reference_data):
    file = reference_data / "cohorts/parkinson_voice.csv"
    api.train(file, model=name, target="Status", baselines=[])

    assert api.get(f"/v1/models/{name}/report")["validation"]["group"] == "ID"
    rows = pd.read_csv(file)
    results = api.post(f"/v1/models/{name}/predict", {"records": rows.to_dict("records")})[
        "results"
    ]
    assert (rows.Status == [int(result["prediction"]) for result in results]).mean() > 0.75

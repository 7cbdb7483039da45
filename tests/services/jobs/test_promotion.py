import numpy as np
import pandas as pd

from tests.services.api import eventually
from tests.services.samples import QUICK, flu_cohort, screening_bif

FIVE_FOLDS = QUICK | {"validation": {"folds": 5}}
"""In two folds, a cohort of twice the length would be judged by fits on no more rows."""


def refusing(job):
    return [gate["gate"] for gate in job["promotion"]["gates"] if not gate["passed"]]


def live(api, name):
    return api.get(f"/v1/models/{name}")["version"]


def test_a_model_no_better_than_the_base_rate_is_published_and_not_promoted(api, name):
    cohort = flu_cohort()
    noise = cohort.assign(diagnosis=np.random.default_rng(0).permutation(cohort.diagnosis))

    job = api.train(noise, model=name, **QUICK)

    assert (job["version"], refusing(job)) == (1, ["base_rate"])
    entropy = -sum(p * np.log(p) for p in noise.diagnosis.value_counts(normalize=True))
    assert np.isclose(job["promotion"]["gates"][0]["figures"]["base_rate"], entropy)
    api.predict(name, {}, expect=404)


def test_a_worse_version_is_refused_with_figures_until_an_admin_overrides(api, name):
    api.train(flu_cohort(), model=name, **QUICK)
    team = api.with_new_key(name, "train")
    job = team.train(flu_cohort(seed=1), model=name, ignore=["temperature"], **QUICK)

    assert (refusing(job), live(api, name)) == (["no_worse"], 1)
    figures = job["promotion"]["gates"][1]["figures"]
    assert figures["rows"] > 220  # but for a few that happen to equal an old one
    assert figures["log_loss"] > figures["live"] + 0.1
    again = team.ended(team.post(f"/v1/models/{name}@2/promote"))
    assert again["state"] == "failed"
    assert f"{figures['log_loss']:.3f}" in again["error"]

    reason = {"override": "The thermometers are being replaced."}
    team.post(f"/v1/models/{name}@2/promote", reason, expect=403)
    team.put(f"/v1/models/{name}/aliases/production", {"version": 2}, expect=403)
    api.succeeded(api.post(f"/v1/models/{name}@2/promote", reason))
    assert live(api, name) == 2
    events = api.get(f"/v1/events?model={name}&action=alias.")["items"]
    assert events[0]["detail"]["override"] == reason["override"]
    assert [event["action"] for event in events].count("alias.refused") == 2


def test_the_same_cohort_and_a_longer_one_both_pass(api, name):
    cohort = flu_cohort()
    longer = pd.concat([cohort, flu_cohort(seed=1)])

    jobs = [api.train(table, model=name, **FIVE_FOLDS) for table in (cohort, cohort, longer)]

    assert [refusing(job) for job in jobs] == [[], [], []]
    assert 220 < jobs[2]["promotion"]["gates"][1]["figures"]["rows"] <= 240  # the new rows alone
    assert live(api, name) == 3


def test_a_cohort_with_swapped_labels_is_refused_although_it_agrees_with_itself(api, name):
    api.train(flu_cohort(), model=name, **QUICK)
    swapped = flu_cohort(seed=1).replace({"diagnosis": {"flu": "cold", "cold": "flu"}})

    assert refusing(api.train(swapped, model=name, **QUICK)) == ["no_worse"]


def test_a_version_that_would_refuse_todays_records_is_not_promoted(api, name):
    api.train(flu_cohort(), model=name, **QUICK)
    api.predict(name, {"sex": "Male", "cough": "yes"})
    api.predict(name, {}, prevalence=0.1)

    job = api.train(
        flu_cohort().rename(columns={"sex": "gender"}), model=name, **QUICK | {"positive": None}
    )

    assert refusing(job) == ["accepts_traffic"]
    assert "because of prevalence, sex" in job["promotion"]["gates"][2]["detail"]


def test_the_shadow_scores_live_traffic_without_touching_replies(api, screening):
    api.import_network(screening, screening_bif(prevalence=0.7), "disease", promote=False)
    api.put(f"/v1/models/{screening}/aliases/shadow", {"version": 2})

    answer = api.predict(screening, {})

    assert (answer["version"], answer["prediction"]) == (1, "no")
    shadow = eventually(lambda: api.get(f"/v1/predictions/{answer['id']}")["shadow"])
    assert (shadow["version"], shadow["prediction"]) == (2, "yes")


def post_cases(api, name, cases):
    records = cases.drop(columns="diagnosis").to_dict("records")
    results = api.post(f"/v1/models/{name}/predict", {"records": records})["results"]
    for result, outcome in zip(results, cases.diagnosis, strict=True):
        api.post(f"/v1/predictions/{result['id']}/outcome", {"outcome": outcome})


def rows_behind(api, ref):
    dataset = api.get(f"/v1/models/{ref}")["provenance"]["dataset"]
    return api.get(f"/v1/datasets/{dataset}")["rows"]


def test_retraining_adds_each_case_once_and_keeps_a_leak_out(api, name):
    cohort = flu_cohort()
    leaky = cohort.assign(antiviral=cohort.age.where(cohort.diagnosis == "flu"))
    api.train(leaky, model=name, **QUICK)
    post_cases(api, name, flu_cohort(40, seed=1))

    for number in (2, 3):
        job = api.succeeded(api.post(f"/v1/models/{name}@candidate/retrain"))
        assert (job["version"], rows_behind(api, f"{name}@{number}")) == (number, 280)
    assert "x-unused" in api.get(f"/v1/models/{name}@3/schema")["properties"]["antiviral"]


def test_a_schedule_retrains_once_for_each_new_extract(api, name):
    api.train(flu_cohort(), model=name, **FIVE_FOLDS)
    terms = {"every_hours": 0.0001, "filename": f"{name}.csv", "promote": True}
    api.put(f"/v1/models/{name}/schedule", terms)

    api.upload(pd.concat([flu_cohort(), flu_cohort(seed=1)]), f"{name}.csv")

    (job,) = eventually(lambda: api.get(f"/v1/jobs?model={name}&kind=retrain")["items"])
    api.succeeded(job)
    assert rows_behind(api, name) == 480
    for _ in range(2):
        due = api.get(f"/v1/models/{name}/schedule")["next_at"]
        eventually(lambda: api.get(f"/v1/models/{name}/schedule")["next_at"] != due)  # noqa: B023
    api.call("DELETE", f"/v1/models/{name}/schedule")
    assert len(api.get(f"/v1/jobs?model={name}&kind=retrain")["items"]) == 1

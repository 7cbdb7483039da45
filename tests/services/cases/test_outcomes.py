def ids(page):
    return [prediction["id"] for prediction in page["items"]]


def test_an_outcome_is_read_as_a_class_and_can_be_corrected(api, screening):
    path = f"/v1/predictions/{api.predict(screening, {})['id']}/outcome"

    assert api.post(path, {"outcome": "YES"}, expect=200)["outcome"] == "yes"
    assert api.post(path, {"outcome": "no"})["outcome"] == "no"
    assert "'yes', 'no'" in api.post(path, {"outcome": "maybe"}, expect=422)["detail"]
    api.post("/v1/predictions/0123/outcome", {"outcome": "no"}, expect=404)


def test_a_late_retry_undoes_neither_a_correction_nor_a_later_prediction(api, screening, name):
    path, once = (
        f"/v1/predictions/{api.predict(screening, {})['id']}/outcome",
        {"Idempotency-Key": name},
    )
    api.post(path, {"outcome": "yes"}, headers=once)
    api.post(path, {"outcome": "no"})
    assert api.post(path, {"outcome": "yes"}, headers=once)["outcome"] == "no"

    for erased in (1, 0):
        api.predict(screening, {}, subject=name)
        reply = api.post(
            "/v1/subjects/erase", {"subject": name}, headers={"Idempotency-Key": f"{name}!"}
        )
        assert reply == {"predictions": erased}


def test_a_dataset_of_cases_holds_none_of_their_identifiers(api, flu):
    made = api.predict(flu, {"id": "MRN-4711", "cough": "yes"})
    api.post(f"/v1/predictions/{made['id']}/outcome", {"outcome": "flu"})

    dataset = api.post(f"/v1/models/{flu}/cases", {"with_cohort": True})

    study = {
        "model": "m",
        "target": "diagnosis",
        "keep": ["id"],
        "variables": {"id": {"kind": "category"}},
    }
    profile = str(api.post(f"/v1/datasets/{dataset['id']}/profile", {"study": study}))
    assert (dataset["rows"], "case-" in profile, "MRN" in profile) == (241, True, False)


def test_labelled_predictions_become_a_dataset_with_one_row_for_each_case(api, screening):
    api.post(f"/v1/models/{screening}/cases", expect=409)
    subjects = [f"{screening} {n}" for n in (1, 1, 1, 2, 3)]
    api.post(f"/v1/models/{screening}/predict", {"records": [{}] * 5, "subjects": subjects})
    nameless = api.predict(screening, {"first": "positive"})

    posted = api.post(
        f"/v1/models/{screening}/outcomes", {"subject": subjects[0], "outcome": "yes"}
    )
    api.post(f"/v1/models/{screening}/outcomes", {"subject": subjects[3], "outcome": "no"})
    api.post(f"/v1/predictions/{nameless['id']}/outcome", {"outcome": "no"})

    assert posted == {"predictions": 3}
    dataset = api.post(f"/v1/models/{screening}/cases", expect=201)
    assert (dataset["rows"], dataset["columns"]) == (
        3,
        ["first", "second", "rash", "itch", "disease"],
    )


def test_two_sites_with_the_same_subject_never_touch_each_others_records(api, screening, name):
    north, south = (api.with_new_key(f"{name}{s}", "predict", site=f"{name}{s}") for s in "ns")
    successor = api.with_new_key(f"{name}n2", "predict", site=f"{name}n")
    subject = {"subject": name}
    ours, theirs = (site.predict(screening, {}, **subject)["id"] for site in (north, south))

    assert ids(successor.post("/v1/predictions/search", subject)) == [ours]
    north.get(f"/v1/predictions/{theirs}", expect=404)
    north.post(f"/v1/predictions/{theirs}/outcome", {"outcome": "yes"}, expect=404)
    north.post(f"/v1/models/{screening}/outcomes", subject | {"outcome": "yes"})
    assert south.get(f"/v1/predictions/{theirs}")["outcome"] is None
    assert api.post("/v1/subjects/erase", subject, expect=422)["fields"] == ["owner"]
    north.post("/v1/subjects/erase", subject | {"owner": f"site:{name}s"}, expect=403)

    assert north.post("/v1/subjects/erase", subject) == {"predictions": 1}
    assert ids(api.post("/v1/predictions/search", subject)) == [theirs]


def test_a_monitor_sees_answers_without_the_patient(api, flu, name):
    made = api.predict(flu, {"temperature": 39.17}, subject="Ada", include=["explanation"])

    seen = api.with_new_key(name, "monitor").get(f"/v1/predictions/{made['id']}")

    assert seen["probabilities"] == made["probabilities"]
    assert not {"record", "subject", "explanation", "warnings", "missing"} & set(seen)


def test_predictions_list_the_newest_first_in_pages_and_by_time(api, screening):
    made = [api.predict(screening, {})["id"] for _ in range(5)][::-1]
    listing = f"/v1/predictions?model={screening}"

    first = api.get(f"{listing}&limit=3")
    assert ids(first) + ids(api.get(f"{listing}&after={first['next']}")) == made
    assert ids(api.get(f"{listing}&since=2999-01-01T00:00:00Z")) == []
    assert ids(api.get(f"{listing}&until=2999-01-01T00:00:00Z&labelled=false")) == made

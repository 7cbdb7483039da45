from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from tests.services.samples import screening_bif


def test_two_positive_tests_give_the_hand_calculation(api, screening):
    answer = api.predict(screening, {"first": "positive", "second": "positive", "rash": None})

    expected = 0.1 * 0.9**2 / (0.1 * 0.9**2 + 0.9 * 0.2**2)
    assert answer["probabilities"] == pytest.approx({"yes": expected, "no": 1 - expected}, abs=1e-9)
    assert (answer["model"], answer["version"], answer["prediction"]) == (screening, 1, "yes")
    assert answer["missing"] == ["rash", "itch"]
    assert answer["base_rate"] == pytest.approx({"yes": 0.1, "no": 0.9})


def test_the_prediction_is_stored_as_sent_and_as_answered(api, screening, name):
    ward = api.with_new_key(name, "predict")
    answer = ward.predict(screening, {"first": " Positive "}, subject="patient 7")

    stored = ward.get(f"/v1/predictions/{answer['id']}")
    assert answer.items() <= stored.items()
    assert stored["record"] == {"first": " Positive "}
    assert (stored["caller"], stored["subject"]) == (name, "patient 7")


def test_exploring_gives_the_same_answer_and_stores_nothing(api, screening):
    explored = api.post(f"/v1/models/{screening}/explore", {"record": {"first": "positive"}})

    assert explored["probabilities"]["yes"] == pytest.approx(1 / 3)
    assert api.get(f"/v1/predictions?model={screening}")["items"] == []


@pytest.mark.parametrize(
    ("record", "field", "remedy"),
    [
        ({"sex": "RANDOM"}, "sex", "'Female', 'Male'"),
        ({"agee": 61}, "agee", "Did you mean 'age'?"),
        ({"ward": 0}, "ward", "'1', '2', '3'"),
        ({"temperature": float("nan")}, "temperature", "finite number"),
        ({"temperature": float("inf")}, "temperature", "finite number"),
        ({"temperature": [38]}, "temperature", "number"),
        ({"age": 10**40}, "age", "number"),
        ({"id": {"deep": 1}}, "id", "one text, number or null"),
    ],
)
def test_a_bad_value_is_refused_by_name_with_the_remedy(api, flu, record, field, remedy):
    reply = api.send("POST", f"/v1/models/{flu}/predict", {"record": record})

    assert (reply.status, reply.headers["Content-Type"]) == (422, "application/problem+json")
    assert reply.json()["fields"] == [field]
    assert remedy in reply.json()["detail"]


def test_spellings_of_one_value_get_one_answer(api, flu):
    spellings = [(1, "Male"), (1.0, "male"), ("1", " Male ")]
    answers = [api.predict(flu, {"ward": w, "sex": s, "cough": "yes"}) for w, s in spellings]

    assert answers[0]["probabilities"] == answers[1]["probabilities"] == answers[2]["probabilities"]
    assert "ward" not in answers[0]["missing"]


def test_the_cohorts_unused_columns_have_no_effect(api, flu):
    plain = api.predict(flu, {"temperature": 39})
    whole = api.predict(flu, {"temperature": 39, "id": 5, "diagnosis": "cold", "ward": 9})

    assert plain["probabilities"] == whole["probabilities"]
    assert plain["probabilities"]["flu"] > 0.8


def test_a_value_far_outside_the_training_range_gets_an_answer_and_a_warning(api, flu):
    answer = api.predict(flu, {"temperature": 55})

    assert [warning["fields"] for warning in answer["warnings"]] == [["temperature"]]


def test_contradicting_findings_are_refused_by_name(api, screening):
    problem = api.predict(
        screening, {"rash": "none", "itch": "yes", "first": "positive"}, expect=422
    )

    assert sorted(problem["fields"]) == ["itch", "rash"]


def test_each_row_of_a_batch_is_as_if_sent_alone(api, screening):
    records = [
        {"first": "positive"},
        {"first": "maybe"},
        {},
        "not a record",
        {"rash": "none", "itch": "yes"},
        {"second": "negative", "rash": "mild"},
    ]
    results = api.post(f"/v1/models/{screening}/predict", {"records": records})["results"]

    assert ["error" in result for result in results] == [False, True, False, True, True, False]
    for row in (0, 2, 5):
        alone = api.predict(screening, records[row])
        assert results[row]["probabilities"] == alone["probabilities"]
        assert api.get(f"/v1/predictions/{results[row]['id']}")["record"] == records[row]


def test_requests_that_are_batched_each_get_their_own_answer(api, screening):
    expected = {"none": 0.05 / 0.86, "mild": 0.03 / 0.12, "severe": 1.0}

    def ask(number):
        rash = list(expected)[number % 3]
        if number % 7 == 0:
            return api.predict(screening, {"rash": "none", "itch": "yes"}, expect=422).get("id")
        answer = api.predict(screening, {"rash": rash})
        assert answer["probabilities"]["yes"] == pytest.approx(expected[rash])
        return answer["id"]

    with ThreadPoolExecutor(16) as pool:
        ids = set(pool.map(ask, range(210))) - {None}
    stored = api.get(f"/v1/predictions?model={screening}&limit=1000")["items"]
    assert {prediction["id"] for prediction in stored} == ids
    assert len(ids) == 180


def test_a_baseline_answers_on_request(api, flu):
    record = {"temperature": 39.2, "cough": "yes"}
    network, baseline = (
        api.predict(flu, record, classifier=c) for c in (None, "logistic_regression")
    )

    assert baseline["prediction"] == "flu"
    assert baseline["probabilities"] != network["probabilities"]
    assert "logistic_regression" in api.predict(flu, record, classifier="j48", expect=422)["detail"]


def test_the_extras_come_under_their_own_names(api, flu):
    extras = ["interval", "explanation", "next_test"]
    answer = api.predict(flu, {"cough": "yes"}, include=extras)

    interval = answer["interval"]["flu"]
    assert interval["low"] < answer["probabilities"]["flu"] < interval["high"]
    assert answer["explanation"]["findings"][0]["field"] == "cough"
    assert answer["next_test"][0]["field"] == "temperature"
    assert not set(extras) & set(api.predict(flu, {"cough": "yes"}))


def test_prevalence_comes_from_the_request_or_else_the_site(api, screening, name):
    api.put(f"/v1/models/{screening}/sites/{name}", {"prevalence": {"yes": 0.01, "no": 0.99}})
    clinic, record = api.with_new_key(name, "predict", site=name), {"first": "positive"}

    def bayes(prior):
        return pytest.approx(prior * 0.9 / (prior * 0.9 + (1 - prior) * 0.2))

    assert clinic.predict(screening, record)["probabilities"]["yes"] == bayes(0.01)
    assert api.predict(screening, record, site=name)["base_rate"]["yes"] == pytest.approx(0.01)
    even = {"yes": 0.5, "no": 0.5}
    assert clinic.predict(screening, record, prevalence=even)["probabilities"]["yes"] == bayes(0.5)
    assert api.predict(screening, record, site="nowhere", expect=422)["fields"] == ["site"]
    api.call("DELETE", f"/v1/models/{screening}/sites/{name}")
    assert clinic.predict(screening, record)["probabilities"]["yes"] == bayes(0.1)


@pytest.mark.parametrize("asked", [{"record": {}}, {"records": [{}, {"first": "no"}, {}]}])
def test_a_repeated_request_is_answered_once_even_across_a_promotion(api, screening, asked):
    def send(document):
        path = f"/v1/models/{screening}/predict"
        return api.send("POST", path, document, headers={"Idempotency-Key": screening})

    first = send(asked).json()
    api.import_network(screening, screening_bif(prevalence=0.5), "disease")

    assert send(asked).json() == first
    stored = api.get(f"/v1/predictions?model={screening}")["items"]
    assert len(stored) == (1 if "record" in asked else 2)
    assert send({"record": {"first": "positive"}}).json()["fields"] == ["Idempotency-Key"]


def test_the_published_schema_tells_an_integrator_the_fields(api, flu):
    schema = api.get(f"/v1/models/{flu}/schema")

    assert schema["properties"]["sex"]["enum"] == ["Female", "Male", None]
    assert schema["x-classes"] == ["cold", "flu"]
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid({"temperature": 38.2, "sex": None, "id": 4})
    assert not validator.is_valid({"agee": 61})


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "recursion"),
        (b"{}", 422, "either `record` or `records`"),
        (b'{"recrod": {}}', 422, "Did you mean 'record'?"),
        (b'{"record": {}, "include": ["why"]}', 422, "explanation"),
        (b'{"records": [{}], "subjects": []}', 422, "one subject"),
        (b'{"records": [%s]}' % b",".join([b"{}"] * 10_001), 422, "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_request_says_what_is_wrong(api, flu, body, status, said):
    assert said in api.post(f"/v1/models/{flu}/predict", body=body, expect=status)["detail"]


def test_logs_carry_the_request_id_across_services_and_no_patient_value(deployment, api, flu, name):
    secrets = {"record": {"temperature": 38.91827, "id": "Zebulon"}, "subject": "Quixote"}
    api.post(f"/v1/models/{flu}/predict", secrets, headers={"X-Request-ID": name})
    api.predict(flu, {"sex": "Xanthippe"}, expect=422)

    lines = [line for line in deployment.logs().splitlines() if name in line]
    assert {line.split('"service":"')[1].split('"')[0] for line in lines} == {"api", "inference"}
    shown = deployment.logs() + str(api.metrics())
    assert not [value for value in ("38.91827", "Zebulon", "Quixote", "Xanth") if value in shown]

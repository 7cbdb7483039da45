import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from priora import formats
from tests.services.samples import screening_bif


def test_an_import_is_the_candidate_and_serves_by_number_until_promoted(api, name):
    api.import_network(name, screening_bif(), "disease", promote=False)

    assert f"{name}@1" in api.predict(name, {}, expect=404)["detail"]
    assert api.predict(f"{name}@1", {})["version"] == 1
    assert api.predict(f"{name}@candidate", {})["version"] == 1
    assert "newest is 1" in api.predict(f"{name}@2", {}, expect=404)["detail"]
    assert f"Did you mean '{name}'" in api.predict(f"{name}x", {}, expect=404)["detail"]


def test_concurrent_imports_get_distinct_numbers_which_list_in_pages(api, name):
    with ThreadPoolExecutor(6) as pool:
        imports = [
            pool.submit(api.import_network, name, screening_bif(), "disease", False)
            for _ in range(6)
        ]
    assert sorted(done.result() for done in imports) == [1, 2, 3, 4, 5, 6]

    first = api.get(f"/v1/models/{name}/versions?limit=4")
    rest = api.get(f"/v1/models/{name}/versions?limit=4&after={first['next']}")
    assert [item["version"] for item in first["items"] + rest["items"]] == [1, 2, 3, 4, 5, 6]
    assert rest["next"] is None
    listed = {model["name"]: model for model in api.get("/v1/models?limit=1000")["items"]}
    assert listed[name]["aliases"] == {"candidate": 6}


def test_a_repeated_import_publishes_once(api, name):
    path = f"/v1/models/{name}/versions?filename=a.bif&target=disease"
    replies = [
        api.post(path, body=screening_bif(), headers={"Idempotency-Key": name}) for _ in "ab"
    ]

    assert [reply["version"] for reply in replies] == [1, 1]


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("a/versions?filename=a.bif&target=diseas", screening_bif(), "Did you mean 'disease'?"),
        (
            "a/versions?filename=a.bif&target=itch",
            screening_bif().replace("0.9, 0.1", "0.9, 0.4"),
            "first",
        ),
        ("a/versions?filename=a.doc&target=itch", screening_bif(), "xdsl"),
        ("a@1/versions?filename=a.bif&target=itch", screening_bif(), "cannot be named"),
    ],
    ids=["target", "sum", "format", "name"],
)
def test_a_bad_import_is_refused_with_the_cause(api, path, body, said):
    assert said in api.post(f"/v1/models/{path}", body=body, expect=422)["detail"]


@pytest.mark.parametrize("format", ["bif", "xmlbif", "net", "xdsl"])
def test_an_export_holds_the_network_that_answers_queries(api, flu, format):
    exported = api.send("GET", f"/v1/models/{flu}/export?format={format}").data
    asked = {"targets": ["diagnosis"], "evidence": {"cough": "yes"}}

    served = api.post(f"/v1/models/{flu}/query", asked)["posteriors"]["diagnosis"]
    opened = formats.loads(exported, format).posterior("diagnosis", {"cough": "yes"})
    assert opened == pytest.approx(served, abs=1e-9)


def test_each_rollback_goes_one_further_back_and_all_is_audited(api, name):
    for prevalence in (0.1, 0.2, 0.3):
        api.import_network(name, screening_bif(prevalence), "disease")

    for _ in range(2):  # the second is a retry of the first
        api.post(f"/v1/models/{name}/rollback", headers={"Idempotency-Key": name})
        assert api.predict(name, {})["probabilities"]["yes"] == pytest.approx(0.2)
    assert api.post(f"/v1/models/{name}/rollback")["version"] == 1
    api.post(f"/v1/models/{name}/rollback", expect=409)

    events = api.get(f"/v1/events?model={name}&action=alias.")["items"][::-1]
    moves = [event for event in events if event["detail"]["alias"] == "production"]
    assert [event["detail"]["version"] for event in moves] == [1, 2, 3, 2, 1]
    assert [bool(event["detail"].get("override")) for event in moves] == [True] * 3 + [False] * 2


def test_under_promotion_and_rollback_each_reply_names_the_version_that_made_it(api, name):
    prevalences, stop = {1: 0.1, 2: 0.4}, threading.Event()
    for prevalence in prevalences.values():
        api.import_network(name, screening_bif(prevalence), "disease")

    def traffic():
        seen = set()
        while not stop.is_set():
            answer = api.predict(name, {})
            assert answer["probabilities"]["yes"] == pytest.approx(prevalences[answer["version"]])
            seen.add(answer["version"])
        return seen

    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(traffic) for _ in range(3)]
        try:
            for _ in range(3):
                api.post(f"/v1/models/{name}/rollback")
                assert [api.predict(name, {})["version"] for _ in "ab"] == [1, 1]
                api.put(f"/v1/models/{name}/aliases/production", {"version": 2})
                assert [api.predict(name, {})["version"] for _ in "ab"] == [2, 2]
        finally:
            stop.set()
    assert set.union(*(caller.result() for caller in callers)) == {1, 2}

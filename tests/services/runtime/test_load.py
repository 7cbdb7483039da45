"""Metrics across workers, limits and overload, on gateways with settings of their own."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager
from itertools import islice

import pytest

from tests.services.api import Api
from tests.services.backends import listening
from tests.services.cluster import Replica
from tests.services.processes import Process, clean_environment, free_port

BARE_SERVICE = """
import glob, os
from priora.runtime.server import Server, running
from priora.runtime.web import ServiceApp

def create_app(settings):
    app = ServiceApp("bare", lambda: None)
    app.get("/files")(lambda: glob.glob("*.db", root_dir=os.environ["PROMETHEUS_MULTIPROC_DIR"]))
    return app

with running("bare") as settings:
    Server(create_app, settings).run()
"""


@pytest.fixture
def gateway_with(platform, tmp_path):
    """Starts another gateway in front of the platform's stores and inference service."""
    started = []

    def start(**environment):
        inherited = platform.service("priora_api").environ()
        del inherited["PRIORA_SUPERVISED"]
        started.append(Replica("priora_api", tmp_path, inherited | environment))
        return Api(started[-1].start().ready().url, platform.api.key)

    yield start
    for gateway in started:
        gateway.stop()


def predict_afresh(api, model):
    """On a new connection, so that any worker may take it."""
    return api.send(
        "POST", f"/v1/models/{model}/predict", {"record": {}}, headers={"Connection": "close"}
    )


def counted(api, model):
    samples = Api(api.url, api.key).metrics()
    return [
        sum(s.value for s in samples if s.name == name and s.labels["model"] == model)
        for name in ("priora_http_request_duration_seconds_count", "priora_predictions_total")
    ]


def test_every_scrape_of_four_workers_counts_every_request(gateway_with, screening):
    api = gateway_with(PRIORA_WEB_WORKERS="4")

    with ThreadPoolExecutor(8) as pool:
        assert {
            r.status for r in pool.map(lambda _: predict_afresh(api, screening), range(200))
        } == {200}

    assert [counted(api, screening) for _ in range(10)] == [[200, 200]] * 10


def test_workers_recycled_200_times_keep_their_counts_in_two_files(tmp_path):
    port = free_port()
    environment = clean_environment(port=port) | {"GUNICORN_CMD_ARGS": "--max-requests 1"}
    server = Process([sys.executable, "-c", BARE_SERVICE], tmp_path / "log", environment).start()
    api, files = Api(f"http://127.0.0.1:{port}"), set()
    try:
        server.wait_until(lambda: listening(port))
        for sent in range(1, 101):  # a request and a scrape each use up a worker
            files.add(tuple(api.get("/files")))
            counts = [s.value for s in api.metrics() if s.name.endswith("seconds_count")]
            assert sum(counts) == 2 * sent - 1
    finally:
        server.stop()

    assert max(map(len, files)) <= 2


def test_unknown_paths_models_and_methods_add_no_series(api):
    def series():
        return {(s.name, *s.labels.values()) for s in api.metrics() if "http" in s.name}

    def stray(number):
        api.send("GET", f"/nowhere/{number}")
        api.send("POST", f"/v1/models/nothing{number}/predict", {"record": {}})
        api.send(["PATCH", "TRACE", "PROPFIND"][number % 3], "/v1/models")

    stray(0), series()
    before = series()
    for number in range(500):
        stray(number)

    assert series() == before


def test_input_past_a_configured_limit_is_refused(gateway_with):
    api = gateway_with(
        PRIORA_MAX_UPLOAD_BYTES="200",
        PRIORA_MAX_BODY_BYTES="100",
        PRIORA_MAX_ROWS="5",
        PRIORA_MAX_COLUMNS="3",
    )

    def upload(body, expect):
        return api.post("/v1/datasets?filename=a.csv", body=body, expect=expect)

    upload("a,b\n" + "1,2\n" * 5, 201)
    assert "5 rows" in upload("a,b\n" + "1,2\n" * 6, 422)["detail"]
    assert "3 columns" in upload("a,b,c,d\n1,2,3,4\n", 422)["detail"]
    assert "200 bytes" in upload("a,b\n" + "1,2\n" * 50, 413)["detail"]
    assert "200 bytes" in upload(iter([b"a,b\n", b"1," + b"2" * 300]), 413)["detail"]
    assert "100 bytes" in api.predict("any", {"a": "b" * 100}, expect=413)["detail"]
    chunked = iter([json.dumps({"record": {"a": "b" * 100}}).encode()])
    api.post("/v1/models/any/predict", body=chunked, expect=413)


def test_the_operator_sets_the_memory_budget_of_a_question(platform, api, screening, tmp_path):
    usual = platform.service("priora_inference").environ()
    del usual["PRIORA_SUPERVISED"]
    frugal = Replica("priora_inference", tmp_path, usual | {"PRIORA_MAX_QUESTION_BYTES": "200"})
    asked = {"targets": ["disease", "first", "second", "rash", "itch"]}
    try:
        inference = Api(frugal.start().ready().url, usual["PRIORA_INFERENCE_TOKEN"])
        refusal = inference.post(f"/v1/models/{screening}/versions/1/joint", asked, expect=422)
    finally:
        frugal.stop()

    assert "budget" in refusal["detail"]
    assert len(api.post(f"/v1/models/{screening}/joint", asked)["joint"]) == 48


@contextmanager
def frozen(process):
    for child in process.children():
        child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for child in process.children():
            child.send_signal(signal.SIGCONT)


def test_overload_is_refused_at_once_first_by_key_and_then_for_all(
    platform, gateway_with, screening, name
):
    api = gateway_with(PRIORA_MAX_REQUESTS="5", PRIORA_MAX_REQUESTS_PER_KEY="3")
    greedy, other = (api.with_new_key(f"{name}{n}", "predict") for n in "ab")

    def refusals(calls, count):
        replies = [call.result() for call in islice(as_completed(calls), count)]
        return [(reply.status, reply.headers["Retry-After"]) for reply in replies]

    with ThreadPoolExecutor(12) as pool:
        with frozen(platform.service("priora_inference")):
            first = [pool.submit(predict_afresh, greedy, screening) for _ in range(8)]
            assert refusals(first, 5) == [(429, "1")] * 5
            second = [pool.submit(predict_afresh, other, screening) for _ in range(3)]
            assert refusals(second, 1) == [(503, "1")]
            api.get("/healthz")
        assert [call.result().status for call in first + second].count(200) == 5
    assert predict_afresh(greedy, screening).status == 200


def test_single_records_are_answered_while_full_batches_take_turns(api, screening):
    batch = {"records": [{"first": "positive", "second": "negative", "rash": "mild"}] * 10_000}
    batch["subjects"] = ["x" * 100] * 10_000

    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(api.post, f"/v1/models/{screening}/predict", batch) for _ in range(6)]
        next(as_completed(calls))
        api.predict(screening, {})
        assert not all(call.done() for call in calls)

    assert [len(call.result()["results"]) for call in calls] == [10_000] * 6


def test_an_invalid_record_is_refused_while_a_batch_waits_for_inference(platform, api, screening):
    api.predict(screening, {})

    with ThreadPoolExecutor(2) as pool, frozen(platform.service("priora_inference")):
        waiting = [pool.submit(predict_afresh, api, screening) for _ in range(2)]
        assert wait(waiting, timeout=0.5).done == set()
        assert api.predict(screening, {"first": "maybe"}, expect=422)["fields"] == ["first"]

    assert [call.result().status for call in waiting] == [200, 200]

"""Faults of PostgreSQL, Redis and S3, and of replicas. No service is restarted to mend one."""

import signal

import pytest

from tests.services.api import Api, eventually
from tests.services.runtime.traffic import traffic
from tests.services.samples import LONG, QUICK, flu_cohort


@pytest.fixture
def api(cluster):
    return cluster.api


def versions(api, name):
    return [item["version"] for item in api.get(f"/v1/models/{name}/versions")["items"]]


def under_way(api, job):
    eventually(lambda: api.get(f"/v1/jobs/{job['id']}")["progress"] > 0.1, 240)


def train_on_both(cluster, model):
    """Tries until both trainers take part, since one may still be replacing its worker."""

    def shared():
        job = cluster.api.train(flu_cohort(), promote=False, model=model, **LONG)
        return all(f'"job":"{job["id"]}"' in each.log.read_text() for each in cluster.trainers)

    eventually(shared, 240)


def test_predictions_go_on_without_redis_and_jobs_run_once_it_is_back(
    cluster, api, screening, name
):
    with traffic(api, screening) as calls:
        cluster.redis.kill()
        try:
            job = api.submit(flu_cohort(), model=name, **QUICK)
            calls.flowing()
        finally:
            cluster.redis.start()
        api.succeeded(job)

    assert (calls.errors, versions(api, name)) == (0, [1])


def test_a_crash_of_postgresql_loses_nothing_that_was_acknowledged(cluster, api, screening, name):
    with traffic(api, screening) as calls:
        job = api.submit(flu_cohort(), model=name, **LONG)
        under_way(api, job)
        cluster.postgres.crash()
        try:
            eventually(lambda: calls.refusals)
            assert not api.is_ready()
            api.get("/healthz")
        finally:
            cluster.postgres.start()

    api.succeeded(job)
    assert versions(api, name) == [1]


def test_loaded_models_serve_without_the_blob_store_and_jobs_wait_for_it(
    cluster, api, screening, name
):
    with traffic(api, screening) as calls:
        job = api.submit(flu_cohort(), model=name, **LONG)
        under_way(api, job)
        cluster.s3.kill()
        try:
            api.post("/v1/datasets?filename=a.csv", body="a,b\n1,2\n", expect=503)
        finally:
            cluster.s3.start()
        api.succeeded(job)

    assert (calls.errors, versions(api, name)) == (0, [1])


def test_a_worker_that_comes_back_after_losing_its_lease_publishes_nothing(cluster, api, name):
    train_on_both(cluster, f"{name}-before")
    job = api.submit(flu_cohort(), model=name, **LONG)
    slow = cluster.trainers[0]
    eventually(lambda: f'"job":"{job["id"]}"' in slow.log.read_text(), 240)

    for process in slow.family():
        process.send_signal(signal.SIGSTOP)
    try:
        api.succeeded(job)
    finally:
        for process in slow.family():
            process.send_signal(signal.SIGCONT)

    api.train(flu_cohort(), model=name, **QUICK)
    assert versions(api, name) == [1, 2]


def test_two_workers_share_a_study_and_get_the_result_of_one(cluster, platform, api, name):
    train_on_both(cluster, name)
    platform.api.train(flu_cohort(), model=name, **LONG)

    reports = [each.get(f"/v1/models/{name}@candidate/report") for each in (api, platform.api)]
    assert reports[0]["scores"] == reports[1]["scores"]


def test_a_rolling_restart_drops_no_request_and_no_job(cluster, api, screening, name):
    with traffic(api, screening) as calls:
        job = api.submit(flu_cohort(), model=name, **LONG)
        for gateway, inference in zip(cluster.gateways, cluster.inference, strict=True):
            with api.draining(gateway.url):
                assert (gateway.stop(), inference.stop()) == (0, 0)
                calls.flowing()
                inference.start()
                gateway.start().ready()
        for trainer in cluster.trainers:
            trainer.stop()
            trainer.start().ready()
        api.succeeded(job)

    assert (calls.errors, versions(api, name)) == (0, [1])


def test_a_gateway_is_not_ready_without_its_inference_service(cluster, api, screening):
    gateway, inference = Api(cluster.gateways[0].url, api.key), cluster.inference[0]

    inference.kill()
    try:
        assert not gateway.is_ready()
        gateway.predict(screening, {}, expect=503)
    finally:
        inference.start().ready()

    assert gateway.is_ready()
    assert gateway.get(f"/v1/predictions?model={screening}")["items"] == []

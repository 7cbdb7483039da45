"""Faults under `priora up`. Nothing here restarts a service by hand, unless all were killed."""

import resource
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.services.api import eventually
from tests.services.processes import Embedded
from tests.services.runtime.traffic import traffic
from tests.services.samples import LONG, QUICK, SLOW, flu_cohort, screening_bif


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    running = Embedded(tmp_path_factory.mktemp("faults"), trainer_workers=1, lease_seconds=2)
    yield running.start()
    running.stop()


@pytest.fixture
def api(platform):
    return platform.api


def workers(platform, package):
    with suppress(psutil.Error, StopIteration):
        children = platform.service(package).children()
        return [
            child for child in children if alive(child) and "semaphore" not in str(child.cmdline())
        ]
    return []


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def progress(api, job):
    return api.get(f"/v1/jobs/{job['id']}")["progress"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_a_full_disk_refuses_what_it_cannot_store_and_recovers(platform, api, screening):
    """It comes first, while the counts have room: unlike a full disk, the limit binds them too."""
    (gateway,) = workers(platform, "priora_api")
    usual = gateway.rlimit(resource.RLIMIT_FSIZE)

    with traffic(api, screening) as calls:
        gateway.rlimit(resource.RLIMIT_FSIZE, (1, usual[1]))
        try:
            eventually(lambda: calls.refusals)
            api.post("/v1/datasets?filename=lost.csv", body="a,b\n1,2\n", expect=503)
        finally:
            gateway.rlimit(resource.RLIMIT_FSIZE, usual)

    assert "lost.csv" not in str(api.get("/v1/datasets"))
    api.upload("a,b\n1,2\n")


@pytest.mark.parametrize("package", ["priora_api", "priora_inference"])
@pytest.mark.parametrize("victim", ["worker", "master"])
def test_a_killed_web_process_is_replaced_and_loses_nothing(
    platform, api, screening, package, victim
):
    (worker,) = workers(platform, package)

    with traffic(api, screening):
        (worker if victim == "worker" else platform.service(package)).kill()
        eventually(lambda: not alive(worker))


@pytest.mark.parametrize("victim", ["worker", "master"])
def test_a_job_outlives_its_trainer_and_keeps_its_finished_steps(
    platform, api, screening, name, victim
):
    with traffic(api, screening) as calls:
        job = api.submit(flu_cohort(), model=name, **LONG)
        eventually(lambda: progress(api, job) > 0.3, 240)
        (worker,) = workers(platform, "priora_trainer")
        (worker if victim == "worker" else platform.service("priora_trainer")).kill()

        assert api.succeeded(job)["version"] == 1
    assert calls.errors == 0
    assert len(api.get(f"/v1/models/{name}/versions")["items"]) == 1
    lines = [
        line for line in platform.logs().splitlines() if job["id"] in line and "step done" in line
    ]
    positions = [line.split('"position":')[1].split(",")[0] for line in lines]
    assert len(positions) == len(set(positions)) > 10


def test_a_worker_that_is_killed_while_idle_is_replaced_by_one_that_works(platform, api, name):
    api.train(flu_cohort(), model=name, **QUICK)

    workers(platform, "priora_trainer")[0].kill()

    assert api.train(flu_cohort(), model=name, **QUICK)["version"] == 2


def test_a_job_that_keeps_killing_workers_fails_with_a_reason(platform, api, name):
    job = api.submit(flu_cohort(2000), model=name, **SLOW)

    for attempt in (1, 2, 3):
        taken = f'"job":"{job["id"]}","position":1,"attempt":{attempt}'
        eventually(lambda: taken in platform.logs(), 240)  # noqa: B023
        workers(platform, "priora_trainer")[0].kill()

    ended = api.ended(job)
    assert (ended["state"], ended["version"]) == ("failed", None)
    assert "died 3 times" in ended["error"]


def test_a_trainer_that_is_stopped_hands_its_step_back_uncounted(platform, api, name):
    job = api.submit(flu_cohort(2000), model=name, **SLOW)
    first_attempt = f'"job":"{job["id"]}","position":1,"attempt":1'
    eventually(lambda: first_attempt in platform.logs(), 240)

    platform.service("priora_trainer").terminate()

    eventually(lambda: platform.logs().count(first_attempt) == 2, 240)
    api.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_cancelled_step_takes_its_process_with_it_and_logs_no_error(platform, api, name):
    job = api.submit(flu_cohort(2000), model=name, **SLOW)
    eventually(lambda: f'"job":"{job["id"]}","position":1,' in platform.logs(), 240)
    (worker,), before = workers(platform, "priora_trainer"), len(platform.logs())

    api.post(f"/v1/jobs/{job['id']}/cancel")

    api.train(flu_cohort(), model=name, **QUICK)
    assert not alive(worker)
    assert '"level":"error"' not in platform.logs()[before:]


def test_an_override_gets_past_a_damaged_production_version(platform, api, name):
    before = set(platform.home.rglob("arrays.npz"))
    api.import_network(name, screening_bif(), "disease")
    (set(platform.home.rglob("arrays.npz")) - before).pop().unlink()
    api.import_network(name, screening_bif(0.5), "disease", promote=False)

    api.succeeded(api.post(f"/v1/models/{name}@2/promote", {"override": "Version 1 is lost."}))

    assert api.predict(name, {})["version"] == 2


@pytest.mark.parametrize("harm", ["truncated", "flipped", "missing"])
def test_a_damaged_version_is_neither_promoted_nor_served(platform, api, screening, harm):
    before = set(platform.home.rglob("arrays.npz"))
    api.import_network(screening, screening_bif(0.5), "disease", promote=False)
    (file,) = set(platform.home.rglob("arrays.npz")) - before
    whole = file.read_bytes()
    file.write_bytes(whole[:-9] if harm == "truncated" else whole[:200] + b"?" + whole[201:])
    if harm == "missing":
        file.unlink()

    with traffic(api, screening) as calls:
        path = f"/v1/models/{screening}/aliases/production"
        assert "arrays.npz" in api.put(path, {"version": 2}, expect=409)["detail"]
        assert "backup" in api.predict(f"{screening}@2", {}, expect=503)["detail"]
    assert calls.errors == 0
    file.write_bytes(whole)
    assert api.predict(f"{screening}@2", {})["probabilities"]["yes"] == pytest.approx(0.5)


def test_all_is_the_same_after_every_process_is_killed(platform, api, name):
    api.train(flu_cohort(), model=name, **QUICK)
    record = {"temperature": 38.1, "cough": "no"}
    answer = api.predict(name, record, include=["interval"])
    pages = [f"/v1/predictions/{answer['id']}", f"/v1/models/{name}", f"/v1/models/{name}/report"]
    before = [api.get(page) for page in pages]
    job = api.submit(flu_cohort(), promote=False, model=f"{name}-next", **QUICK)

    platform.kill()
    api = platform.start().api

    assert [api.get(page) for page in pages] == before
    assert api.predict(name, record, include=["interval"]) | {"id": answer["id"]} == answer
    assert api.succeeded(job)["version"] == 1


def test_a_port_in_use_is_named(platform):
    second = subprocess.run(
        platform.command, env=platform.environment, capture_output=True, text=True
    )

    assert second.returncode != 0
    assert "PRIORA_PORT" in second.stderr
    assert "Traceback" not in second.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_however_it_is_stopped_no_process_is_left(platform, number):
    eventually(lambda: len(platform.family()) >= 8)
    family = platform.family()

    platform.popen.send_signal(number)

    assert platform.popen.wait(30) == (0 if number == signal.SIGINT else -number)
    eventually(lambda: not any(map(alive, family)), 60)
    platform.start()

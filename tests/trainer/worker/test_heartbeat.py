import signal
import time
from contextlib import suppress

import pytest

from priora.registry import Registry
from priora.registry.migrations import migrate
from priora.runtime.settings import Settings
from priora_trainer.worker.heartbeat import STOP_SIGNAL, Heartbeat


@pytest.fixture
def registry(tmp_path):
    registry = Registry(Settings(home=tmp_path, lease_seconds=1))
    migrate(registry.database)
    registry.jobs.submit("job", "train", "flu", {}, "someone")
    return registry


@pytest.fixture
def step(registry):
    usual = signal.getsignal(STOP_SIGNAL)
    yield Heartbeat(registry.leases).keep_alive(registry.leases.claim("job"))
    signal.signal(STOP_SIGNAL, usual)


def test_a_cancelled_step_stops_though_a_library_swallows_the_first_interruption(registry, step):
    reached = []

    def work():
        with suppress(BaseException):
            registry.jobs.cancel("job", "someone")
            time.sleep(60)
        time.sleep(60)
        reached.append("the end")

    with pytest.raises(SystemExit), step:
        work()
    assert reached == []


def test_an_interruption_that_a_library_rewraps_is_not_taken_for_the_jobs_failure(step):
    def work():
        try:
            signal.raise_signal(STOP_SIGNAL)
        except BaseException as error:
            raise ImportError from error

    with pytest.raises(SystemExit), step:
        work()


def test_a_worker_told_to_stop_while_idle_starts_no_step(step):
    reached = []
    signal.raise_signal(STOP_SIGNAL)

    with pytest.raises(SystemExit), step:
        reached.append("the start")
    assert reached == []

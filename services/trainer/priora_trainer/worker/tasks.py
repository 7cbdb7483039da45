"""The Celery task, and the set-up of each process that runs it."""

import logging
import os
from functools import cache
from typing import TYPE_CHECKING

from celery import shared_task, signals

from priora.runtime import logs, metrics
from priora.runtime.broker import TASK
from priora.runtime.settings import read_settings

if TYPE_CHECKING:
    from priora_trainer.worker.runner import Runner


@cache
def _runner() -> Runner:
    """One for each worker process."""
    from priora_trainer.worker.runner import Runner  # spares the main process scikit-learn

    return Runner(read_settings())


@shared_task(name=TASK)  # type: ignore[untyped-decorator]
def advance(job: str) -> None:
    """`job` only says why the message was sent. The registry decides which job runs next."""
    _runner().advance()


def _start_process(**_: object) -> None:
    # Celery has just set the parent-death signal, which is never sent if the parent died earlier.
    if os.getppid() != advance.app.conf.trainer_pid:
        os._exit(1)
    os.nice(10)  # nice(1)'s default: on a shared machine, predictions come before training
    from priora_trainer.worker.warm import warm

    metrics.join_shared_metrics()
    _runner()  # installs the stop signal's handler before the slow warm-up
    warm()
    logs.configure("trainer", read_settings().log_level)  # imports reset some warning filters


def _start_logging(**_: object) -> None:
    logs.configure("trainer", read_settings().log_level)
    # A process exits with 0 after a cancelled step, which Celery would log as a lost worker.
    logging.getLogger("celery.worker.request").addFilter(
        lambda record: "exitcode 0." not in record.getMessage()
    )


signals.worker_process_init.connect(_start_process)
signals.setup_logging.connect(_start_logging)

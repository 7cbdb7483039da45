"""Celery's one task, and the set-up of each process that runs it."""

import logging
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from celery import shared_task, signals

from priora.runtime import logs, metrics
from priora.runtime.broker import TASK
from priora.runtime.settings import read_settings

if TYPE_CHECKING:
    from priora_trainer.worker.runner import Runner

PARENT = "PRIORA_TRAINER_PID"


@shared_task(name=TASK)  # type: ignore[untyped-decorator]
def advance(job: str) -> None:
    """`job` is the one for which the message was sent. The registry decides whose turn it is."""
    _runner().advance()


@cache
def _runner() -> Runner:
    from priora_trainer.worker.runner import Runner  # only the pool's processes need the science

    return Runner(read_settings())


def _start_process(**_: Any) -> None:
    # Celery has just tied this process's life to its parent's, which may have ended before that.
    if str(os.getppid()) != os.environ[PARENT]:
        os._exit(1)
    os.nice(10)  # on a shared machine, patients come before training
    from priora_trainer.worker.warm import warm

    metrics.join_counts()
    _runner()
    warm()
    logs.configure("trainer", read_settings().log_level)  # importing turned some warnings back on


def _start_logging(**_: Any) -> None:
    logs.configure("trainer", read_settings().log_level)
    # Celery takes a worker that exits with 0, as one does after a cancelled step, for a lost one.
    logging.getLogger("celery.worker.request").addFilter(
        lambda record: "exitcode 0." not in record.getMessage()
    )


signals.worker_process_init.connect(_start_process)
signals.setup_logging.connect(_start_logging)

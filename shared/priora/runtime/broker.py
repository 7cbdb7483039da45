"""Celery's configuration. Its one message asks a worker to look for a free step of a job.

A message may be lost or duplicated without harm: the registry says what is to be done, and the
trainer sends another for any job that has waited.
"""

import re
from contextlib import suppress
from queue import Empty
from typing import Any

import structlog
from celery import Celery
from kombu.transport import TRANSPORT_ALIASES
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import create_engine, text

from priora.errors import Unavailable
from priora.runtime.settings import Settings

TASK = "priora.advance"
_SQL, _TRANSPORT = "sqla+", "priora"
_POLL_SECONDS = 0.2

log = structlog.get_logger()


class SqlTransport(sql_transport.Transport):
    """Kombu's SQL transport, polled from Celery's event loop.

    Without that loop Celery uses another pool, whose idle processes share one lock. If the one that
    holds it is killed, no task is ever run again.
    """

    cycle: Any
    implements = sql_transport.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: object, loop: Any) -> None:
        """Polls whenever the loop wakes, as it does when a step ends, and wakes it regularly."""
        loop.on_tick.add(self._poll)
        loop.call_repeatedly(_POLL_SECONDS, lambda: None)

    def _poll(self) -> None:
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)


TRANSPORT_ALIASES[_TRANSPORT] = f"{__name__}:SqlTransport"  # how kombu learns of a URL scheme


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.broker_url
        url = re.sub(r"^sqla(?=\+)", _TRANSPORT, self._url)
        self.celery = Celery("priora", broker=url, set_as_current=False)
        self.celery.conf.update(
            broker_transport_options={"max_retries": 0, **_transport_options(self._url)},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_default_queue="priora",
            task_ignore_result=True,
            task_publish_retry=False,
            # Together, these keep a busy worker from holding a message that an idle one could use.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            # A forked child would inherit the sweeper's threads' locks and its SQLite files.
            worker_pool_start_method="spawn",
            worker_proc_alive_timeout=300,
            worker_lost_wait=0.5,  # for a dead worker's result, which nothing needs
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )

    def wake(self, job: str) -> None:
        try:
            self.celery.send_task(TASK, [job])
        except Exception as error:
            log.warning("the broker cannot be reached; the job will be sent again", error=error)

    def check(self) -> None:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception as error:
            raise Unavailable("The broker cannot be reached.") from error

    def prune(self) -> None:
        """The SQL transport only marks what it has delivered."""
        if self._url.startswith(_SQL):
            engine = create_engine(self._url.removeprefix(_SQL))
            with engine.begin() as connection:
                connection.execute(text("DELETE FROM kombu_message WHERE NOT visible"))
            engine.dispose()


def _transport_options(url: str) -> dict[str, Any]:
    if url.startswith(f"{_SQL}sqlite"):
        return {"pool_events": [(_disable_fsync, "connect")]}
    return {} if url.startswith(_SQL) else {"socket_connect_timeout": 1, "socket_timeout": 5}


def _disable_fsync(connection: Any, _: object) -> None:
    """A message need not outlive a power cut, so no commit waits for the disk."""
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")

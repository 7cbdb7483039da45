"""Gunicorn's threaded worker, made cheaper under many small requests."""

import os
import select
import sys
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import psutil
from gunicorn import util
from gunicorn.http import wsgi
from gunicorn.workers.gthread import ThreadWorker

_LINGER_MILLISECONDS = 100
_SMALL_BYTES = 2**16
_CROWD = 8
"""From this many connections on, busy threads keep to one CPU."""


class _Gathered(bytearray):
    sendall = bytearray.extend


class _Response(wsgi.Response):  # type: ignore[misc]
    """Sends a small reply's head and body together, so that its reader is woken once."""

    def write(self, body: bytes) -> None:
        if self.headers_sent or len(body) > _SMALL_BYTES:
            super().write(body)
            return
        connection: Any = self.sock
        self.sock: Any = (gathered := _Gathered())
        try:
            super().write(body)
        finally:
            self.sock = connection
        connection.sendall(gathered)


class Worker(ThreadWorker):  # type: ignore[misc]
    """Only one thread runs Python at a time. When they take turns on different CPUs, each turn
    costs a wake-up and cold caches, which is a quarter of a small request.
    """

    def init_process(self) -> None:
        self._every_cpu = os.sched_getaffinity(0) if sys.platform == "linux" else None
        self._one_cpu, self._chosen_at = self._every_cpu, 0.0
        # A request reads dozens of settings, and a plain attribute is far quicker than the lookup.
        self.cfg.__dict__.update({name: getattr(self.cfg, name) for name in self.cfg.settings})
        wsgi.Response, date_at = _Response, lru_cache(1)(util.http_date)
        util.http_date = lambda: date_at(int(time.time()))
        super().init_process()

    def notify(self) -> None:
        """The main thread may run anywhere, so where the kernel wakes it is a CPU with room."""
        super().notify()
        if self._every_cpu and time.monotonic() > self._chosen_at + 1:
            self._one_cpu, self._chosen_at = {psutil.Process().cpu_num()}, time.monotonic()

    def handle(self, conn: Any) -> Any:
        """While threads are spare, one stays with a busy connection, which saves two hand-overs."""
        cpus = self._every_cpu
        while (kept := super().handle(conn)) is True and self._soon_sends_again(conn):
            cpus = _move(cpus, self._one_cpu if self.nr_conns >= _CROWD else self._every_cpu)
        _move(cpus, self._every_cpu)
        return kept

    def is_parent_alive(self) -> bool:
        """An orphan stops keeping connections alive, and so soon frees the port for a new start."""
        self.alive: bool = self.alive and super().is_parent_alive()
        return self.alive

    def _soon_sends_again(self, conn: Any) -> bool:
        arrival = select.poll()
        arrival.register(conn.sock, select.POLLIN)
        spare = self.alive and self.nr_conns < self.cfg.threads
        return bool(spare and arrival.poll(_LINGER_MILLISECONDS))


def _move(now: set[int] | None, wanted: set[int] | None) -> set[int] | None:
    """Moves the calling thread. It stays if a container has lost those CPUs meanwhile."""
    if wanted and wanted != now:
        with suppress(OSError):
            os.sched_setaffinity(0, wanted)
    return wanted

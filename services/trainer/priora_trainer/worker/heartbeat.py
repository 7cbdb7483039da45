"""Renews a lease while its step runs, and exits the process if the step must stop.

An interrupted import or compilation would break later jobs, so Celery replaces the process.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from priora.errors import Unavailable
from priora.registry.leases import Lease, LeaseLost, Leases

STOP_SIGNAL = signal.SIGUSR2
"""Sent to a worker when its lease is lost, and when its trainer is stopping."""


class Heartbeat:
    """One per process, on its main thread."""

    def __init__(self, leases: Leases) -> None:
        self._leases, self._main = leases, threading.get_ident()
        self._working = self._stopping = False
        signal.signal(STOP_SIGNAL, self._stop)

    @contextmanager
    def keep_alive(self, lease: Lease) -> Iterator[None]:
        """After the stop signal the block raises `SystemExit`, even if a library caught it."""
        finished = threading.Event()
        thread = threading.Thread(target=self._beat, args=(lease, finished), daemon=True)
        thread.start()
        try:
            self._working = True
            self._exit_if_stopping()
            yield
        finally:
            self._working = False
            finished.set()
            thread.join()
            self._exit_if_stopping()

    def _beat(self, lease: Lease, finished: threading.Event) -> None:
        # A lease survives two failed renewals, and a cancellation is seen within a second.
        while not finished.wait(min(self._leases.seconds / 4, 1)):
            try:
                with suppress(Unavailable):
                    self._leases.renew(lease)
            except LeaseLost:
                self._stopping = True
            if self._stopping:  # on every beat, since a destructor or a callback can swallow it
                signal.pthread_kill(self._main, STOP_SIGNAL)

    def _stop(self, *_: object) -> None:
        self._stopping = True
        if self._working:
            raise SystemExit

    def _exit_if_stopping(self) -> None:
        if self._stopping:
            raise SystemExit

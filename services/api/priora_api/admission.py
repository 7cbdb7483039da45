"""Admission control: excess load is refused at once, so that admitted requests stay quick."""

import threading
from collections import Counter

from flask import Flask, current_app, g, request

from priora.errors import Overloaded, Unavailable
from priora.runtime.settings import Settings

_LARGE_BYTES = 2**20
"""A body of this size takes tens of milliseconds to answer, where one record takes about one."""
_HEAVY_REQUESTS = 2
_WAIT_SECONDS = 20
"""Well inside the 60 seconds after which proxies and the client give up."""


class AdmissionControl:
    """Limits a process's requests in flight: in all, for each principal, and the heavy ones."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._in_flight, self._by_principal = 0, Counter[str]()
        self._lock, self._heavy_slots = threading.Lock(), threading.Semaphore(_HEAVY_REQUESTS)

    def init_app(self, app: Flask) -> None:
        app.extensions["admission"] = self
        app.before_request(self._admit)
        app.teardown_request(self._release)

    def acquire_heavy_slot(self) -> None:
        if "has_heavy_slot" not in g:
            if not self._heavy_slots.acquire(timeout=_WAIT_SECONDS):
                raise Unavailable("The gateway is busy with other large requests. Try again.")
            g.has_heavy_slot = True

    def _admit(self) -> None:
        if (endpoint := request.endpoint) in ("healthz", "readyz", "scrape"):
            return
        settings, principal = self._settings, g.get("principal")
        name = principal.name if principal else ""
        with self._lock:
            if self._by_principal[name] >= settings.max_requests_per_key:
                raise Overloaded("This key has too many requests in flight. Send fewer at once.")
            if self._in_flight >= settings.max_requests:
                raise Unavailable("The gateway is busy. Try again shortly.")
            self._by_principal[name] += 1
            self._in_flight += 1
        g.admitted_as, environ = name, request.environ
        size = int(environ.get("CONTENT_LENGTH", 0))  # gunicorn has checked it
        if "HTTP_TRANSFER_ENCODING" in environ or size > _LARGE_BYTES:
            if not principal and request.authorization is None:
                request.max_content_length = _LARGE_BYTES
            elif size <= settings.max_body_bytes and endpoint != "datasets.upload":  # it streams
                self.acquire_heavy_slot()

    def _release(self, _: BaseException | None) -> None:
        if (name := g.pop("admitted_as", None)) is not None:
            with self._lock:
                self._by_principal[name] -= 1
                self._in_flight -= 1
            if g.pop("has_heavy_slot", False):
                self._heavy_slots.release()


def acquire_heavy_slot() -> None:
    """Waits until this is one of only two heavy requests in the process, until it ends.

    That bounds memory, and leaves the processor to single records.
    """
    current_app.extensions["admission"].acquire_heavy_slot()

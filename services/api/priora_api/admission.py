"""Refuses quickly what a process has no room for, so that what it admits stays quick."""

import threading
from collections import Counter

from flask import Flask

from priora.errors import Overloaded, Unavailable
from priora.runtime.settings import Settings
from priora.runtime.web import current_request
from priora_api.access import CALLER

_LARGE_BYTES = 2**20
_WAIT_SECONDS = 20
_ADMITTED, _HAS_TURN = "priora.admitted", "priora.has_turn"

_turns = threading.Semaphore(2)


def guard(app: Flask, settings: Settings) -> None:
    """Counts the requests in flight, in all and for each key.

    A large body waits for a turn before it is read. A dataset streams, and needs none.
    """
    in_flight: Counter[str | None] = Counter()
    counting = threading.Lock()

    @app.before_request
    def admit() -> None:
        request = current_request()
        if (endpoint := request.endpoint) in ("healthz", "readyz", "scrape"):
            return
        environ = request.environ
        name = key.name if (key := environ.get(CALLER)) else ""
        with counting:
            if in_flight[name] >= settings.max_requests_per_key:
                raise Overloaded("This key has too many requests in flight. Send fewer at once.")
            if in_flight[None] >= settings.max_requests:
                raise Unavailable("The gateway is busy. Try again shortly.")
            in_flight[name] += 1
            in_flight[None] += 1
        environ[_ADMITTED] = name
        size = int(environ.get("CONTENT_LENGTH", 0))  # gunicorn has checked it
        if "HTTP_TRANSFER_ENCODING" in environ or size > _LARGE_BYTES:
            if not key and request.authorization is None:
                request.max_content_length = _LARGE_BYTES
            elif size <= settings.max_body_bytes and endpoint != "datasets.upload":
                take_turn()

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        environ = current_request().environ
        if (name := environ.pop(_ADMITTED, None)) is not None:
            with counting:
                in_flight[name] -= 1
                in_flight[None] -= 1
            if environ.pop(_HAS_TURN, False):
                _turns.release()


def take_turn() -> None:
    """Waits until this is one of two heavy requests in the process.

    That bounds memory, and leaves the processor to single records.
    """
    if _HAS_TURN not in (environ := current_request().environ):
        if not _turns.acquire(timeout=_WAIT_SECONDS):
            raise Unavailable("The gateway is busy with other large requests. Try again.")
        environ[_HAS_TURN] = True

"""JSON logs, a line for each event, that carry the request's id and never a patient's value."""

import logging
import os
import traceback
import warnings
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson
import structlog
from structlog.typing import EventDict

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure(service: str, level: str) -> None:
    def render(_: object, method: str, event: EventDict) -> bytes:
        origin = {"level": method, "service": service, "request_id": request_id.get()}
        line = {"timestamp": datetime.now(UTC), **origin, **_without_error_messages(event)}
        return orjson.dumps(line, default=str, option=orjson.OPT_APPEND_NEWLINE)

    structlog.configure(
        processors=[render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _StandardError(),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)
    # The libraries' warnings are written for programmers, and some quote the data.
    warnings.simplefilter("ignore")


class _StandardError:
    def _write(self, line: bytes) -> None:
        with suppress(OSError):  # a full disk under the log must not fail a stored prediction
            os.write(2, line)

    debug = info = warning = error = _write


class _LibraryHandler(logging.Handler):
    """Passes on what libraries log, without the arguments that they would have put in it."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage() if record.name.startswith("celery") else str(record.msg)
        structlog.get_logger().log(
            min(record.levelno, logging.ERROR),
            message,
            logger=record.name,
            error=record.exc_info[1] if record.exc_info else None,
        )


def _without_error_messages(event: EventDict) -> EventDict:
    """Logs an `error` as its types and where it arose. Its message may quote a patient's value."""
    error = event.pop("error", None)
    while isinstance(error, BaseException):
        event.setdefault("error", []).append(type(error).__name__)
        frames = traceback.extract_tb(error.__traceback__)[-12:]
        event["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        error = error.__cause__
    return event

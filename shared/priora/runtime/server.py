"""Starts a service: its settings, logs and metrics, and gunicorn for those that serve HTTP."""

import gc
import os
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from priora.errors import PrioraError
from priora.runtime import logs, metrics
from priora.runtime.settings import Settings, read_settings
from priora.runtime.supervisor import SUPERVISED
from priora.runtime.worker import Worker

_SILENT_SECONDS = 15
_SPARE_THREADS = 16
"""Threads beyond those for admitted requests. They answer probes, and refuse the excess."""


@contextmanager
def running(service: str, *required: str) -> Iterator[Settings]:
    """Wraps the whole life of a service's first process."""
    os.umask(0o077)
    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    logs.configure(service, "info")
    try:
        settings = read_settings(*required)
        logs.configure(service, settings.log_level)
        with metrics.shared_counts():
            yield settings
    except PrioraError as error:
        structlog.get_logger().error("cannot start", reason=str(error), error=error)
        sys.exit(1)


class Server(BaseApplication):  # type: ignore[misc]
    """Gunicorn's threaded workers. Each makes its own application, after it has been forked.

    `GUNICORN_CMD_ARGS` adds to these settings, as it does for gunicorn's own command.
    """

    def __init__(self, create_app: Callable[[Settings], Flask], settings: Settings) -> None:
        self._create_app, self._settings = create_app, settings
        super().__init__()

    def load_config(self) -> None:
        settings = self._settings
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        chosen = {
            "bind": f"{host}:{settings.port}",
            "workers": settings.web_workers,
            "worker_class": Worker,
            "threads": settings.max_requests + _SPARE_THREADS,
            "keepalive": 75,  # outlasts the usual proxy's 60 seconds, so the proxy closes first
            "timeout": 300,  # a cold start compiles the engine
            "graceful_timeout": 25,
            "control_socket_disable": True,
            "when_ready": _limit_silence,
            "logger_class": _RelayedLogger,
        }
        added = vars(self.cfg.parser().parse_args(self.cfg.get_cmd_args_from_env()))
        chosen |= {name: value for name, value in added.items() if value not in (None, [])}
        for name, value in chosen.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = self._create_app(self._settings)
        # What is alive now lives for good, so the collector need not walk it again for each batch.
        gc.freeze()
        gc.set_threshold(20_000)
        return app


class _RelayedLogger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.loglevel = self.LOG_LEVELS["warning"]
        self.error_log.propagate = True


def _limit_silence(server: Any) -> None:
    """Gunicorn would wait for ever on a caller whose link died. Connections inherit this limit."""
    for listener in server.LISTENERS:
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _SILENT_SECONDS, 0))


def _stop_with_supervisor() -> None:
    """The supervisor holds the other end of standard input, so it closes if that is killed."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)

"""Starts a service: its settings, logs and metrics, and gunicorn for those that serve HTTP."""

import gc
import os
import signal
import socket
import struct
import sys
import threading
import time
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

_SOCKET_TIMEOUT_SECONDS = 15
"""How long a caller may stall in the middle of a request or a reply."""
_PARENT_POLL_SECONDS = 0.25
_SPARE_THREADS = 16
"""Threads beyond those for admitted requests. They answer probes, and refuse the excess."""


@contextmanager
def running(service: str, *required: str) -> Iterator[Settings]:
    """Wraps the whole life of a service's first process."""
    os.umask(0o077)
    if supervisor := os.environ.pop(SUPERVISED, None):
        _stop_when_orphaned(int(supervisor))
    logs.configure(service, "info")
    try:
        settings = read_settings(*required)
        logs.configure(service, settings.log_level)
        with metrics.shared_metrics():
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
            "worker_class": "gthread",
            "threads": settings.max_requests + _SPARE_THREADS,
            "keepalive": 75,  # outlasts the usual proxy's 60 seconds, so the proxy closes first
            "timeout": 300,  # a cold start compiles the engine
            "graceful_timeout": 25,
            "control_socket_disable": True,
            "when_ready": _set_socket_timeouts,
            # Otherwise an orphan holds the port for as long as its callers keep connections alive.
            "post_fork": lambda _, worker: _stop_when_orphaned(worker.ppid),
            "logger_class": _PropagatingLogger,
        }
        added = vars(self.cfg.parser().parse_args(self.cfg.get_cmd_args_from_env()))
        chosen |= {name: value for name, value in added.items() if value not in (None, [])}
        for name, value in chosen.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = self._create_app(self._settings)
        # A large batch allocates enough to trigger many collections. Start-up objects are exempted
        # from them, and the threshold is ten times Python's default.
        gc.freeze()
        gc.set_threshold(20_000)
        return app


class _PropagatingLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's warnings to the root logger, which writes them as JSON."""

    def setup(self, cfg: Any) -> None:
        self.loglevel = self.LOG_LEVELS["warning"]
        self.error_log.propagate = True


def _set_socket_timeouts(server: Any) -> None:
    """Gunicorn would wait for ever on a caller whose link died. Connections inherit this limit."""
    timeout = struct.pack("ll", _SOCKET_TIMEOUT_SECONDS, 0)
    for listener in server.LISTENERS:
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, option, timeout)


def _stop_when_orphaned(parent: int) -> None:
    """Shuts this process down gracefully once `parent` has died."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()

"""Runs the three services on one machine, and restarts any that stops."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

import psutil

from priora.errors import Conflict, Unavailable
from priora.runtime import home
from priora.runtime.settings import Settings

SUPERVISED = "PRIORA_SUPERVISED"
"""Holds the supervisor's process id, so that a service can stop if the supervisor is killed."""
_GRACE_SECONDS = 5
"""How long Ctrl-C waits for requests in flight before the services are killed."""
_LOOPBACK = "127.0.0.1"


class _Child:
    def __init__(self, package: str, environment: Mapping[str, str]) -> None:
        self.package, self._environment = package, {**environment, SUPERVISED: str(os.getpid())}
        self.start()

    def start(self) -> None:
        # -P keeps files in the user's working folder from standing in for modules.
        command = [sys.executable, "-P", "-m", self.package]
        self.process = subprocess.Popen(command, env=self._environment, stdin=subprocess.DEVNULL)


@dataclass(frozen=True)
class Platform:
    """The running services. `stopping` is set by SIGINT or SIGTERM."""

    url: str
    admin_key: str
    stopping: threading.Event


@contextmanager
def supervise(settings: Settings) -> Iterator[Platform]:
    """Yields once predictions can be served, and leaves no process behind.

    SIGINT and SIGTERM interrupt whatever the block is doing, and end it quietly.
    """
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    inference_port, trainer_port = _reserve_ports(settings)
    key = settings.admin_key.get_secret_value() if settings.admin_key else None
    key = key or home.admin_key(settings.home)
    common = {
        **os.environ,
        "PRIORA_HOME": str(settings.home),
        "PRIORA_LOG_LEVEL": settings.log_level,
        "PRIORA_INFERENCE_URL": f"http://{_LOOPBACK}:{inference_port}",
        "PRIORA_INFERENCE_TOKEN": home.new_secret(),
    }
    inner = common | {"PRIORA_HOST": _LOOPBACK}
    environments = {
        "priora_api": common | {"PRIORA_ADMIN_KEY": key, "PRIORA_PORT": str(settings.port)},
        "priora_inference": inner | {"PRIORA_PORT": str(inference_port)},
        "priora_trainer": inner | {"PRIORA_PORT": str(trainer_port)},
    }
    host = {"0.0.0.0": _LOOPBACK, "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
    platform = Platform(url, key, threading.Event())
    children: list[_Child] = []
    restarter = threading.Thread(target=_restart_stopped, args=(children, platform.stopping))
    _on_stop_signals(signal.default_int_handler)
    try:
        children.extend(_Child(*each) for each in environments.items())
        home.url_file(settings.home).write_text(url)
        _wait_until_ready(url, children)
        restarter.start()
        with suppress(KeyboardInterrupt):
            yield platform
    finally:
        _on_stop_signals(signal.SIG_IGN)
        platform.stopping.set()
        if restarter.is_alive():
            restarter.join()
        home.url_file(settings.home).unlink(missing_ok=True)
        _stop(children)


def _on_stop_signals(handler: Callable[..., object] | int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _reserve_ports(settings: Settings) -> list[int]:
    """Two free ports, having checked that the gateway's is free too."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with ExitStack() as held:
        try:
            held.enter_context(socket.create_server((settings.host, settings.port), family=family))
        except OSError as error:
            raise Conflict(
                f"Cannot listen on {settings.host}:{settings.port}, which may be in use. "
                "Stop what is there, or set PRIORA_PORT to another port."
            ) from error
        free = [held.enter_context(socket.create_server((_LOOPBACK, 0))) for _ in range(2)]
        return [listener.getsockname()[1] for listener in free]


def _wait_until_ready(url: str, children: list[_Child]) -> None:
    direct = build_opener(ProxyHandler({}))
    while True:
        with suppress(OSError), direct.open(f"{url}/readyz", timeout=2):
            return
        for child in children:
            if child.process.poll() is not None:
                raise Unavailable(f"{child.package} could not start. Its log, above, says why.")
        time.sleep(0.05)


def _restart_stopped(children: list[_Child], stopping: threading.Event) -> None:
    while not stopping.wait(0.5):
        for child in children:
            if child.process.poll() is not None:
                child.start()


def _stop(children: list[_Child]) -> None:
    """Asks each service to finish. A step that is cut short is run again after the next start."""
    family: list[psutil.Process] = []
    for child in children:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(child.process.pid)
            family += [parent, *parent.children(recursive=True)]
        child.process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(deadline - time.monotonic(), 0))
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    for child in children:
        child.process.wait()

"""Prometheus metrics that add up over a service's processes.

Each process counts in files named after its slot. One that replaces another takes over its slot
and its counts, so counters never fall and the files do not multiply.
"""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from prometheus_client import CollectorRegistry, generate_latest, multiprocess, values
from prometheus_client.registry import Collector

_FOLDER, _MEMORY = "PROMETHEUS_MULTIPROC_DIR", "/dev/shm"


@contextmanager
def shared_metrics() -> Iterator[None]:
    """Gives a service's first process the folder in which it and its children count."""
    in_memory = _MEMORY if os.access(_MEMORY, os.W_OK) else None  # a full disk would break them
    owner, folder = os.getpid(), mkdtemp(prefix="priora-metrics-", dir=in_memory)
    os.environ[_FOLDER] = folder
    join_shared_metrics()
    try:
        yield
    finally:
        if os.getpid() == owner:  # a forked worker also leaves through here
            shutil.rmtree(folder)


def join_shared_metrics() -> None:
    values.ValueClass = values.MultiProcessValue(lambda: _slot(os.getpid()))


def exposition(collectors: Iterable[Collector] = ()) -> bytes:
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    for collector in collectors:
        registry.register(collector)
    return generate_latest(registry)


@cache
def _slot(_process: int) -> int:
    """The lowest slot that no living process holds. The lock on it ends with the process."""
    for slot in count():
        lock = os.open(Path(os.environ[_FOLDER], f"{slot}.slot"), os.O_CREAT | os.O_WRONLY, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(lock)
    return slot

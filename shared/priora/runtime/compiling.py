"""Lets one process compile kernels while the others wait, and then load them from numba's cache."""

import fcntl
import inspect
from collections.abc import Callable
from pathlib import Path


def compile_exclusively(warm: Callable[[], None]) -> None:
    """The lock is on the function's own source file, which all who share the cache can open."""
    with Path(inspect.getfile(warm)).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        warm()

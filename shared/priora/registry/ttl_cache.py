"""A short time-to-live cache for keys, aliases and sites, which every request reads.

A writer waits for the cache to expire before it returns. So an acknowledged change is visible on
every replica, without invalidation messages.
"""

import threading
import time
from collections.abc import Callable

_TTL_SECONDS = 0.25
"""Long enough to save nearly every read under load, and short enough for writers to wait."""
_MAX_ENTRIES = 10_000  # bounds memory


def ttl_cached[*Arguments, Value](
    read: Callable[[*Arguments], Value],
) -> Callable[[*Arguments], Value]:
    """An entry's TTL starts before its read does. A read that raises is not cached."""
    recent: dict[tuple[*Arguments], tuple[float, Value]] = {}
    lock = threading.Lock()

    def cached_read(*arguments: *Arguments) -> Value:
        now = time.monotonic()
        if (entry := recent.get(arguments)) and entry[0] > now:
            return entry[1]
        # Concurrent misses share one read (single flight), unless the database is slow.
        locked = lock.acquire(timeout=_TTL_SECONDS)
        try:
            if not (entry := recent.get(arguments)) or entry[0] <= now:
                if len(recent) > _MAX_ENTRIES:
                    recent.clear()
                entry = recent[arguments] = (time.monotonic() + _TTL_SECONDS, read(*arguments))
            return entry[1]
        finally:
            if locked:
                lock.release()

    return cached_read


def wait_for_cache_expiry() -> None:
    time.sleep(_TTL_SECONDS)

"""Keys, aliases and sites are read for every request, and seldom change.

A reader may reuse what it read for a moment, and a writer waits that moment out before it
returns. So once a change has been acknowledged, no request anywhere is served without it.
"""

import threading
import time
from collections.abc import Callable

_MOMENT = 0.25


def remembered[*Arguments, Value](
    read: Callable[[*Arguments], Value],
) -> Callable[[*Arguments], Value]:
    """`read`, with its results reused for a moment. A read that raises is not remembered."""
    recent: dict[tuple[*Arguments], tuple[float, Value]] = {}
    reading = threading.Lock()

    def recall(*arguments: *Arguments) -> Value:
        asked = time.monotonic()
        if (entry := recent.get(arguments)) and entry[0] > asked:
            return entry[1]
        # Threads that miss together share one read, unless the database is slow to answer.
        turn = reading.acquire(timeout=_MOMENT)
        try:
            if not (entry := recent.get(arguments)) or entry[0] <= asked:
                if len(recent) > 10_000:
                    recent.clear()
                entry = recent[arguments] = (time.monotonic() + _MOMENT, read(*arguments))
            return entry[1]
        finally:
            if turn:
                reading.release()

    return recall


def outwait_readers() -> None:
    time.sleep(_MOMENT)

"""Batches concurrent requests, because the HTTP call and the database commit dominate latency.

Whatever arrives while a batch is being processed goes in the next. There is no background thread:
the first request in a queue processes the batch for all that wait behind it.
"""

import threading
import time
from collections.abc import Callable, Hashable, Sequence

_MAX_BATCH = 100
"""Larger batches save little more, and add their whole time to every member's latency."""
_LINGER_SECONDS, _LINGER_STEPS = 0.001, 10
"""A batch waits while its queue keeps growing, which saves a tenth of the CPU at saturation. A
request that is alone never waits."""


class _Waiter[Item, Result]:
    result: Result

    def __init__(self, item: Item) -> None:
        self.item, self.done = item, False
        self.error: BaseException | None = None
        self.wake = threading.Lock()  # used as a one-shot event, which is cheaper than an Event
        self.wake.acquire()


class RequestBatcher[Item, Result]:
    def __init__(self) -> None:
        self._queues: dict[Hashable, list[_Waiter[Item, Result]]] = {}
        self._lock = threading.Lock()

    def submit(
        self, key: Hashable, item: Item, process: Callable[[list[Item]], Sequence[Result]]
    ) -> Result:
        """The result for `item`. All who share a `key` must pass an equivalent `process`."""
        waiter: _Waiter[Item, Result] = _Waiter(item)
        with self._lock:
            is_first = key not in self._queues
            self._queues.setdefault(key, []).append(waiter)
        if not is_first:
            waiter.wake.acquire()
        if not waiter.done:
            self._process_next(key, process)
        if waiter.error:
            raise waiter.error
        return waiter.result

    def _process_next(
        self, key: Hashable, process: Callable[[list[Item]], Sequence[Result]]
    ) -> None:
        queue, size = self._queues[key], 1
        for _ in range(_LINGER_STEPS):
            if not size < len(queue) < _MAX_BATCH:
                break
            size = len(queue)
            time.sleep(_LINGER_SECONDS)
        with self._lock:
            batch, queue[:] = queue[:_MAX_BATCH], queue[_MAX_BATCH:]
        try:
            for waiter, result in zip(batch, process([w.item for w in batch]), strict=True):
                waiter.result = result
        except BaseException as error:
            for waiter in batch:
                waiter.error = error
        for waiter in batch:
            waiter.done = True
            waiter.wake.release()
        with self._lock:
            if queue:
                queue[0].wake.release()
            else:
                del self._queues[key]

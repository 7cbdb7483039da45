"""Lets concurrent requests share one call.

Whatever arrives while a call is in flight goes in the next. There is no timer and no thread of its
own: the first in line makes the call for all who are waiting behind it.
"""

import threading
from collections.abc import Callable, Hashable, Sequence

_MOST_IN_A_CALL = 100


class _Ticket[Item, Result]:
    result: Result

    def __init__(self, item: Item) -> None:
        self.item, self.served = item, False
        self.failure: BaseException | None = None
        self.called = threading.Lock()
        self.called.acquire()


class Sharing[Item, Result]:
    def __init__(self) -> None:
        self._lines: dict[Hashable, list[_Ticket[Item, Result]]] = {}
        self._lock = threading.Lock()

    def call(
        self, line: Hashable, item: Item, work: Callable[[list[Item]], Sequence[Result]]
    ) -> Result:
        """The result for `item`. Everyone in one `line` must bring the same `work`."""
        ticket: _Ticket[Item, Result] = _Ticket(item)
        with self._lock:
            first = line not in self._lines
            self._lines.setdefault(line, []).append(ticket)
        if not first:
            ticket.called.acquire()
        if not ticket.served:
            self._serve(line, work)
        if ticket.failure:
            raise ticket.failure
        return ticket.result

    def _serve(self, line: Hashable, work: Callable[[list[Item]], Sequence[Result]]) -> None:
        with self._lock:
            waiting = self._lines[line]
            tickets, waiting[:] = waiting[:_MOST_IN_A_CALL], waiting[_MOST_IN_A_CALL:]
        try:
            for ticket, result in zip(tickets, work([t.item for t in tickets]), strict=True):
                ticket.result = result
        except BaseException as failure:
            for ticket in tickets:
                ticket.failure = failure
        for ticket in tickets:
            ticket.served = True
            ticket.called.release()
        with self._lock:
            if waiting:
                waiting[0].called.release()
            else:
                del self._lines[line]

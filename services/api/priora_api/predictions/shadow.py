"""Scores live traffic with a model's `shadow` version, in a background thread."""

import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import structlog

from priora.registry import Registry
from priora.registry.database import Document
from priora.registry.predictions import NewPrediction
from priora.registry.versions import Version

log = structlog.get_logger()

# These bound the records that wait in memory. Past them, the shadow sees a sample of the traffic.
_QUEUED_BATCHES, _RECORDS_PER_BATCH = 64, 1000


class ShadowScorer:
    """`answer` takes a version, options and raw records."""

    def __init__(
        self,
        registry: Registry,
        answer: Callable[[Version, Document, Sequence[Any]], list[Document]],
    ) -> None:
        self._registry, self._answer = registry, answer
        self._queue = queue.Queue[tuple[Version, Document, Sequence[NewPrediction]]](
            _QUEUED_BATCHES
        )
        threading.Thread(target=self._run, name="shadow", daemon=True).start()

    def enqueue(self, served: Version, options: Document, rows: Sequence[NewPrediction]) -> None:
        with suppress(Exception):  # whatever is wrong with the shadow, the replies must go out
            shadow = self._registry.aliases.shadow(served.model)
            if rows and shadow and shadow.number != served.number and "classifier" not in options:
                self._queue.put_nowait((shadow, options, rows[:_RECORDS_PER_BATCH]))

    def _run(self) -> None:
        while True:
            try:
                self._score(*self._queue.get())
            except Exception as error:
                log.warning("the shadow could not score", error=error)

    def _score(self, shadow: Version, options: Document, rows: Sequence[NewPrediction]) -> None:
        results = self._answer(shadow, options | {"include": ()}, [row.record for row in rows])
        by_id = {
            row.id: {
                "version": shadow.number,
                "prediction": result.get("prediction"),
                "probabilities": result.get("probabilities"),
            }
            for row, result in zip(rows, results, strict=True)
        }
        self._registry.predictions.set_shadows(by_id)

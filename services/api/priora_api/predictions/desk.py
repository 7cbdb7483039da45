"""Gets valid records answered, and stores each answer before it is given."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from priora.registry import Registry
from priora.registry.database import Document
from priora.registry.predictions import NewPrediction
from priora.registry.versions import Version
from priora.runtime import problems
from priora_api.inference import Inference
from priora_api.predictions import counts
from priora_api.predictions.shadow import Shadow
from priora_api.predictions.sharing import Sharing

_RECORDS_IN_A_HOP = 1000
"""A large batch goes in parts, between which single records get their turn."""


class Sender(NamedTuple):
    caller: str
    owner: str
    request_id: str


class Visit(NamedTuple):
    """One patient's record, who sent it, and the id that its prediction will have."""

    id: str
    record: Mapping[str, Any]
    sender: Sender
    subject: str | None = None
    source: Document | None = None


class Desk:
    """`options` may hold `include`, `prevalence` and `classifier`."""

    def __init__(self, registry: Registry, inference: Inference) -> None:
        self._registry, self._inference = registry, inference
        self._sharing: Sharing[Visit, Document] = Sharing()
        self._shadow = Shadow(registry, inference)

    def answer(self, version: Version, options: Document, visit: Visit) -> Document:
        line = (version.origin, orjson.dumps(options))
        answer = self._sharing.call(line, visit, lambda all: self.answers(version, options, all))
        if "error" in answer:
            raise problems.error_of(answer["error"])
        return answer

    def answers(
        self, version: Version, options: Document, visits: Sequence[Visit]
    ) -> list[Document]:
        """An answer or an `error` for each visit. The answers are stored all or none."""
        request_ids = dict.fromkeys(visit.sender.request_id for visit in visits)
        records, now = [visit.record for visit in visits], time.time()
        results = self.explore(version, options, records, list(request_ids))
        answered = (now, version.model, version.number)
        rows = [
            NewPrediction(id, *answered, *sender, subject, record, result, options, source)
            for (id, record, sender, subject, source), result in zip(visits, results, strict=True)
            if "error" not in result
        ]
        self._registry.predictions.add(rows)
        counts.count_answers(version, [row.answer for row in rows])
        self._shadow.follow(version, options, rows)
        return results

    def explore(
        self,
        version: Version,
        options: Document,
        records: Sequence[Mapping[str, Any]],
        request_ids: Sequence[str] = (),
    ) -> list[Document]:
        """The same results, with nothing stored."""
        results: list[Document] = []
        for start in range(0, len(records), _RECORDS_IN_A_HOP):
            body = {"records": records[start : start + _RECORDS_IN_A_HOP], **options}
            results += self._inference.ask(version, "predict", body, request_ids)["results"]
        return results

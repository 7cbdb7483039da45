"""Makes predictions, for every protocol: validates records, gets answers, and stores them."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from threading import Lock
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache, cached

from priora.codebook import Codebook
from priora.codebook.records import ParsedRecord, RecordSchema
from priora.errors import InvalidInput, TooLarge
from priora.registry import Registry
from priora.registry.database import Document
from priora.registry.idempotency import IdempotencyKey
from priora.registry.predictions import NewPrediction
from priora.registry.versions import Version
from priora.runtime import logs
from priora.runtime.problems import error_of, problem_of
from priora_api.auth.principal import Principal
from priora_api.inference import InferenceClient
from priora_api.predictions.batcher import RequestBatcher
from priora_api.predictions.metrics import count_predictions
from priora_api.predictions.shadow import ShadowScorer

EXTRAS = ("interval", "explanation", "next_test")
"""What `include` may name."""

_RECORDS_PER_CALL = 1000
"""A large batch is parsed and sent in parts, which bounds memory and lets single records in."""
_CACHED_SCHEMAS = 256


@dataclass(frozen=True, kw_only=True)
class PredictionRequest:
    """One `record` or many `records`, of raw values, and how they are to be answered.

    `source` says how an adapter read the record, and is stored with the prediction.
    """

    version: Version
    record: Any = None
    records: Sequence[Any] | None = None
    subject: str | None = None
    subjects: Sequence[str | None] = ()
    include: Collection[str] = ()
    prevalence: Mapping[str, float] | float | None = None
    site: str | None = None
    classifier: str | None = None
    source: Document | None = None
    idempotency_key: IdempotencyKey | None = None


class Attempt(NamedTuple):
    """What a repeated request takes from its first attempt, so that it gets the same answer."""

    id: str
    version: Version
    options: Document
    choices: Document


type _Parsed = ParsedRecord | InvalidInput


class PredictionService:
    def __init__(
        self,
        registry: Registry,
        inference: InferenceClient,
        codebook: Callable[[Version], Codebook],
        max_batch: int,
    ) -> None:
        self._registry, self._inference, self._max_batch = registry, inference, max_batch
        cache = cached(LRUCache(_CACHED_SCHEMAS), lambda version: version.origin, Lock())
        self.record_schema = cache(lambda version: RecordSchema.of(codebook(version)))
        self._batcher = RequestBatcher[tuple[NewPrediction, _Parsed], Document]()
        self._shadow = ShadowScorer(registry, self._answer_raw)

    def predict(self, principal: Principal, request: PredictionRequest) -> Document:
        """The answer, or `results` for `records`. Every answer is stored before it is returned."""
        self._check_size(request)
        id, version, options, _ = self.first_attempt(principal, request)
        parse = self.record_schema(version).parse
        store = partial(self._answer_and_store, version, options)
        row = partial(
            NewPrediction,
            created_at=time.time(),
            model=version.model,
            version=version.number,
            caller=principal.name,
            owner=principal.owner,
            request_id=logs.request_id.get() or "",
            answer={},
            options=options,
            source=request.source,
        )
        if request.records is None:
            # Parsed here, so that a slow or invalid record holds up no other caller's.
            if isinstance(parsed := parse(request.record), InvalidInput):
                raise parsed
            answer = self._batcher.submit(
                (version.origin, orjson.dumps(options)),
                (row(id, record=request.record, subject=request.subject), parsed),
                lambda batch: store(*zip(*batch, strict=True)),
            )
            return _single_reply(version, answer)
        subjects = request.subjects or [request.subject] * len(request.records)
        rows = [
            row(f"{id}{at:06}", record=record, subject=subjects[at])
            for at, record in enumerate(request.records)
        ]
        return _batch_reply(version, store(rows, map(parse, request.records)))

    def explore(self, principal: Principal, request: PredictionRequest) -> Document:
        """The same reply, without ids. Nothing is stored."""
        self._check_size(request)
        version, options = request.version, self._options(principal, request)
        if request.records is None:
            return _single_reply(version, *self._answer_raw(version, options, [request.record]))
        return _batch_reply(version, self._answer_raw(version, options, request.records))

    def first_attempt(
        self, principal: Principal, request: PredictionRequest, **choices: Any
    ) -> Attempt:
        """Records the request's id, version and options, or on a retry recovers them.

        An adapter whose record depends on the version, or on `choices` such as the time, calls
        this before it reads the record.
        """
        version, options = request.version, self._options(principal, request)
        first = self._registry.idempotency.first_attempt(
            request.idempotency_key, version=version.number, options=options, **choices
        )
        if first["version"] != version.number:
            version = self._registry.versions.get(version.model, first["version"])
        return Attempt(first["id"], version, first["options"], first)

    def prevalence(
        self, principal: Principal, version: Version, given: Any = None, site: str | None = None
    ) -> Any:
        """The `given` prevalence, else that of `site`, else of the principal's site, else None."""
        if given is not None or not (name := site or principal.site):
            return given
        stored = self._registry.sites.prevalence(version.model, name)
        if stored is None and site:
            raise InvalidInput(f"No prevalence is stored for the site {site!r}.", fields=["site"])
        return stored

    def _check_size(self, request: PredictionRequest) -> None:
        if (count := len(request.records or ())) > self._max_batch:
            raise TooLarge(
                f"The batch has {count:,} records, and the limit is {self._max_batch:,}. "
                "Send it in parts.",
                fields=["records"],
            )

    def _options(self, principal: Principal, request: PredictionRequest) -> Document:
        version, classifier = request.version, request.classifier
        prevalence = self.prevalence(principal, version, request.prevalence, request.site)
        if classifier not in (None, "network") and classifier not in version.baselines:
            known = ", ".join(["network", *version.baselines])
            raise InvalidInput(
                f"{version} has no classifier {classifier!r}. It has: {known}.",
                fields=["classifier"],
            )
        options = {
            "include": sorted(set(request.include)) or None,
            "prevalence": prevalence,
            "classifier": None if classifier == "network" else classifier,
        }
        return {name: value for name, value in options.items() if value is not None}

    def _answer_and_store(
        self,
        version: Version,
        options: Document,
        batch: Sequence[NewPrediction],
        parsed: Iterable[_Parsed],
    ) -> list[Document]:
        """An answer with its id, or an `error`, for each. The answers are stored all or none."""
        request_ids = dict.fromkeys(row.request_id for row in batch)
        answers = self._answer(version, options, parsed, request_ids)
        answered = [row._replace(answer=a) for row, a in zip(batch, answers, strict=True)]
        rows = [row for row in answered if "error" not in row.answer]
        self._registry.predictions.add(rows)
        count_predictions(version, [row.answer for row in rows])
        self._shadow.enqueue(version, options, rows)
        return [
            row.answer if "error" in row.answer else {"id": row.id, **row.answer}
            for row in answered
        ]

    def _answer_raw(
        self, version: Version, options: Document, records: Sequence[Any]
    ) -> list[Document]:
        return self._answer(version, options, map(self.record_schema(version).parse, records))

    def _answer(
        self,
        version: Version,
        options: Document,
        records: Iterable[_Parsed],
        request_ids: Collection[str] = (),
    ) -> list[Document]:
        """The inference service's answer for each valid record, and an `error` for the others."""
        results: list[Document] = []
        for part in batched(records, _RECORDS_PER_CALL, strict=False):
            valid = [record for record in part if not isinstance(record, InvalidInput)]
            body = {"records": valid, **options}
            reply = self._inference.ask(version, "diagnose", body, request_ids) if valid else {}
            answers = iter(reply.get("results", ()))
            results += [
                {"error": problem_of(record)} if isinstance(record, InvalidInput) else next(answers)
                for record in part
            ]
        return results


def _single_reply(version: Version, answer: Document) -> Document:
    if "error" in answer:
        raise error_of(answer["error"])
    id = {"id": answer["id"]} if "id" in answer else {}
    return {**id, "model": version.model, "version": version.number, **answer}


def _batch_reply(version: Version, results: list[Document]) -> Document:
    return {"model": version.model, "version": version.number, "results": results}

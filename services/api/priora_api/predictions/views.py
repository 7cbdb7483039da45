"""A record's way in: the request's schema, its version's schema, the desk, the reply."""

from collections.abc import Callable, Mapping
from typing import Any

from flask import Response

from priora.errors import InvalidInput, TooLarge
from priora.registry.database import Document
from priora.registry.versions import Version
from priora.runtime import logs
from priora.runtime.problems import error_of, problem_of
from priora.runtime.web import json_body, json_reply
from priora.study.sections import load
from priora_api import idempotency
from priora_api.access import allow, any_key, caller
from priora_api.admission import take_turn
from priora_api.predictions.desk import Sender, Visit
from priora_api.predictions.schemas import ConsultationReplySchema, ConsultationSchema, schema_for
from priora_api.routing import OBJECT_REPLY, Blueprint
from priora_api.sites import prevalence_of
from priora_api.wiring import gateway

blueprint = Blueprint("diagnosis", "Probabilities for a patient.")

_MANY_RECORDS = 100

# These views parse and reply by hand: smorest's decorators would add a fifth to their cost.
_DOCUMENTATION = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": ConsultationSchema}},
    },
    "responses": {
        "200": {
            "description": "The answer, or `results`.",
            "content": {"application/json": {"schema": ConsultationReplySchema}},
        }
    },
}


@blueprint.post("/models/<ref>/predict")
@allow("predict")
@blueprint.doc(**_DOCUMENTATION, parameters=[idempotency.HEADER])
def predict(ref: str) -> Response:
    """Diagnose one patient or many. Every answer is stored before it is given."""
    asked = _read_request()
    if "record" in asked:
        return json_reply(consult(ref, asked))
    version, options, id = _settle(ref, asked)
    sender, records = _sender(), asked["records"]
    subjects = asked.get("subjects") or [asked.get("subject")] * len(records)

    def answer(rows: list[int]) -> list[Document]:
        visits = [Visit(f"{id}{r:06}", records[r], sender, subjects[r]) for r in rows]
        results = gateway().desk.answers(version, options, visits)
        return [
            result if "error" in result else {"id": visit.id, **result}
            for visit, result in zip(visits, results, strict=True)
        ]

    return json_reply({**_named(version), "results": _results(version, records, answer)})


@blueprint.post("/models/<ref>/explore")
@allow("predict", "train")
@blueprint.doc(**_DOCUMENTATION)
def explore(ref: str) -> Response:
    """Answer as `predict` does, and store nothing. This is for what-ifs, not for patients."""
    asked, version = _read_request(), gateway().resolve(ref)
    options, records = options_of(version, asked), asked.get("records", [asked.get("record")])
    results = _results(
        version,
        records,
        lambda rows: gateway().desk.explore(version, options, [records[row] for row in rows]),
    )
    if "records" in asked:
        return json_reply({**_named(version), "results": results})
    if "error" in results[0]:
        raise error_of(results[0]["error"])
    return json_reply(_named(version) | results[0])


@blueprint.get("/models/<ref>/schema")
@any_key
@blueprint.doc(responses=OBJECT_REPLY)
def record_schema(ref: str) -> Any:
    """Get the JSON Schema of a version's records: its fields, units and allowed values."""
    version = gateway().resolve(ref)
    return {"title": str(version), **gateway().record_schema(version).json_schema()}


def consult(ref: str, asked: Mapping[str, Any], source: Document | None = None) -> Document:
    """The stored answer to one `record`. `source` tells how it was read from another format."""
    version, options, id = _settle(ref, asked)
    if fault := gateway().record_schema(version).fault(asked["record"]):
        raise fault
    visit = Visit(id, asked["record"], _sender(), asked.get("subject"), source)
    return {"id": id, **_named(version), **gateway().desk.answer(version, options, visit)}


def _read_request() -> dict[str, Any]:
    body = json_body()
    asked: dict[str, Any] = load(schema_for(body), body)
    if (count := len(asked.get("records", ()))) > (limit := gateway().settings.max_batch):
        raise TooLarge(
            f"The batch has {count:,} records, and the limit is {limit:,}. Send it in parts.",
            fields=["records"],
        )
    if count > _MANY_RECORDS:
        take_turn()
    return asked


def _settle(ref: str, asked: Mapping[str, Any]) -> tuple[Version, Document, str]:
    """A repeated request gets its first attempt's version, options and id, and so its answer."""
    version = gateway().resolve(ref)
    first = idempotency.settle(version=version.number, options=options_of(version, asked))
    if first["version"] != version.number:
        version = gateway().resolve(f"{version.model}@{first['version']}")
    return version, first["options"], first["id"]


def options_of(version: Version, asked: Mapping[str, Any]) -> Document:
    prevalence, classifier = prevalence_of(version, asked), asked.get("classifier")
    if classifier not in (None, "network") and classifier not in version.baselines:
        known = ", ".join(["network", *version.baselines])
        raise InvalidInput(
            f"{version} has no classifier {classifier!r}. It has: {known}.", fields=["classifier"]
        )
    options = {
        "include": sorted(set(asked.get("include", ()))) or None,
        "prevalence": prevalence,
        "classifier": None if classifier == "network" else classifier,
    }
    return {name: value for name, value in options.items() if value is not None}


def _results(
    version: Version, records: list[Any], answer: Callable[[list[int]], list[Document]]
) -> list[Document]:
    """A result for each record: its fault, or what `answer` gives for the rows that have none."""
    faults = list(map(gateway().record_schema(version).fault, records))
    answers = iter(answer([row for row, fault in enumerate(faults) if fault is None]))
    return [next(answers) if fault is None else {"error": problem_of(fault)} for fault in faults]


def _sender() -> Sender:
    key = caller()
    return Sender(key.name, key.owner, logs.request_id.get() or "")


def _named(version: Version) -> Document:
    return {"model": version.model, "version": version.number}

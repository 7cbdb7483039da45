"""HTTP routes for stored predictions: search, outcomes and erasure.

A key sees its own site's predictions, and an admin all. A monitor sees all, without patients'
names or values. Subjects are sent in bodies, because URLs end up in logs.
"""

import math
import time
from dataclasses import replace
from typing import Any

from marshmallow import Schema, fields

from priora.errors import InvalidInput, NotFound
from priora.registry.database import Paging
from priora.registry.predictions import Prediction, PredictionFilter
from priora.study.schemas import NameField, StrictSchema, about
from priora_api import idempotency
from priora_api.auth.access import allow, current_principal
from priora_api.predictions.schemas import AnswerSchema
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, one_line, page_of, version_number

blueprint = Blueprint("predictions", "What was answered, and what turned out to be true.")

_FIELDS_WITHOUT_PATIENT_DATA = (
    "id",
    "created_at",
    "model",
    "version",
    "caller",
    "request_id",
    "shadow",
    "outcome",
)


class PredictionSchema(AnswerSchema):
    id = fields.String(required=True)
    created_at = Timestamp(required=True)
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    caller = fields.String(required=True, metadata=about("The name of the key that asked."))
    request_id = fields.String()
    subject = fields.String(allow_none=True)
    record = fields.Dict(metadata=about("As it was sent, or as it was read from FHIR."))
    options = fields.Dict(allow_none=True, metadata=about("`include`, `prevalence`, `classifier`."))
    source = fields.Dict(
        allow_none=True, metadata=about("What FHIR gave, and what was passed over.")
    )
    shadow = fields.Dict(allow_none=True, metadata=about("The shadow version's answer."))
    feedback = fields.Dict(allow_none=True, metadata=about("What a clinician did with the card."))
    outcome = fields.String(allow_none=True)
    outcome_at = Timestamp(allow_none=True)


class SearchSchema(PagingSchema):
    model = fields.String()
    version = fields.Integer(validate=version_number)
    labelled = fields.Boolean(metadata=about("Whether the outcome is known."))
    since = Timestamp()
    until = Timestamp()


class SubjectSchema(StrictSchema):
    subject = fields.String(required=True, validate=one_line)
    owner = fields.String(
        metadata=about("For an admin: whose subject it is, as `site:NAME` or a key's name.")
    )


class SubjectSearchSchema(SearchSchema):
    subject = fields.String(validate=one_line)


class OutcomeSchema(StrictSchema):
    outcome = NameField(required=True, metadata=about("The confirmed class."))


class SubjectOutcomeSchema(SubjectSchema, OutcomeSchema):
    pass


class CountSchema(Schema):
    predictions = fields.Integer(required=True, metadata=about("How many were changed."))


@blueprint.get("/predictions")
@allow("predict", "monitor")
@blueprint.arguments(SearchSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(PredictionSchema))
def list_predictions(paging: Paging, **criteria: Any) -> Any:
    """List predictions, the newest first."""
    return _page(PredictionFilter(**criteria), paging)


@blueprint.post("/predictions/search")
@allow("predict")
@blueprint.arguments(SubjectSearchSchema, as_kwargs=True)
@blueprint.response(200, page_of(PredictionSchema))
def search(paging: Paging, **criteria: Any) -> Any:
    """List a subject's predictions, the newest first."""
    return _page(_own(PredictionFilter(**criteria)), paging)


@blueprint.get("/predictions/<id>")
@allow("predict", "monitor")
@blueprint.response(200, PredictionSchema)
def show(id: str) -> Any:
    """Get a prediction: its record, answer, version and caller."""
    return _redacted(_one(_visible(PredictionFilter(id=id))))


@blueprint.post("/predictions/<id>/outcome")
@allow("predict")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(OutcomeSchema, as_kwargs=True)
@blueprint.response(200, PredictionSchema)
def post_outcome(id: str, outcome: str) -> Any:
    """Post the confirmed outcome of a prediction, or correct it."""
    search = _own(PredictionFilter(id=id))
    _label(search, outcome)
    return _redacted(_one(search))


@blueprint.post("/models/<name>/outcomes")
@allow("predict")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(SubjectOutcomeSchema, as_kwargs=True)
@blueprint.response(200, CountSchema)
def post_subject_outcome(name: str, outcome: str, **subject: str) -> Any:
    """Post the confirmed outcome for all of a model's predictions about a subject."""
    return {"predictions": _label(replace(_of_subject(**subject), model=name), outcome)}


@blueprint.post("/subjects/erase")
@allow("predict")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(SubjectSchema, as_kwargs=True)
@blueprint.response(200, CountSchema)
def erase(**subject: str) -> Any:
    """Erase all of a subject's predictions permanently."""
    erased = gateway().registry.predictions.erase(
        _as_of_first_attempt(_of_subject(**subject)), current_principal().name
    )
    return {"predictions": erased}


def _own(search: PredictionFilter) -> PredictionFilter:
    principal = current_principal()
    return search if principal.is_admin else replace(search, owner=principal.owner)


def _visible(search: PredictionFilter) -> PredictionFilter:
    return search if current_principal().has_role("monitor") else _own(search)


def _of_subject(subject: str, owner: str | None = None) -> PredictionFilter:
    """One owner's subject. Subject ids are unique only within an owner."""
    if owner is not None:
        current_principal().require_admin("act for another owner")
    search = _own(PredictionFilter(subject=subject, owner=owner))
    if len(owners := gateway().registry.predictions.owners(search)) > 1:
        raise InvalidInput(
            f"Several callers have a subject of this name. Choose one as `owner`: "
            f"{', '.join(owners)}.",
            fields=["owner"],
        )
    return replace(search, owner=owners[0] if owners else search.owner or current_principal().owner)


def _as_of_first_attempt(search: PredictionFilter) -> PredictionFilter:
    """For idempotency, a retry ignores whatever came after its first attempt."""
    now = time.time()
    first = idempotency.first_attempt(at=now)["at"]
    return search if first == now else replace(search, until=first)


def _page(search: PredictionFilter, paging: Paging) -> Any:
    page = gateway().registry.predictions.page(_visible(search), paging)
    return {"items": map(_redacted, page.items), "next": page.next}


def _one(search: PredictionFilter) -> Prediction:
    for prediction in gateway().registry.predictions.page(search, Paging(1)).items:
        return prediction
    raise NotFound("There is no such prediction among those that this key may see.")


def _redacted(prediction: Prediction) -> dict[str, Any]:
    principal = current_principal()
    if principal.is_admin or (
        principal.has_role("predict") and principal.owner == prediction.owner
    ):
        return vars(prediction) | prediction.answer
    verdict = {name: prediction.answer[name] for name in ("prediction", "probabilities")}
    return {name: getattr(prediction, name) for name in _FIELDS_WITHOUT_PATIENT_DATA} | verdict


def _label(search: PredictionFilter, outcome: str) -> int:
    newest = _one(search)
    version = resolve(f"{newest.model}@{newest.version}")
    target = gateway().codebook(version).target
    try:
        index = target.read(outcome)
    except InvalidInput as error:
        raise InvalidInput(str(error), fields=["outcome"]) from error
    if math.isnan(index):
        raise InvalidInput(f"Give one of: {', '.join(target.states)}.", fields=["outcome"])
    return gateway().registry.predictions.label(
        _as_of_first_attempt(search), target.states[int(index)], current_principal().name
    )

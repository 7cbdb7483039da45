"""Discovery, the services themselves, and feedback. A service's id is its model's name."""

from collections import defaultdict
from typing import Annotated, Any, Literal
from uuid import UUID

import structlog
from flask import g
from msgspec import Meta, to_builtins

from priora.chart import Chart, ChartMapping
from priora.errors import Damaged, NotFound
from priora.registry.aliases import PRODUCTION
from priora.registry.database import Document
from priora.registry.predictions import PredictionFilter
from priora.runtime.web import json_body
from priora_api.adapters.cds_hooks.cards import make_card
from priora_api.adapters.cds_hooks.prefetch import prefetched, templates
from priora_api.adapters.chart_prediction import mapping_of, predict_from_chart
from priora_api.adapters.fhir.parser import parse_chart
from priora_api.adapters.fhir.resources import CamelStruct, Id, parse
from priora_api.auth.access import current_principal, public
from priora_api.auth.ehr_tokens import authenticate_ehr, trusted_issuers
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import OBJECT_REPLY, Blueprint

log = structlog.get_logger()

blueprint = Blueprint(
    "cds_hooks",
    "CDS Hooks 2.0, for an EHR's JWT or a key with the role predict.",
    url_prefix="/cds-services",
)

_OBJECT = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}

# The limits on feedback bound what a caller can have stored, and are far above ordinary use.
FeedbackText = Annotated[str, Meta(max_length=4000)]


class HookContext(CamelStruct):
    patient_id: Id


class HookRequest(CamelStruct):
    hook: Literal["patient-view"]
    hook_instance: str
    context: HookContext
    prefetch: dict[str, Any] | None = None


class AcceptedSuggestion(CamelStruct):
    id: FeedbackText


class ReasonCoding(CamelStruct):
    system: FeedbackText | None = None
    code: FeedbackText | None = None
    display: FeedbackText | None = None


class OverrideReason(CamelStruct):
    reason: ReasonCoding | None = None
    user_comment: FeedbackText | None = None


class CardFeedback(CamelStruct):
    card: UUID
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT", max_length=40)]
    accepted_suggestions: Annotated[list[AcceptedSuggestion], Meta(max_length=20)] | None = None
    override_reason: OverrideReason | None = None


class FeedbackRequest(CamelStruct):
    feedback: Annotated[list[CardFeedback], Meta(min_length=1, max_length=500)]


@blueprint.record_once
def check_issuers(state: Any) -> None:
    """A faulty issuers file fails at start-up, rather than at an EHR's first call."""
    trusted_issuers(state.app.extensions["gateway"].settings.cds_issuers)


@blueprint.before_request
def authenticate() -> None:
    g.principal = authenticate_ehr()


@blueprint.get("")
@public
@blueprint.doc(responses=OBJECT_REPLY)
def discover() -> Document:
    """List a `patient-view` service for each production model that has a FHIR mapping."""
    services = []
    for version in gateway().registry.aliases.named(PRODUCTION):
        try:
            mapping = mapping_of(version)
        except Damaged as error:
            log.warning("not offered", model=version.model, error=error)
            continue
        if mapping.findings:
            purpose = f"The probability of each class of {version.summary['target']}, and why."
            services.append(
                {
                    "hook": "patient-view",
                    "id": version.model,
                    "title": f"Priora: {version.model}",
                    "description": (mapping.description or "").strip() or purpose,
                    "prefetch": templates(mapping),
                }
            )
    return {"services": services}


@blueprint.post("/<name>")
@public
@blueprint.doc(requestBody=_OBJECT, responses=OBJECT_REPLY)
def call(name: str) -> Document:
    """Diagnose the prefetched patient with a model's production version, and return a card."""
    if "@" in name or not mapping_of(version := resolve(name)).findings:
        raise NotFound(f"There is no service {name!r}. GET /cds-services lists them.")
    hook = parse(HookRequest, json_body(), "")

    def parse_prefetch(mapping: ChartMapping) -> Chart:
        documents = prefetched(hook.prefetch or {}, mapping)
        return parse_chart(documents, mapping.codes, hook.context.patient_id)

    return {"cards": [make_card(predict_from_chart(version, parse_prefetch))]}


@blueprint.post("/<name>/feedback")
@public
@blueprint.doc(requestBody=_OBJECT, responses=OBJECT_REPLY)
def take_feedback(name: str) -> Document:
    """Store what clinicians did with cards. `unknown` lists those that are not this caller's."""
    principal, by_card = current_principal(), defaultdict[str, list[Document]](list)
    for reaction in parse(FeedbackRequest, json_body(), "").feedback:
        by_card[reaction.card.hex].append(to_builtins(reaction))
    own = PredictionFilter(model=name, owner=None if principal.is_admin else principal.owner)
    if not (stored := gateway().registry.predictions.add_reactions(own, by_card)):
        raise NotFound(f"{name!r} gave this caller no such card.", fields=["feedback"])
    unknown = [str(UUID(id)) for id in by_card if id not in stored]
    return {"stored": len(stored)} | ({"unknown": unknown} if unknown else {})

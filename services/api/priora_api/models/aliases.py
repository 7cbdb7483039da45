"""HTTP routes for aliases and rollback, and for the audit log."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from priora.errors import InvalidInput
from priora.registry.aliases import PRODUCTION, Alias
from priora.registry.database import Page
from priora.registry.events import Event
from priora.study.schemas import StrictSchema, about
from priora_api import idempotency
from priora_api.auth.access import allow, current_principal
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, one_line, page_of, version_number

blueprint = Blueprint("aliases", "Names for versions, such as `production` and `shadow`.")

_valid_alias = validate.Regexp(r"^[A-Za-z][A-Za-z0-9_.-]{0,62}\Z")


class AliasRequestSchema(StrictSchema):
    version = fields.Integer(required=True, strict=True, validate=version_number)
    reason = fields.String(load_default=None, validate=one_line)


class AliasSchema(Schema):
    model = fields.String(required=True)
    alias = fields.String(attribute="name", required=True)
    version = fields.Integer(required=True)
    earlier = fields.List(fields.Integer(), metadata=about("Where rollbacks lead, the last first."))


class EventSchema(Schema):
    id = fields.String(required=True)
    at = Timestamp(required=True)
    actor = fields.String(required=True)
    action = fields.String(required=True)
    model = fields.String(allow_none=True)
    detail = fields.Dict()


class EventSearchSchema(PagingSchema):
    model = fields.String()
    action = fields.String(metadata=about("An action, or its start, such as `alias.`."))


@blueprint.put("/models/<name>/aliases/<alias>")
@allow("train")
@blueprint.arguments(AliasRequestSchema, as_kwargs=True)
@blueprint.response(200, AliasSchema)
def point(name: str, alias: str, version: int, reason: str | None) -> Alias:
    """Point an alias at a version.

    Moving `production` bypasses the gates, so it needs an admin and is recorded as an override.
    """
    try:
        _valid_alias(alias)
    except ValidationError as error:
        remedy = "An alias starts with a letter, and has up to 63 letters, digits, '-', '_' or '.'."
        raise InvalidInput(remedy, fields=["alias"]) from error
    why: dict[str, Any] = {"reason": reason}
    if alias == PRODUCTION:
        current_principal().require_admin(
            "move `production` without the gates. Promote the version instead"
        )
        why = {"override": reason or "Set directly, without the gates."}
    registry = gateway().registry
    return registry.aliases.point(
        alias, registry.versions.get(name, version), current_principal().name, **why
    )


@blueprint.delete("/models/<name>/aliases/<alias>")
@allow("train")
@blueprint.response(204)
def remove(name: str, alias: str) -> None:
    """Remove an alias."""
    if alias == PRODUCTION:
        current_principal().require_admin("take a model out of production")
    gateway().registry.aliases.remove(name, alias, current_principal().name)


@blueprint.post("/models/<name>/rollback")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.response(200, AliasSchema)
def roll_back(name: str) -> Alias:
    """Restore the previous production version. Each call goes one further back."""
    live = resolve(f"{name}@{PRODUCTION}")
    serving = idempotency.first_attempt(serving=live.number)["serving"]
    return gateway().registry.aliases.roll_back(name, current_principal().name, serving)


@blueprint.get("/events")
@allow("train", "monitor")
@blueprint.arguments(EventSearchSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(EventSchema))
def list_events(**query: Any) -> Page[Event]:
    """List who changed what, the newest first. The aliases' history is under `alias.`."""
    return gateway().registry.events.page(**query)

"""HTTP routes for creating and revoking API keys."""

from typing import Any

from marshmallow import fields, validate

from priora.registry.database import Page
from priora.registry.keys import ROLES, Key
from priora.study import valid_name
from priora.study.schemas import StrictSchema, about
from priora_api.auth.access import any_key, current_principal
from priora_api.web.context import gateway
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, page_of

blueprint = Blueprint("keys", "Who may call, and in which roles.")

LINK_SECONDS = 15 * 60  # short, as links stay in terminals


class KeySchema(StrictSchema):
    name = fields.String(required=True, validate=valid_name)
    roles = fields.List(
        fields.String(validate=validate.OneOf(ROLES)), required=True, validate=validate.Length(1)
    )
    site = fields.String(
        load_default=None,
        validate=valid_name,
        metadata=about("A site's keys share its predictions, and use its stored prevalence."),
    )
    created_at = Timestamp(dump_only=True)
    revoked_at = Timestamp(dump_only=True, allow_none=True)


class NewKeySchema(KeySchema):
    key = fields.String(required=True, metadata=about("The secret. It is shown only this once."))


class LinkSchema(StrictSchema):
    path = fields.String(required=True, metadata=about("To follow the gateway's address."))


@blueprint.post("/keys")
@blueprint.arguments(KeySchema, as_kwargs=True)
@blueprint.response(201, NewKeySchema)
def create(**terms: Any) -> Any:
    """Make a key."""
    key, secret = gateway().registry.keys.create(**terms, actor=current_principal().name)
    return vars(key) | {"key": secret}


@blueprint.get("/keys")
@blueprint.arguments(PagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(KeySchema))
def list_keys(**query: Any) -> Page[Key]:
    """List keys by name."""
    return gateway().registry.keys.page(**query)


@blueprint.delete("/keys/<name>")
@blueprint.response(200, KeySchema)
def revoke(name: str) -> Key:
    """Revoke a key, and end its sessions in the console."""
    return gateway().registry.keys.revoke(name, current_principal().name)


@blueprint.get("/me")
@any_key
@blueprint.response(200, KeySchema)
def show_own() -> Key:
    """Describe the caller's own key."""
    return gateway().registry.keys.get(current_principal().name)


@blueprint.post("/me/sign-in-link")
@any_key
@blueprint.response(201, LinkSchema)
def sign_in_link() -> Any:
    """Make a link that signs in to the console as the caller, once, within 15 minutes."""
    secret = gateway().registry.keys.issue_token(current_principal().name, "link", LINK_SECONDS)
    return {"path": f"/sign-in#{secret}"}  # fragments are never logged

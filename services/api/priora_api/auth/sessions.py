"""Signing in and out. The cookie holds a session's secret, and never the key."""

from typing import Any

from flask import Blueprint, Response, request
from marshmallow import ValidationError, fields, validates_schema

from priora.errors import Forbidden
from priora.runtime.web import json_body
from priora.study.schemas import StrictSchema, load
from priora_api.auth.access import SESSION_COOKIE, any_key, public
from priora_api.web.context import gateway

blueprint = Blueprint("sessions", __name__)

SESSION_SECONDS = 12 * 60 * 60
"""One long shift."""
_MAX_BODY_BYTES = 4096  # ample for one secret; the caller is not authenticated yet


class CredentialSchema(StrictSchema):
    key = fields.String()
    link = fields.String()

    @validates_schema
    def require_one(self, data: dict[str, str], **_: Any) -> None:
        if len(data) != 1:
            raise ValidationError("Send either `key` or `link`.", "key")


@blueprint.post("/sign-in")
@public
def sign_in() -> Response:
    # CSRF: no form can send JSON, and another site's script would fail the CORS preflight.
    if not request.is_json or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise Forbidden("Sign in from the console's own page.")
    request.max_content_length = _MAX_BODY_BYTES
    sent = load(CredentialSchema(), json_body())
    keys = gateway().registry.keys
    if "key" in sent:
        key = keys.identify(sent["key"].strip())
    else:
        key = keys.key_of_token(sent["link"], "link", consume=True)
    response, session = Response(status=204), keys.issue_token(key.name, "session", SESSION_SECONDS)
    response.set_cookie(SESSION_COOKIE, session, **_cookie_options())
    return response


@blueprint.post("/sign-out")
@any_key
def sign_out() -> Response:
    session = request.cookies.get(SESSION_COOKIE, "")
    gateway().registry.keys.key_of_token(session, "session", consume=True)
    response = Response(status=204)
    response.delete_cookie(SESSION_COOKIE, **_cookie_options())
    return response


def _cookie_options() -> dict[str, Any]:
    """Behind a proxy that terminates TLS, the browser's `Origin` still shows HTTPS."""
    addresses = (request.url, request.origin, gateway().settings.public_url)
    secure = any(address and address.startswith("https:") for address in addresses)
    return {"httponly": True, "samesite": "Strict", "secure": secure}

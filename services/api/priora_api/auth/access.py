"""Authenticates each request, and checks its view's roles. An unmarked view is for admins."""

import hashlib
import hmac
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import current_app, g, request

from priora.errors import Forbidden, Unauthenticated, Unavailable
from priora.registry.keys import ROLES, Key
from priora_api.auth.principal import Principal
from priora_api.web.context import gateway

SESSION_COOKIE = "priora_session"
CSRF_HEADER = "X-CSRF-Token"


def allow[View: Callable[..., Any]](*roles: str) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["roles"] = frozenset({"admin", *roles})
        return view

    return mark


any_key = allow(*ROLES)


def public[View: Callable[..., Any]](view: View) -> View:
    """Marks a view that needs no key, or whose blueprint authenticates its callers itself."""
    vars(view)["roles"] = None
    return view


def roles_of(view: Callable[..., Any]) -> frozenset[str] | None:
    return getattr(view, "roles", frozenset({"admin"}))


def authorise() -> None:
    """Runs before each request, and sets `g.principal`."""
    if (endpoint := request.endpoint) == "scrape" and _is_prometheus():
        return
    roles = roles_of(current_app.view_functions[endpoint]) if endpoint else ROLES
    if roles is not None:
        g.principal = principal = _authenticate()
        principal.require_role(*roles)


def current_principal() -> Principal:
    principal: Principal = g.principal
    return principal


def principal_of_key(secret: str) -> Principal:
    return _principal(gateway().registry.keys.identify(secret.strip()))


def csrf_token(session: str) -> str:
    """Derived from the session's secret, so another origin cannot compute it."""
    return hashlib.sha256(f"csrf:{session}".encode()).hexdigest()


def _is_prometheus() -> bool:
    """The operator's monitor key works without the database, when metrics are needed most."""
    own, sent = gateway().settings.monitor_key, request.headers.get("Authorization", "")
    if not (
        own and hmac.compare_digest(sent.encode(), f"Bearer {own.get_secret_value()}".encode())
    ):
        return False
    with suppress(Unavailable):
        _authenticate()  # it may have been revoked
    return True


def _authenticate() -> Principal:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return principal_of_key(secret)
    if not (session := request.cookies.get(SESSION_COOKIE)):
        raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
    key = gateway().registry.keys.key_of_token(session, "session")
    sent = request.headers.get(CSRF_HEADER, "").encode()
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(
        sent, csrf_token(session).encode()
    ):
        raise Forbidden(f"A request by cookie needs the header {CSRF_HEADER}. Reload the page.")
    return _principal(key)


def _principal(key: Key) -> Principal:
    return Principal(key.name, frozenset(key.roles), key.site)

"""Who is calling, and whether they may. A view that names no roles is for admins alone."""

import hashlib
import hmac
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Request, current_app

from priora.errors import Forbidden, Unauthenticated, Unavailable
from priora.registry.keys import ROLES, Key
from priora.runtime.web import current_request
from priora_api.wiring import gateway

SESSION_COOKIE = "priora_session"
CSRF_HEADER = "X-CSRF-Token"
CALLER = "priora.caller"
"""Where a request's WSGI environment holds its key. Flask's `g` costs more for each access."""


def allow[View: Callable[..., Any]](*roles: str) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["roles"] = frozenset({"admin", *roles})
        return view

    return mark


any_key = allow(*ROLES)


def public[View: Callable[..., Any]](view: View) -> View:
    """Marks a view that needs no key, or that identifies its caller in a way of its own."""
    vars(view)["roles"] = None
    return view


def roles_of(view: Callable[..., Any]) -> frozenset[str] | None:
    return getattr(view, "roles", frozenset({"admin"}))


def authorise() -> None:
    request = current_request()
    if (endpoint := request.endpoint) == "scrape" and _is_prometheus(request):
        return
    roles = roles_of(current_app.view_functions[endpoint]) if endpoint else frozenset(ROLES)
    if roles is not None:
        request.environ[CALLER] = key = _identify(request)
        if roles.isdisjoint(key.roles):
            raise Forbidden(f"This needs a key with the role {' or '.join(sorted(roles))}.")


def caller() -> Key:
    key: Key = current_request().environ[CALLER]
    return key


def require_admin(action: str) -> None:
    if "admin" not in caller().roles:
        raise Forbidden(f"Only an admin may {action}.")


def csrf_token(session: str) -> str:
    """Only a page of the console can know it, as it takes the session's secret to make it."""
    return hashlib.sha256(f"csrf:{session}".encode()).hexdigest()


def _is_prometheus(request: Request) -> bool:
    """The operator's monitor key works without the database, when metrics are needed most."""
    own, sent = gateway().settings.monitor_key, request.headers.get("Authorization", "")
    if not (
        own and hmac.compare_digest(sent.encode(), f"Bearer {own.get_secret_value()}".encode())
    ):
        return False
    with suppress(Unavailable):
        _identify(request)  # it may have been revoked
    return True


def _identify(request: Request) -> Key:
    scheme, _, secret = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return gateway().registry.keys.identify(secret.strip())
    if not (session := request.cookies.get(SESSION_COOKIE)):
        raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
    key = gateway().registry.keys.holder_of_pass(session, "session")
    sent = request.headers.get(CSRF_HEADER, "").encode()
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(
        sent, csrf_token(session).encode()
    ):
        raise Forbidden(f"A request by cookie needs the header {CSRF_HEADER}. Reload the page.")
    return key

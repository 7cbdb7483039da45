"""The console's two HTML pages, and its static files."""

from pathlib import Path

from flask import Blueprint, Response, render_template, request, send_from_directory

from priora.errors import Unauthenticated
from priora_api.auth.access import SESSION_COOKIE, csrf_token, public
from priora_api.web.context import gateway

blueprint = Blueprint("console", __name__, template_folder="templates")

_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    # Trusted Types stop DOM XSS: the browser parses no string as markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; font-src 'self'; connect-src 'self'; frame-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
}


@blueprint.get("/")
@public
def home() -> Response:
    session = request.cookies.get(SESSION_COOKIE, "")
    try:
        gateway().registry.keys.key_of_token(session, "session")
    except Unauthenticated:
        return Response(status=303, headers={"Location": "sign-in"})
    return _page("console.html", csrf_token=csrf_token(session))


@blueprint.get("/sign-in")
@public
def sign_in() -> Response:
    """Guards against login CSRF: a link signs in without confirmation only if the user opened it
    directly, and not from another site's page.
    """
    opened_by_user = request.headers.get("Sec-Fetch-Site") == "none"
    return _page("sign-in.html", opened_by_user=opened_by_user, ended="ended" in request.args)


@blueprint.get("/static/<path:name>")
@public
def static_file(name: str) -> Response:
    return send_from_directory(_STATIC, name)


def _page(template: str, **context: object) -> Response:
    return Response(render_template(template, **context), headers=_HEADERS)

"""The OpenAPI document, made from the views' own schemas and roles, and a page that shows it."""

from collections.abc import Iterable
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import flask_smorest
from flask import Flask, Response, send_from_directory
from marshmallow import Schema, fields

from priora.runtime import problems
from priora.runtime.web import reply_with_problem
from priora.study.schemas import about
from priora_api.auth.access import any_key, public, roles_of
from priora_api.web.routing import Blueprint

_SWAGGER = str(files("flask_swagger_ui") / "dist")
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"
_PAGE = """<!doctype html>
<html lang="en"><title>Priora's API</title>
<link rel="stylesheet" href="docs/swagger-ui.css"><link rel="icon" href="data:,">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script><script src="docs/start.js"></script>
"""
_START = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null});'


class ProblemSchema(Schema):
    """An RFC 9457 problem document."""

    type = fields.String(required=True)
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(required=True, metadata=about("What was wrong, and the remedy."))
    at_fault = fields.List(fields.String(), data_key="fields", metadata=about("Those at fault."))
    request_id = fields.String()


class _Api(flask_smorest.Api):  # type: ignore[misc]
    ERROR_SCHEMA = ProblemSchema
    handle_http_exception = staticmethod(reply_with_problem)


def register(app: Flask, blueprints: Iterable[Blueprint]) -> None:
    """Adds the blueprints to the application, with their OpenAPI document and its page."""
    app.config.update(API_TITLE="Priora", API_VERSION=version("priora"), OPENAPI_VERSION="3.1.0")
    api = _Api(app, spec_kwargs={"security": [{"key": []}]})
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    for blueprint in blueprints:
        api.register_blueprint(blueprint)
    document = api.spec.to_dict()
    for response in document["components"]["responses"].values():  # these are all errors
        content = {problems.MEDIA_TYPE: response["content"]["application/json"]}
        response.update(description="A problem.", content=content)
    _document_roles(app, document)

    @app.get("/openapi.json")
    @any_key
    def openapi() -> Any:
        return document

    @app.get("/docs")
    @any_key
    def docs() -> Response:
        return Response(_PAGE, headers={"Content-Security-Policy": _POLICY})

    @app.get("/docs/<name>")
    @public
    def docs_file(name: str) -> Response:
        if name == "start.js":
            return Response(_START, mimetype="text/javascript")
        return send_from_directory(_SWAGGER, name)


def _document_roles(app: Flask, document: dict[str, Any]) -> None:
    for rule in app.url_map.iter_rules():
        path = rule.rule.replace("<", "{").replace(">", "}")
        for method, operation in document["paths"].get(path, {}).items():
            if method.upper() in (rule.methods or ()):
                operation["operationId"] = rule.endpoint
                if roles := roles_of(app.view_functions[rule.endpoint]):
                    operation["x-roles"] = sorted(roles)
                    said = (
                        f"{operation.get('description', '')}\n\nRoles: {', '.join(sorted(roles))}."
                    )
                    operation["description"] = said.strip()

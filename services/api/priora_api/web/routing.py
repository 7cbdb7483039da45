"""The blueprint of every API route. It raises Priora's errors for invalid arguments."""

from typing import Any, NoReturn

import flask_smorest
from flask import Request
from marshmallow import RAISE, Schema, ValidationError
from webargs.flaskparser import FlaskParser

from priora.runtime.web import json_body
from priora.study.schemas import refusal

OBJECT_REPLY = {
    "200": {"description": "OK", "content": {"application/json": {"schema": {"type": "object"}}}}
}


class _Parser(FlaskParser):
    def load_json(self, req: Request, schema: Schema) -> Any:
        return json_body()

    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> NoReturn:
        assert isinstance(error.messages, dict)
        (messages,) = error.messages.values()  # webargs nests them under their location
        raise refusal(messages) from error


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    ARGUMENTS_PARSER = _Parser(unknown=RAISE)

    def __init__(self, name: str, description: str, url_prefix: str = "/v1") -> None:
        super().__init__(name, __name__, url_prefix=url_prefix, description=description)

    def arguments(self, schema: type[Schema], **options: Any) -> Any:
        """Given a class, webargs would make a new instance for each request."""
        return super().arguments(schema(), **options)

"""What the features' views and schemas share: parsing, pages, times and files."""

from datetime import UTC, datetime
from typing import Any, NoReturn

import flask_smorest
from flask import Request, Response
from marshmallow import RAISE, Schema, ValidationError, fields, post_load, validate
from webargs.flaskparser import FlaskParser

from priora.errors import InvalidInput
from priora.registry.database import Paging
from priora.runtime.web import json_body
from priora.study.sections import Strict, about, refusal

version_number = validate.Range(1, 2**31 - 1)
one_line = validate.Regexp(r"^[^\x00-\x1f]{1,200}\Z", error="Use 1 to 200 characters, on one line.")

FILE_BODY = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "properties": {"file": {"type": "string", "format": "binary"}},
            }
        },
    },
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


class Moment(fields.DateTime):
    """Seconds since the epoch inside, RFC 3339 outside."""

    def _serialize(self, value: Any, *_: Any, **__: Any) -> str | None:
        return None if value is None else datetime.fromtimestamp(value, UTC).isoformat()

    def _deserialize(self, *arguments: Any, **options: Any) -> Any:
        moment = super()._deserialize(*arguments, **options)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class PagingSchema(Strict):
    """Loads `paging`, beside whatever a subclass adds."""

    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))
    after: fields.Field[Any] = fields.String(metadata=about("The `next` of the page before."))

    @post_load
    def gather(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        paging = Paging(data.pop("limit"), data.pop("after", None))
        return {"paging": paging, **data}


def page_of(item: type[Schema]) -> type[Schema]:
    parts: dict[str, Any] = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(allow_none=True, metadata=about("Pass it as `after` for more.")),
    }
    return Schema.from_dict(parts, name=f"{item.__name__.removesuffix('Schema')}Page")


class ReportFormatSchema(Strict):
    format = fields.String(load_default="json", validate=validate.OneOf(["json", "html"]))


OBJECT_REPLY = {
    "200": {"description": "OK", "content": {"application/json": {"schema": {"type": "object"}}}}
}
REPORT_REPLY = {
    "200": {
        "description": "The report.",
        "content": {"application/json": {"schema": {"type": "object"}}, "text/html": {}},
    }
}


def report_reply(data: bytes, format: str) -> Response:
    """A stored report. The page has no scripts, and is given no right to run any."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
    media = "text/html" if format == "html" else "application/json"
    return Response(data, mimetype=media, headers={"Content-Security-Policy": policy})


def uploaded_file(request: Request, filename: str | None) -> tuple[Any, str]:
    """The stream and the name of a file that was sent as the body, or as a form's one file."""
    stream = request.stream
    if request.mimetype == "multipart/form-data":
        files = [file for _, file in request.files.items(multi=True)]
        if len(files) != 1:
            raise InvalidInput("Send exactly one file in the form.", fields=["file"])
        stream, filename = files[0].stream, filename or files[0].filename
    if not filename:
        raise InvalidInput("Name the file, as in `?filename=cohort.csv`.", fields=["filename"])
    return stream, filename

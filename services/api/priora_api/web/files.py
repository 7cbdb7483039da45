"""Files in requests, and stored reports in replies."""

from typing import Any

from flask import Request, Response
from marshmallow import fields, validate

from priora.errors import InvalidInput
from priora.study.schemas import StrictSchema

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


class ReportFormatSchema(StrictSchema):
    format = fields.String(load_default="json", validate=validate.OneOf(["json", "html"]))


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

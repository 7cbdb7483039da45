"""The Flask application that every service starts from: probes, metrics, logs and errors."""

import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from random import randbytes
from typing import Any

import orjson
import structlog
from flask import Request, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Histogram
from prometheus_client.registry import Collector
from pydantic_core import from_json
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge

from priora.errors import InvalidInput, PrioraError
from priora.runtime import logs, metrics, problems
from priora.runtime.lean import LeanFlask, dump

log = structlog.get_logger()

REQUEST_SECONDS = Histogram(
    "priora_http_request_duration_seconds",
    "Time taken to answer a request.",
    ["route", "method", "status", "model"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)

_request: Callable[[], Request] = request._get_current_object  # type: ignore[attr-defined]
_MODEL = "priora.model"
_QUIET = ("/healthz", "/readyz", "/metrics", "/v1/ready")


class Service(LeanFlask):
    """`check_ready` raises if the service cannot do its work now.

    A view that concerns a model calls `concerns`, once it knows that the model exists.
    """

    request_ids = re.compile(r"[\w.:-]{1,64}", re.ASCII)

    def __init__(
        self, name: str, check_ready: Callable[[], object], collectors: Sequence[Collector] = ()
    ) -> None:
        super().__init__(name)
        self.register_error_handler(Exception, reply_with_problem)

        @self.get("/healthz")
        def healthz() -> dict[str, str]:
            return {"status": "alive"}

        @self.get("/readyz")
        def readyz() -> dict[str, str]:
            check_ready()
            return {"status": "ready"}

        @self.get("/metrics")
        def scrape() -> Response:
            return Response(metrics.exposition(collectors), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    def wsgi_app(self, environ: Any, start_response: Any) -> Any:
        # Left to gunicorn, a body that is cut short would just end. Werkzeug checks its length.
        if "CONTENT_LENGTH" in environ:
            environ.pop("wsgi.input_terminated", None)
        return super().wsgi_app(environ, start_response)

    def full_dispatch_request(self, *context: Any) -> Any:
        start, asked = time.perf_counter(), current_request()
        sent = asked.environ.get("HTTP_X_REQUEST_ID", "")
        logs.request_id.set(id := sent if self.request_ids.fullmatch(sent) else randbytes(16).hex())
        response = super().full_dispatch_request(*context)
        response.headers.add("X-Request-ID", id)
        # Only what the service itself named becomes a label, so the series are bounded.
        route, method = (asked.url_rule.rule, asked.method) if asked.url_rule else ("none", "")
        status, model, seconds = response.status_code, asked.environ.get(_MODEL, ""), _since(start)
        _series(route, method, status, model).observe(seconds)
        if route not in _QUIET:
            log.info(
                "request", route=route, method=method, status=status, model=model, seconds=seconds
            )
        return response


def current_request() -> Request:
    """The request itself, since every attribute read through Flask's proxy costs a microsecond."""
    return _request()


def concerns(model: str) -> None:
    """Names the request's model in its log line and its metrics."""
    current_request().environ[_MODEL] = model


def whole_body() -> bytes:
    asked = current_request()
    body = asked.get_data()
    if "CONTENT_LENGTH" not in asked.environ:
        asked.stream.read(1)  # a chunked body stops quietly at the limit, and is refused only now
    return body


def json_body() -> Any:
    """The request's JSON. NaN is let through, so that validation can name the field that has it."""
    try:
        return from_json(whole_body() or b"{}", allow_inf_nan=True)
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.") from error


def json_reply(document: object, status: int = 200, media: str = "application/json") -> Response:
    return Response(dump(document), status, content_type=media)


def describe(error: Exception) -> dict[str, Any]:
    """The problem document for any exception. One that the caller did not cause is logged."""
    if isinstance(error, RequestEntityTooLarge):
        limit = current_request().max_content_length
        error.description = f"The body is over the limit of {limit:,} bytes."
    if isinstance(error, UnicodeDecodeError) and error.object == current_request().query_string:
        error = BadRequest("The URL is not UTF-8. Percent-encode it.")
    if isinstance(error, HTTPException):
        facts = {"title": error.name, "status": error.code, "detail": error.description}
        return {"type": "about:blank", **facts, "fields": []}
    if isinstance(getattr(error, "orig", error), orjson.JSONEncodeError):
        error = InvalidInput("The request holds a whole number too large to store.")
    unexpected = PrioraError("Priora failed. Its log has the cause, under this request's id.")
    problem = problems.problem_of(error if isinstance(error, PrioraError) else unexpected)
    if problem["status"] >= 500:
        (log.warning if isinstance(error, PrioraError) else log.error)("failed", error=error)
    return problem


def reply_with_problem(error: Exception) -> Response:
    problem = describe(error)
    problem["request_id"] = logs.request_id.get()
    return with_advice(json_reply(problem, problem["status"], problems.MEDIA_TYPE), error)


def with_advice(response: Response, error: Exception) -> Response:
    """Adds the headers that tell a client what to do about an error."""
    if response.status_code in (429, 503):
        response.headers["Retry-After"] = "1"
    elif response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif methods := getattr(error, "valid_methods", None):
        response.headers["Allow"] = ", ".join(methods)
    return response


def _since(start: float) -> float:
    return round(time.perf_counter() - start, 6)


@cache
def _series(route: str, method: str, status: int, model: str) -> Histogram:
    return REQUEST_SECONDS.labels(route, method, status, model)

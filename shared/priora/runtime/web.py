"""The Flask application that every service starts from: probes, metrics, logs and errors."""

import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from random import randbytes
from typing import Any

import orjson
import structlog
from flask import Flask, Response, g, request
from flask.json.provider import JSONProvider
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Histogram
from prometheus_client.registry import Collector
from pydantic_core import from_json
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge

from priora.errors import InvalidInput, PrioraError
from priora.runtime import logs, metrics, problems

log = structlog.get_logger()

REQUEST_SECONDS = Histogram(
    "priora_http_request_duration_seconds",
    "Time taken to answer a request.",
    ["route", "method", "status", "model"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)

_UNLOGGED_ROUTES = ("/healthz", "/readyz", "/metrics", "/v1/ready")


class OrjsonProvider(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return _to_json(obj).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


class ServiceApp(Flask):
    """`check_ready` raises if the service cannot do its work now."""

    json_provider_class = OrjsonProvider
    request_id_pattern = re.compile(r"[\w.:-]{1,64}", re.ASCII)
    """A caller's `X-Request-ID` is used if it matches, and is replaced otherwise."""

    def __init__(
        self, name: str, check_ready: Callable[[], object], collectors: Sequence[Collector] = ()
    ) -> None:
        super().__init__(name, static_folder=None)
        self.url_map.merge_slashes = False
        self.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
        self.register_error_handler(Exception, reply_with_problem)
        self.before_request(self._start_request)
        self.after_request(_record_request)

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

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Flask's hook for async views. There are none, so no view or callback is inspected."""
        return func

    def _start_request(self) -> None:
        g.started, environ = time.perf_counter(), request.environ
        sent = environ.get("HTTP_X_REQUEST_ID", "")
        logs.request_id.set(
            sent if self.request_id_pattern.fullmatch(sent) else randbytes(16).hex()
        )
        # Werkzeug detects a truncated body only if the server does not claim to end the stream.
        if "CONTENT_LENGTH" in environ:
            environ.pop("wsgi.input_terminated", None)


def label_request_model(model: str) -> None:
    """Names the model in the request's log line and metrics. It must be one that exists."""
    g.model = model


def read_body() -> bytes:
    body = request.get_data()
    if "CONTENT_LENGTH" not in request.environ:
        request.stream.read(1)  # Werkzeug refuses a chunked body only on a read past the limit
    return body


def json_body() -> Any:
    """The request's JSON. NaN is let through, so that validation can name the field that has it."""
    try:
        return from_json(read_body() or b"{}", allow_inf_nan=True)
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.") from error


def json_reply(document: object, status: int = 200, media: str = "application/json") -> Response:
    return Response(_to_json(document), status, content_type=media)


def reply_with_problem(error: Exception) -> Response:
    problem = _problem_of(error)
    problem["request_id"] = logs.request_id.get()
    response = json_reply(problem, problem["status"], problems.MEDIA_TYPE)
    if response.status_code in (429, 503):
        response.headers["Retry-After"] = "1"
    elif response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif methods := getattr(error, "valid_methods", None):
        response.headers["Allow"] = ", ".join(methods)
    return response


def _problem_of(error: Exception) -> dict[str, Any]:
    """The problem document for any exception. One that the caller did not cause is logged."""
    if isinstance(error, RequestEntityTooLarge):
        error.description = f"The body is over the limit of {request.max_content_length:,} bytes."
    if isinstance(error, UnicodeDecodeError) and error.object == request.query_string:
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


def _record_request(response: Response) -> Response:
    """Labels hold only routes and models that exist, so a caller cannot add series."""
    response.headers.add("X-Request-ID", logs.request_id.get())
    route, method = (rule.rule, request.method) if (rule := request.url_rule) else ("none", "")
    status, model = response.status_code, g.get("model", "")
    seconds = round(time.perf_counter() - g.started, 6)
    _series(route, method, status, model).observe(seconds)
    if route not in _UNLOGGED_ROUTES:
        log.info("request", route=route, method=method, status=status, model=model, seconds=seconds)
    return response


@cache
def _series(route: str, method: str, status: int, model: str) -> Histogram:
    return REQUEST_SECONDS.labels(route, method, status, model)


def _to_json(document: object) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)

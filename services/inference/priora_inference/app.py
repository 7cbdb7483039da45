"""The inference service's routes. The gateway has validated each request, and names a version."""

import hmac
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from flask import Flask, Response, request

from priora.diagnosis import diagnose_parsed, risk_curve, warm
from priora.errors import PrioraError, Unauthenticated, Unavailable
from priora.model import Model
from priora.registry import Registry
from priora.runtime.compiling import compile_exclusively
from priora.runtime.problems import problem_of
from priora.runtime.settings import Settings
from priora.runtime.web import ServiceApp, json_body, json_reply, label_request_model
from priora_inference.graph import graph, table
from priora_inference.model_cache import ModelCache
from priora_inference.questions import QUESTIONS, Answer

_MAX_HEAVY_QUERIES = 4
"""Each may use the whole memory budget, so this bounds the process's memory."""
_HEAVY_QUERY_BYTES = 2**22
"""At this size, even a full thread pool of questions needs only about a gigabyte."""
_UNBOUNDED = ("joint", "most-probable", "sample")  # their cost depends on the request


def create_app(settings: Settings) -> Flask:
    assert settings.inference_token
    expected = f"Bearer {settings.inference_token.get_secret_value()}".encode()
    registry = Registry(settings)
    models = ModelCache(registry.versions, settings.cache_bytes, settings.max_question_bytes)
    heavy_slots = threading.Semaphore(_MAX_HEAVY_QUERIES)
    compile_exclusively(warm)  # compiles the kernels before any request or probe is served
    app = ServiceApp(__name__, registry.check)
    app.request_id_pattern = re.compile(r"[\w.:,-]+", re.ASCII)  # a batch lists all its requests

    def require_gateway() -> None:
        sent = request.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(sent, expected):
            raise Unauthenticated("This service answers the gateway alone.")

    @app.get("/v1/ready")
    def ready_for_gateway() -> Response:
        require_gateway()
        registry.check()
        return json_reply({"status": "ready"})

    @app.post("/v1/models/<name>/versions/<int:number>/<question>")
    def answer(name: str, number: int, question: str) -> Response:
        require_gateway()
        arguments, model = json_body(), models.model(name, number)
        label_request_model(name)
        if question not in _HANDLERS:
            raise Unavailable("The gateway and the inference service are of different releases.")
        if classifier := arguments.pop("classifier", None):
            arguments["baseline"] = models.baseline(name, number, classifier)
        heavy = question in _UNBOUNDED or model.network.worst_case_bytes() > _HEAVY_QUERY_BYTES
        with heavy_slots if heavy else nullcontext():
            return json_reply(_HANDLERS[question](model, **arguments))

    return app


def _diagnose(model: Model, **arguments: Any) -> Answer:
    results = diagnose_parsed(model, **arguments)
    return {
        "results": [{"error": problem_of(r)} if isinstance(r, PrioraError) else r for r in results]
    }


_HANDLERS: Mapping[str, Callable[..., Answer]] = {
    "diagnose": _diagnose,
    "risk-curve": risk_curve,
    "graph": graph,
    "table": table,
    **QUESTIONS,
}

"""The service's routes. The gateway has validated each request's shape, and names a version."""

import hmac
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import orjson
from flask import Flask, Response

from priora.diagnosis import diagnose, warm
from priora.diagnosis.risk_curves import risk_curve
from priora.errors import NotFound, PrioraError, Unauthenticated
from priora.model import Model
from priora.registry import Registry
from priora.runtime.compiling import in_turn
from priora.runtime.problems import problem_of
from priora.runtime.settings import Settings
from priora.runtime.web import Service, concerns, current_request, json_reply
from priora_inference.model_cache import Shelf
from priora_inference.questions import QUESTIONS, Answer

_HEAVY_AT_ONCE = 4
"""A question may use the whole memory budget, so those that could need much take turns."""
_LIGHT_BYTES = 2**22
_UNBOUNDED = ("joint", "most-probable", "sample")


def create_app(settings: Settings) -> Flask:
    assert settings.inference_token
    expected = f"Bearer {settings.inference_token.get_secret_value()}".encode()
    registry = Registry(settings)
    shelf = Shelf(registry.versions, settings.cache_bytes, settings.max_question_bytes)
    turns = threading.Semaphore(_HEAVY_AT_ONCE)
    in_turn(warm)  # no request, not even a probe, is taken until this is done
    app = Service(__name__, registry.check)
    app.request_ids = re.compile(r"[\w.:,-]+", re.ASCII)  # requests that share a call are all named

    def require_gateway() -> None:
        sent = current_request().environ.get("HTTP_AUTHORIZATION", "").encode()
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
        body = current_request().input_stream.read()  # the gateway has bounded it
        asked, model = orjson.loads(body), shelf.model(name, number)
        concerns(name)
        if question not in _ANSWERERS:
            raise NotFound(f"There is no question {question!r}.")
        if classifier := asked.pop("classifier", None):
            asked["baseline"] = shelf.baseline(name, number, classifier)
        heavy = question in _UNBOUNDED or model.network.worst_case_bytes() > _LIGHT_BYTES
        with turns if heavy else nullcontext():
            return json_reply(_ANSWERERS[question](model, **asked))

    return app


def _predict(model: Model, **asked: Any) -> Answer:
    results = diagnose(model, **asked)
    return {
        "results": [{"error": problem_of(r)} if isinstance(r, PrioraError) else r for r in results]
    }


_ANSWERERS: Mapping[str, Callable[..., Answer]] = {
    "predict": _predict,
    "risk-curve": risk_curve,
    **QUESTIONS,
}

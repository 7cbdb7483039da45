"""The application factory, which makes every dependency and registers every route."""

from flask import Flask, Response

from priora.registry import Registry
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings
from priora.runtime.web import ServiceApp
from priora_api import openapi
from priora_api.adapters.cds_hooks import views as cds_hooks
from priora_api.adapters.fhir import views as fhir
from priora_api.admission import AdmissionControl
from priora_api.auth import access, keys, sessions
from priora_api.cases import views as cases
from priora_api.console import pages
from priora_api.datasets import views as datasets
from priora_api.inference import InferenceClient
from priora_api.jobs import retraining
from priora_api.jobs import views as jobs
from priora_api.models import aliases, graph
from priora_api.models import views as models
from priora_api.monitoring import views as monitoring
from priora_api.monitoring.collector import RegistryCollector
from priora_api.predictions import questions, sites
from priora_api.predictions import views as predictions
from priora_api.predictions.service import PredictionService
from priora_api.web.context import Gateway

_API = (
    *(predictions, questions, cases, sites),
    *(datasets, jobs, retraining, models, aliases, keys),
    *(fhir, cds_hooks, monitoring, graph),
)
"""The modules whose blueprints are in the OpenAPI document, in its order."""


def create_app(settings: Settings) -> Flask:
    registry, inference = Registry(settings), InferenceClient(settings)
    gateway = Gateway(settings, registry, Broker(settings), inference)
    app = ServiceApp(__name__, gateway.check_ready, [RegistryCollector(gateway)])
    app.extensions["gateway"] = gateway
    app.extensions["predictions"] = PredictionService(
        registry, inference, gateway.codebook, settings.max_batch
    )
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_bytes

    access.public(app.view_functions["healthz"])
    access.public(app.view_functions["readyz"])
    access.allow("monitor")(app.view_functions["scrape"])
    app.before_request(access.authorise)
    AdmissionControl(settings).init_app(app)
    app.after_request(_add_privacy_headers)

    openapi.register(app, [module.blueprint for module in _API])
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(sessions.blueprint)
    return app


def _add_privacy_headers(response: Response) -> Response:
    """Replies hold patients' data: nothing may cache them, or take them for a page."""
    response.headers.add("X-Content-Type-Options", "nosniff")
    response.headers.setdefault("Cache-Control", "no-store")
    return response

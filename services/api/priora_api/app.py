"""Puts the gateway together."""

from flask import Flask, Response

from priora.runtime.settings import Settings
from priora.runtime.web import Service
from priora_api import (
    access,
    admission,
    aliases,
    console,
    datasets,
    fhir,
    jobs,
    keys,
    models,
    monitoring,
    openapi,
    questions,
    retraining,
    sites,
    wiring,
)
from priora_api.predictions import stored, views

FEATURES = (views, questions, stored, sites, datasets, jobs, retraining, models, aliases, keys)


def create_app(settings: Settings) -> Flask:
    gateway = wiring.wire(settings)
    app = Service(__name__, gateway.check_ready, monitoring.collectors(gateway))
    app.extensions["gateway"] = gateway
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_bytes
    for endpoint, roles in {"healthz": None, "readyz": None, "scrape": ("monitor",)}.items():
        (access.allow(*roles) if roles else access.public)(app.view_functions[endpoint])
    app.before_request(access.authorise)
    admission.guard(app, settings)
    app.after_request(_keep_private)
    blueprints = [feature.blueprint for feature in FEATURES]
    openapi.publish(
        app, [*blueprints, *fhir.blueprints, *monitoring.blueprints, *console.blueprints]
    )
    console.serve(app)
    return app


def _keep_private(response: Response) -> Response:
    """Replies hold patients' data: nothing may cache them, or take them for a page."""
    response.headers.add("X-Content-Type-Options", "nosniff")
    if not response.headers.getlist("Cache-Control"):
        response.headers.add("Cache-Control", "no-store")
    return response

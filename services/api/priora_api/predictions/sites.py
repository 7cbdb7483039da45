"""HTTP routes for a site's stored prevalence."""

from typing import Any

from marshmallow import fields

from priora.registry.database import Page
from priora.registry.sites import Site
from priora.study.schemas import StrictSchema
from priora_api.auth.access import allow, any_key, current_principal
from priora_api.predictions.context import prediction_service
from priora_api.predictions.schemas import Prevalence
from priora_api.predictions.service import PredictionRequest
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, page_of

blueprint = Blueprint("sites", "How common each class is at each site.")


class SiteSchema(StrictSchema):
    site = fields.String(attribute="name", dump_only=True)
    prevalence = Prevalence(required=True)


@blueprint.put("/models/<ref>/sites/<site>")
@allow("train")
@blueprint.arguments(SiteSchema, as_kwargs=True)
@blueprint.response(200, SiteSchema)
def store(ref: str, site: str, prevalence: Any) -> Site:
    """Store a site's prevalence for every version of a model. `ref` is used to check it."""
    version = resolve(ref)
    request = PredictionRequest(version=version, record={}, prevalence=prevalence)
    answer = prediction_service().explore(current_principal(), request)
    return gateway().registry.sites.set(
        version.model, site, answer["base_rate"], current_principal().name
    )


@blueprint.get("/models/<name>/sites")
@any_key
@blueprint.arguments(PagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(SiteSchema))
def list_sites(name: str, **query: Any) -> Page[Site]:
    """List the sites that have a prevalence for a model."""
    registry = gateway().registry
    return registry.sites.page(registry.versions.model(name).name, **query)


@blueprint.delete("/models/<ref>/sites/<site>")
@allow("train")
@blueprint.response(204)
def remove(ref: str, site: str) -> None:
    """Remove a site's prevalence, so that the cohort's is assumed again."""
    gateway().registry.sites.remove(ref.partition("@")[0], site, current_principal().name)

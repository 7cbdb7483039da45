"""A site's stored prevalence, which corrects every answer for its own mix of patients."""

from collections.abc import Mapping
from typing import Any

from marshmallow import fields

from priora.errors import InvalidInput
from priora.registry.database import Page
from priora.registry.sites import Site
from priora.registry.versions import Version
from priora.study.sections import Strict
from priora_api.access import allow, any_key, caller
from priora_api.predictions.schemas import Prevalence
from priora_api.routing import Blueprint, PagingSchema, page_of
from priora_api.wiring import gateway

blueprint = Blueprint("sites", "How common each class is at each site.")


class SiteSchema(Strict):
    site = fields.String(attribute="name", dump_only=True)
    prevalence = Prevalence(required=True)


@blueprint.put("/models/<ref>/sites/<site>")
@allow("train")
@blueprint.arguments(SiteSchema, as_kwargs=True)
@blueprint.response(200, SiteSchema)
def store(ref: str, site: str, prevalence: Any) -> Site:
    """Store a site's prevalence for every version of a model. `ref` is used to check it."""
    version = gateway().resolve(ref)
    (answer,) = gateway().desk.explore(version, {"prevalence": prevalence}, [{}])
    return gateway().registry.sites.set(version.model, site, answer["base_rate"], caller().name)


@blueprint.get("/models/<name>/sites")
@any_key
@blueprint.arguments(PagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(SiteSchema))
def list_sites(name: str, **query: Any) -> Page[Site]:
    """List the sites that have a prevalence for a model."""
    registry = gateway().registry
    return registry.sites.page(registry.versions.lineage(name).name, **query)


@blueprint.delete("/models/<ref>/sites/<site>")
@allow("train")
@blueprint.response(204)
def remove(ref: str, site: str) -> None:
    """Remove a site's prevalence, so that the cohort's is assumed again."""
    gateway().registry.sites.remove(ref.partition("@")[0], site, caller().name)


def prevalence_of(version: Version, asked: Mapping[str, Any]) -> Any:
    """The request's `prevalence`, else its `site`'s, else that of the key's site, else None."""
    prevalence = asked.get("prevalence")
    if prevalence is None and (site := asked.get("site", caller().site)):
        prevalence = gateway().registry.sites.prevalence(version.model, site)
        if prevalence is None and "site" in asked:
            raise InvalidInput(f"No prevalence is stored for the site {site!r}.", fields=["site"])
    return prevalence

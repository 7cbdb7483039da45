"""HTTP routes for models and versions: listings, reports, import and export."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from flask import Response, request
from marshmallow import Schema, ValidationError, fields

from priora.errors import InvalidInput
from priora.registry.blobs import chunks_of
from priora.registry.ttl_cache import wait_for_cache_expiry
from priora.registry.versions import Version
from priora.study import valid_name
from priora.study.schemas import StrictSchema, about
from priora_api import idempotency
from priora_api.auth.access import allow, any_key, current_principal
from priora_api.models.upgrades import upgrade_notice
from priora_api.web.context import gateway, resolve
from priora_api.web.files import (
    FILE_BODY,
    REPORT_REPLY,
    ReportFormatSchema,
    report_reply,
    uploaded_file,
)
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, one_line, page_of, version_number

blueprint = Blueprint("models", "Published versions. `ref` is `als`, `als@candidate` or `als@3`.")


class VersionSchema(Schema):
    model = fields.String(required=True)
    version = fields.Integer(attribute="number", required=True)
    aliases = fields.List(fields.String())
    description = fields.String(allow_none=True)
    target = fields.String()
    classes = fields.List(fields.String())
    findings = fields.Integer(metadata=about("How many fields the model uses."))
    scores = fields.Dict(metadata=about("The network's headline scores in validation."))
    baselines = fields.List(fields.String(), metadata=about("What `classifier` may name."))
    provenance = fields.Dict(metadata=about("The study, dataset, seed and libraries behind it."))
    format = fields.Integer()
    upgrade = fields.String(
        allow_none=True,
        metadata=about("If an earlier format affects its answers: how, and what to do about it."),
    )
    created_at = Timestamp()
    created_by = fields.String()


class ModelSchema(Schema):
    name = fields.String(required=True)
    latest = fields.Integer(metadata=about("The number of its newest version."))
    aliases = fields.Dict(fields.String(), fields.Integer())
    upgrade = fields.String(allow_none=True, metadata=about("That of its production version."))
    created_at = Timestamp()


class VersionPagingSchema(PagingSchema):
    after = fields.Integer(validate=version_number)


class ImportSchema(StrictSchema):
    filename = fields.String(validate=one_line, metadata=about("Its ending gives the format."))
    target = fields.String(required=True, metadata=about("The variable to diagnose."))


class ExportSchema(StrictSchema):
    format = fields.String(load_default="bif", metadata=about("bif, xmlbif, net or xdsl."))


@blueprint.get("/models")
@any_key
@blueprint.arguments(PagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(ModelSchema))
def list_models(**query: Any) -> Any:
    """List models by name."""
    registry = gateway().registry
    page = registry.versions.models(**query)
    items: dict[str, Any] = {
        model.name: vars(model) | {"aliases": {}, "upgrade": None} for model in page.items
    }
    for alias in registry.aliases.of(items):
        items[alias.model]["aliases"][alias.name] = alias.version
        if alias.name == "production":
            live = registry.versions.get(alias.model, alias.version)
            items[alias.model]["upgrade"] = upgrade_notice(registry, live)
    return {"items": items.values(), "next": page.next}


@blueprint.get("/models/<name>/versions")
@any_key
@blueprint.arguments(VersionPagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(VersionSchema))
def list_versions(name: str, **query: Any) -> Any:
    """List a model's versions, the oldest first."""
    page = gateway().registry.versions.page(name, **query)
    return {"items": _describe(name, page.items), "next": page.next}


@blueprint.get("/models/<ref>")
@any_key
@blueprint.response(200, VersionSchema)
def show(ref: str) -> Any:
    """Describe a version."""
    version = resolve(ref)
    return _describe(version.model, [version])[0]


@blueprint.get("/models/<ref>/report")
@allow("train", "monitor")
@blueprint.doc(responses=REPORT_REPLY)
@blueprint.arguments(ReportFormatSchema, location="query", as_kwargs=True)
def report(ref: str, format: str) -> Response:
    """Get the report of a version's validation."""
    data = gateway().registry.versions.read(resolve(ref), f"report.{format}")
    return report_reply(data, format)


@blueprint.post("/models/<name>/versions")
@allow("train")
@blueprint.doc(requestBody=FILE_BODY, parameters=[idempotency.HEADER])
@blueprint.arguments(ImportSchema, location="query", as_kwargs=True)
@blueprint.response(201, VersionSchema)
def import_network(name: str, target: str, filename: str | None = None) -> Any:
    """Publish a network file as a new version."""
    from priora import formats  # these import numba, which predictions do not need
    from priora.model import Model, model_files

    try:
        valid_name(name)
    except ValidationError as error:
        raise InvalidInput(f"A model cannot be named so. {error}", fields=["name"]) from error
    stream, filename = uploaded_file(request, filename)
    data, registry = b"".join(chunks_of(stream)), gateway().registry
    model = Model.of_network(formats.loads(data, formats.format_of(filename)), target)
    provenance = {
        "kind": "import",
        "filename": filename,
        "sha256": hashlib.sha256(data).hexdigest(),
    }
    origin = idempotency.first_attempt(data)["id"]
    draft = registry.versions.draft(model_files(model), provenance)
    with registry.database.write() as session:
        version = registry.publish(session, name, draft, origin, current_principal().name)
    wait_for_cache_expiry()
    return _describe(name, [version])[0]


@blueprint.get("/models/<ref>/export")
@allow("train")
@blueprint.doc(responses={"200": {"description": "The network's file.", "content": {"*/*": {}}}})
@blueprint.arguments(ExportSchema, location="query", as_kwargs=True)
def export(ref: str, format: str) -> Response:
    """Export a version's network, at its cohort's prevalence."""
    from priora import formats  # these import numba, which predictions do not need
    from priora.model import load_model

    version = resolve(ref)
    model = load_model(partial(gateway().registry.versions.read, version))
    data, kind = formats.dumps(model.network, format), formats.FORMATS[format]
    saved_as = f'attachment; filename="{version.model}-{version.number}{kind.suffixes[0]}"'
    return Response(data, mimetype=kind.media_type, headers={"Content-Disposition": saved_as})


def _describe(model: str, versions: Sequence[Version]) -> list[dict[str, Any]]:
    aliases = gateway().registry.aliases.of([model])
    return [
        {
            **vars(version),
            **version.summary,
            "aliases": sorted(alias.name for alias in aliases if alias.version == version.number),
            "baselines": version.baselines,
            "description": version.provenance.get("study", {}).get("description"),
            "upgrade": upgrade_notice(gateway().registry, version),
        }
        for version in versions
    ]

"""HTTP routes for uploading, profiling and deleting datasets."""

from typing import Any

from flask import request
from marshmallow import Schema, fields, post_load

from priora.registry.blobs import chunks_of
from priora.registry.cases import dataset_of_cases
from priora.registry.database import Page
from priora.registry.datasets import Dataset
from priora.study import load_study
from priora.study.schemas import StrictSchema, about
from priora.study.table import TableOptionsSchema
from priora_api import idempotency
from priora_api.admission import acquire_heavy_slot
from priora_api.auth.access import allow, current_principal
from priora_api.web.context import gateway, resolve
from priora_api.web.files import FILE_BODY, uploaded_file
from priora_api.web.routing import OBJECT_REPLY, Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, one_line, page_of

blueprint = Blueprint("datasets", "Cohorts to train and evaluate on.")

_PROFILED_CELLS, _PROFILED_BYTES = 4_000_000, 2**26
"""A profile takes about 40 bytes a cell, in the process that also serves predictions."""


class UploadSchema(TableOptionsSchema):
    filename = fields.String(validate=one_line, metadata=about("Its ending gives the format."))

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Any:
        return data.pop("filename", None), super().build(data)


class DatasetSchema(Schema):
    id = fields.String(required=True)
    filename = fields.String(required=True)
    rows = fields.Integer(required=True)
    columns = fields.List(fields.String(), required=True)
    size = fields.Integer(attribute="blob.size")
    sha256 = fields.String(attribute="blob.sha256")
    created_at = Timestamp()
    created_by = fields.String()


class ProfileRequestSchema(StrictSchema):
    study = fields.Dict(metadata=about("With a study, the profile shows what it would leave out."))


class CasesRequestSchema(StrictSchema):
    with_cohort = fields.Boolean(
        load_default=False, metadata=about("Begin with the cohort that the version was trained on.")
    )


@blueprint.post("/datasets")
@allow("train")
@blueprint.doc(requestBody=FILE_BODY, parameters=[idempotency.HEADER])
@blueprint.arguments(UploadSchema, location="query")
@blueprint.response(201, DatasetSchema)
def upload(query: Any) -> Dataset:
    """Upload a table."""
    (filename, options), datasets = query, gateway().registry.datasets
    request.max_content_length = gateway().settings.max_upload_bytes
    stream, filename = uploaded_file(request, filename)
    return datasets.add(
        chunks_of(stream),
        filename,
        options,
        current_principal().name,
        choose_id=lambda sha256: idempotency.first_attempt(sha256.encode())["id"],
    )


@blueprint.post("/models/<ref>/cases")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(CasesRequestSchema, required=False, as_kwargs=True)
@blueprint.response(201, DatasetSchema)
def collect_cases(ref: str, with_cohort: bool) -> Dataset:
    """Make a dataset of the predictions whose outcome is known, with one row for each case."""
    acquire_heavy_slot()
    version, id = resolve(ref), idempotency.first_attempt()["id"]
    return dataset_of_cases(
        gateway().registry, version, id, current_principal().name, with_cohort=with_cohort
    )


@blueprint.get("/datasets")
@allow("train")
@blueprint.arguments(PagingSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(DatasetSchema))
def list_datasets(**query: Any) -> Page[Dataset]:
    """List datasets, the newest first."""
    return gateway().registry.datasets.page(**query)


@blueprint.get("/datasets/<id>")
@allow("train")
@blueprint.response(200, DatasetSchema)
def show(id: str) -> Dataset:
    """Describe a dataset."""
    return gateway().registry.datasets.get(id)


@blueprint.post("/datasets/<id>/profile")
@allow("train")
@blueprint.arguments(ProfileRequestSchema, required=False, as_kwargs=True)
@blueprint.doc(responses=OBJECT_REPLY)
def profile(id: str, study: dict[str, Any] | None = None) -> Any:
    """Profile a dataset's columns, and flag target leakage."""
    from priora import screening  # it imports pandas, which predictions do not need

    plan = None if study is None else load_study(study)
    acquire_heavy_slot()
    datasets = gateway().registry.datasets
    dataset = datasets.get(id)
    cells = dataset.rows * len(dataset.columns)
    share = min(_PROFILED_CELLS / cells, _PROFILED_BYTES / dataset.blob["size"], 1)
    table = datasets.frame(id, plan.table if plan else None, share)
    if share < 1:
        return screening.profile_sample(table, dataset.rows, plan)
    return screening.profile(table, plan)


@blueprint.delete("/datasets/<id>")
@blueprint.response(204)
def delete(id: str) -> None:
    """Delete a dataset and its file. Versions that were trained on it keep serving."""
    gateway().registry.datasets.delete(id, current_principal().name)

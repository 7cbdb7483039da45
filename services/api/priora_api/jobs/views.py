"""HTTP routes for submitting a study, and for following any job."""

from typing import Any

from flask import Response
from marshmallow import Schema, fields, post_dump, validate

from priora.errors import NotFound, TooLarge
from priora.registry.database import Page
from priora.registry.jobs import KINDS, STATES, Job
from priora.runtime import logs
from priora.study import load_study, study_size
from priora.study.schemas import StrictSchema, about
from priora_api import idempotency
from priora_api.auth.access import allow, current_principal
from priora_api.web.context import gateway
from priora_api.web.files import REPORT_REPLY, ReportFormatSchema, report_reply
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import PagingSchema, Timestamp, page_of

blueprint = Blueprint("jobs", "Work for the trainer.")


class AutoPromotionSchema(StrictSchema):
    promote = fields.Boolean(
        load_default=False, metadata=about("Promote the new version if it passes the gates.")
    )


class TrainingSchema(AutoPromotionSchema):
    dataset = fields.String(
        load_default=None, metadata=about("Without one, the study's experts give the whole model.")
    )
    study = fields.Dict(required=True, metadata=about("A study, as JSON."))


class GateSchema(Schema):
    gate = fields.String(required=True)
    passed = fields.Boolean(required=True)
    detail = fields.String(required=True)
    figures = fields.Dict()


class PromotionSchema(Schema):
    promoted = fields.Boolean(required=True)
    gates = fields.List(fields.Nested(GateSchema), required=True)


class JobSchema(Schema):
    id = fields.String(required=True)
    kind = fields.String(required=True, validate=validate.OneOf(KINDS))
    state = fields.String(required=True, validate=validate.OneOf(STATES))
    progress = fields.Float(required=True, metadata=about("From 0 to 1."))
    model = fields.String(required=True)
    version = fields.Integer(allow_none=True, metadata=about("The one published or judged."))
    error = fields.String(allow_none=True)
    promotion = fields.Nested(PromotionSchema, allow_none=True)
    request = fields.Dict()
    created_by = fields.String()
    created_at = Timestamp()
    started_at = Timestamp(allow_none=True)
    finished_at = Timestamp(allow_none=True)

    @post_dump
    def redact_error(self, job: dict[str, Any], **_: Any) -> dict[str, Any]:
        if job["error"] and not current_principal().has_role("train"):
            job["error"] = "The reason may quote the data, so only the role train is shown it."
        return job


class JobSearchSchema(PagingSchema):
    model = fields.String()
    state = fields.String(validate=validate.OneOf(STATES))
    kind = fields.String(validate=validate.OneOf(KINDS))


def submit(kind: str, model: str, **request: Any) -> Job:
    """Commits the job's row before sending its Celery message."""
    registry = gateway().registry
    if request.get("dataset") is not None:
        registry.datasets.get(request["dataset"])
    id = idempotency.first_attempt()["id"]
    job = registry.jobs.submit(
        id, kind, model, request, current_principal().name, logs.request_id.get()
    )
    gateway().broker.wake(job.id)
    return job


@blueprint.post("/jobs")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(TrainingSchema, as_kwargs=True)
@blueprint.response(202, JobSchema)
def train(**request: Any) -> Job:
    """Run a study, and publish its model as a new version."""
    study, limit = load_study(request["study"]), gateway().settings.max_study_size
    if (size := study_size(study)) > limit:
        raise TooLarge(
            f"The study needs {size:,} fits, and the limit is {limit:,}. "
            "Ask for fewer trials, folds, repeats or candidates.",
            fields=["study"],
        )
    return submit("train", study.model, **request)


@blueprint.get("/jobs")
@allow("train", "monitor")
@blueprint.arguments(JobSearchSchema, location="query", as_kwargs=True)
@blueprint.response(200, page_of(JobSchema))
def list_jobs(**query: Any) -> Page[Job]:
    """List jobs, the newest first."""
    return gateway().registry.jobs.page(**query)


@blueprint.get("/jobs/<id>")
@allow("train", "monitor")
@blueprint.response(200, JobSchema)
def show(id: str) -> Job:
    """Show a job's state and progress."""
    return gateway().registry.jobs.get(id)


@blueprint.post("/jobs/<id>/cancel")
@allow("train")
@blueprint.response(200, JobSchema)
def cancel(id: str) -> Job:
    """Cancel a job. It publishes nothing, and its workers stop within seconds."""
    return gateway().registry.jobs.cancel(id, current_principal().name)


@blueprint.get("/jobs/<id>/report")
@allow("train", "monitor")
@blueprint.doc(responses=REPORT_REPLY)
@blueprint.arguments(ReportFormatSchema, location="query", as_kwargs=True)
def report(id: str, format: str) -> Response:
    """Get the report of an evaluation."""
    registry = gateway().registry
    if (blob := registry.jobs.get(id).files.get(f"report.{format}")) is None:
        raise NotFound("Only an evaluation that has succeeded has a report of its own.")
    return report_reply(registry.blobs.read(blob), format)

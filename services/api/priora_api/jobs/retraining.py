"""HTTP routes for jobs that start from a stored version, now or on a schedule."""

from typing import Any

from marshmallow import fields, validate

from priora.registry.jobs import Job
from priora.registry.schedules import Schedule
from priora.study.schemas import StrictSchema, about
from priora_api import idempotency
from priora_api.auth.access import allow, current_principal
from priora_api.jobs.views import AutoPromotionSchema, JobSchema, submit
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import Timestamp, one_line

blueprint = Blueprint("retraining", "New versions from old ones, and the way to production.")


class RetrainingSchema(AutoPromotionSchema):
    dataset = fields.String(
        load_default=None,
        metadata=about("By default, the version's own cohort and every case with an outcome."),
    )


class UpdateSchema(AutoPromotionSchema):
    dataset = fields.String(required=True, metadata=about("The new rows alone."))


class EvaluationSchema(StrictSchema):
    dataset = fields.String(required=True)


class PromotionRequestSchema(StrictSchema):
    override = fields.String(
        load_default=None,
        validate=one_line,
        metadata=about("An admin's reason to promote even if a gate refuses. It is recorded."),
    )


class ScheduleSchema(AutoPromotionSchema):
    every_hours = fields.Float(required=True, validate=validate.Range(0.0001, 100_000))
    filename = fields.String(
        load_default=None,
        metadata=about("Use the newest dataset of this name, instead of the cohort and cases."),
    )
    next_at = Timestamp(dump_only=True)
    created_by = fields.String(dump_only=True)


def _submit_for_version(ref: str, kind: str, request: dict[str, Any]) -> Job:
    version = resolve(ref)
    return submit(kind, version.model, version=version.number, **request)


@blueprint.post("/models/<ref>/retrain")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(RetrainingSchema, required=False)
@blueprint.response(202, JobSchema)
def retrain(request: dict[str, Any], ref: str) -> Job:
    """Run a version's stored study again, on newer data."""
    return _submit_for_version(ref, "retrain", request)


@blueprint.post("/models/<ref>/update")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(UpdateSchema)
@blueprint.response(202, JobSchema)
def update(request: dict[str, Any], ref: str) -> Job:
    """Refine a version's tables with new rows, without the old ones, into a new version."""
    return _submit_for_version(ref, "update", request)


@blueprint.post("/models/<ref>/evaluate")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(EvaluationSchema)
@blueprint.response(202, JobSchema)
def evaluate(request: dict[str, Any], ref: str) -> Job:
    """Validate a version on another dataset. The job holds the report."""
    return _submit_for_version(ref, "evaluate", request)


@blueprint.post("/models/<ref>/promote")
@allow("train")
@blueprint.doc(parameters=[idempotency.HEADER])
@blueprint.arguments(PromotionRequestSchema, required=False)
@blueprint.response(202, JobSchema)
def promote(request: dict[str, Any], ref: str) -> Job:
    """Promote a version through the gates. If one refuses, the job fails with the figures."""
    if request["override"]:
        current_principal().require_admin("override the gates")
    return _submit_for_version(ref, "promote", request)


@blueprint.put("/models/<name>/schedule")
@allow("train")
@blueprint.arguments(ScheduleSchema, as_kwargs=True)
@blueprint.response(200, ScheduleSchema)
def set_schedule(name: str, **terms: Any) -> Schedule:
    """Retrain the production version at an interval, whenever there is new data."""
    model = resolve(name).model
    return gateway().registry.schedules.set(model, current_principal().name, **terms)


@blueprint.get("/models/<name>/schedule")
@allow("train", "monitor")
@blueprint.response(200, ScheduleSchema)
def show_schedule(name: str) -> Schedule:
    """Show a model's schedule."""
    return gateway().registry.schedules.get(name)


@blueprint.delete("/models/<name>/schedule")
@allow("train")
@blueprint.response(204)
def remove_schedule(name: str) -> None:
    """Stop retraining on a schedule."""
    gateway().registry.schedules.remove(name, current_principal().name)

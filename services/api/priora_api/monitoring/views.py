"""The HTTP route for monitoring figures. They are aggregates, and hold no patient's values."""

from typing import Any

from marshmallow import fields, validate

from priora.study.schemas import StrictSchema
from priora_api.auth.access import allow
from priora_api.monitoring.schemas import MonitorSchema
from priora_api.monitoring.summary import DAYS, summarise, traffic
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import Blueprint

blueprint = Blueprint("monitoring", "How a version is doing on live traffic.")


class WindowRequestSchema(StrictSchema):
    days = fields.Float(load_default=DAYS, validate=validate.Range(0, 366, min_inclusive=False))


@blueprint.get("/models/<ref>/monitor")
@allow("monitor", "train")
@blueprint.arguments(WindowRequestSchema, location="query", as_kwargs=True)
@blueprint.response(200, MonitorSchema)
def monitor(ref: str, days: float) -> Any:
    """Get a version's traffic, class mix, drift, live scores, and comparison with the shadow."""
    version = resolve(ref)
    counts = traffic(gateway().registry.predictions, version.model, days)
    return {**summarise(gateway(), version, days), "traffic": counts}

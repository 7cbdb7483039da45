"""HTTP routes for predictions."""

from typing import Any

from flask import Response

from priora.runtime.web import json_reply
from priora_api import idempotency
from priora_api.admission import acquire_heavy_slot
from priora_api.auth.access import allow, any_key, current_principal
from priora_api.predictions.context import prediction_service
from priora_api.predictions.schemas import PredictionReplySchema, PredictionRequestSchema
from priora_api.predictions.service import PredictionRequest
from priora_api.web.context import gateway, resolve
from priora_api.web.routing import OBJECT_REPLY, Blueprint

blueprint = Blueprint("diagnosis", "Probabilities for a patient.")

_HEAVY_BATCH = 100
"""A batch of more records than this holds the processor for over ten milliseconds."""

# An answer arrives from the inference service ready for JSON, so its schema only documents it.
_REPLY = {
    "200": {
        "description": "The answer, or `results`.",
        "content": {"application/json": {"schema": PredictionReplySchema}},
    }
}


@blueprint.post("/models/<ref>/predict")
@allow("predict")
@blueprint.doc(responses=_REPLY, parameters=[idempotency.HEADER])
@blueprint.arguments(PredictionRequestSchema)
def predict(body: dict[str, Any], ref: str) -> Response:
    """Diagnose one patient or many. Every answer is stored before it is given."""
    request = _request(ref, **body, idempotency_key=idempotency.current_key())
    return json_reply(prediction_service().predict(current_principal(), request))


@blueprint.post("/models/<ref>/explore")
@allow("predict", "train")
@blueprint.doc(responses=_REPLY)
@blueprint.arguments(PredictionRequestSchema)
def explore(body: dict[str, Any], ref: str) -> Response:
    """Answer as `predict` does, and store nothing. This is for what-ifs, not for patients."""
    return json_reply(prediction_service().explore(current_principal(), _request(ref, **body)))


@blueprint.get("/models/<ref>/schema")
@any_key
@blueprint.doc(responses=OBJECT_REPLY)
def record_schema(ref: str) -> Any:
    """Get the JSON Schema of a version's records: its fields, units and allowed values."""
    version = resolve(ref)
    return {"title": str(version), **prediction_service().record_schema(version).json_schema()}


def _request(ref: str, **fields: Any) -> PredictionRequest:
    request = PredictionRequest(version=resolve(ref), **fields)
    if _HEAVY_BATCH < len(request.records or ()) <= gateway().settings.max_batch:
        acquire_heavy_slot()
    return request

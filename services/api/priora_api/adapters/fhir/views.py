"""The `$predict` operation: a Bundle in, a RiskAssessment out."""

from typing import Any

import orjson
from flask import Response, request
from marshmallow import ValidationError, fields, validate

from priora.chart import ChartTime
from priora.runtime import problems
from priora.runtime.web import json_body, json_reply
from priora.study.schemas import StrictSchema, about
from priora_api import idempotency
from priora_api.adapters.chart_prediction import predict_from_chart
from priora_api.adapters.fhir.parser import parse_chart
from priora_api.adapters.fhir.replies import MEDIA_TYPE, operation_outcome, risk_assessment
from priora_api.adapters.fhir.resources import Bundle, parse
from priora_api.auth.access import allow
from priora_api.web.context import resolve
from priora_api.web.routing import Blueprint
from priora_api.web.schemas import one_line

_BASE = "/fhir"

blueprint = Blueprint("fhir", "Diagnosis from FHIR R4 resources.", url_prefix=_BASE)


class AsOfField(fields.String):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        try:
            # A zone's plus sign arrives as a space unless the client escapes it.
            time = ChartTime(value.replace(" ", "+"))
        except ValueError as error:
            raise ValidationError(f"{error}.") from error
        if time.first_day != time.last_day:
            raise ValidationError("Give the day too, as in 2024-05-31.")
        return time


class OperationSchema(StrictSchema):
    model = fields.String(
        required=True, validate=one_line, metadata=about("Such as `als` or `als@3`.")
    )
    as_of = AsOfField(metadata=about("The day or the time asked about. By default, now."))
    prevalence = fields.Float(
        validate=validate.Range(0, 1), metadata=about("Of the study's positive class.")
    )
    site = fields.String(
        validate=one_line, metadata=about("Whose stored prevalence to use, if not the key's site.")
    )
    format = fields.String(
        data_key="_format",
        validate=validate.Regexp(r"(application/(fhir.)?)?json\Z", error="Only JSON is served."),
    )


def _openapi_body(description: str) -> dict[str, Any]:
    return {"description": description, "content": {MEDIA_TYPE: {"schema": {"type": "object"}}}}


@blueprint.post("/RiskAssessment/$predict")
@allow("predict")
@blueprint.doc(
    parameters=[idempotency.HEADER],
    requestBody={"required": True, **_openapi_body("A Bundle of one patient's resources.")},
    responses={
        "200": _openapi_body("A RiskAssessment."),
        **dict.fromkeys(["422", "default"], _openapi_body("An OperationOutcome.")),
    },
)
@blueprint.arguments(OperationSchema, location="query", as_kwargs=True)
def predict(model: str, format: str = "json", **choices: Any) -> Response:
    """Diagnose the patient in a Bundle. The RiskAssessment's id is the stored prediction's."""
    version, bundle = resolve(model), json_body()
    parse(Bundle, bundle, "Bundle")
    prediction = predict_from_chart(
        version, lambda mapping: parse_chart({"Bundle": bundle}, mapping.codes), **choices
    )
    return json_reply(risk_assessment(prediction), media=MEDIA_TYPE)


@blueprint.after_app_request
def problem_to_operation_outcome(response: Response) -> Response:
    """Not an error handler, which would miss a wrong path or method: those reach no blueprint."""
    if (
        response.status_code >= 400
        and response.mimetype == problems.MEDIA_TYPE
        and request.path.startswith(f"{_BASE}/")
    ):
        response.set_data(orjson.dumps(operation_outcome(orjson.loads(response.get_data()))))
        response.content_type = MEDIA_TYPE
    return response

"""Formats a prediction as a RiskAssessment, and a problem document as an OperationOutcome."""

from collections.abc import Mapping
from typing import Any

from priora.chart.entries import Origin
from priora.registry.database import Document
from priora.text.phrases import percent
from priora_api.adapters.chart_prediction import ChartPrediction
from priora_api.adapters.markdown import escape

MEDIA_TYPE = "application/fhir+json"

_ISSUE_TYPES = {
    400: "structure",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    409: "conflict",
    413: "too-long",
    422: "invalid",
    429: "throttled",
    503: "transient",
}


def risk_assessment(prediction: ChartPrediction) -> Document:
    answer, extraction = prediction.answer, prediction.extraction
    subject = extraction.subject
    notes = [answer["explanation"]["sentence"], *prediction.caveats()]
    if tests := answer["next_test"]:
        notes.append(f"Most worth measuring next: {tests[0]['field']}.")
    assessment = {
        "resourceType": "RiskAssessment",
        "id": answer["id"],
        "status": "final",
        "method": {"text": f"Priora model {prediction.model}"},
        "subject": {"reference": subject} if subject else {"display": "Patient"},
        "occurrenceDateTime": extraction.as_of.text,
        "basis": [_reference_to(origin) for origin in extraction.origins],
        "prediction": [_risk(prediction, outcome) for outcome in answer["probabilities"]],
        "note": [{"text": escape(note)} for note in notes],  # an Annotation's text is Markdown
    }
    return {name: value for name, value in assessment.items() if value}


def operation_outcome(problem: Mapping[str, Any]) -> Document:
    issue = {
        "severity": "error",
        "code": _ISSUE_TYPES.get(problem["status"], "exception"),
        "details": {"text": problem["title"]},
        "diagnostics": problem["detail"],
    }
    if paths := [field for field in problem["fields"] if field.startswith("Bundle")]:
        issue["expression"] = paths
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def _risk(prediction: ChartPrediction, outcome: str) -> Document:
    """R4 defines `probabilityDecimal` as a percentage, although HL7's example holds a fraction."""
    probability = prediction.answer["probabilities"][outcome]
    base_rate = f"base rate {percent(prediction.answer['base_rate'][outcome])}"
    parts = percent(probability), prediction.interval(outcome), base_rate
    return {
        "outcome": {"text": outcome},
        "probabilityDecimal": min(100 * probability, 100),
        "rationale": "; ".join(filter(None, parts)),
    }


def _reference_to(origin: Origin) -> Document:
    if origin.reference:
        return {"reference": origin.reference}
    return {"type": origin.kind, "display": origin.path}

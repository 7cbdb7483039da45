"""Answers as RiskAssessments, and problems as OperationOutcomes."""

from collections.abc import Mapping
from typing import Any

from priora.registry.database import Document
from priora.text.phrases import percent
from priora_api.adapters.fhir.chart import AnyFiled
from priora_api.adapters.fhir.consulting import Consultation
from priora_api.adapters.fhir.markdown import escape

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


def risk_assessment(consultation: Consultation) -> Document:
    answer, reading = consultation.answer, consultation.reading
    notes = [answer["explanation"]["sentence"], *consultation.caveats()]
    if tests := answer["next_test"]:
        notes.append(f"Most worth measuring next: {tests[0]['field']}.")
    assessment = {
        "resourceType": "RiskAssessment",
        "id": answer["id"],
        "status": "final",
        "method": {"text": f"Priora model {consultation.model}"},
        "subject": {"reference": reading.subject} if reading.subject else {"display": "Patient"},
        "occurrenceDateTime": reading.as_of.text,
        "basis": [_reference_to(filed) for filed in reading.basis],
        "prediction": [_prediction(consultation, outcome) for outcome in answer["probabilities"]],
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
    if places := [field for field in problem["fields"] if field.startswith("Bundle")]:
        issue["expression"] = places
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def _prediction(consultation: Consultation, outcome: str) -> Document:
    """R4 defines the decimal as a percentage, yet HL7's own example holds a fraction."""
    probability = consultation.answer["probabilities"][outcome]
    base_rate = consultation.answer["base_rate"][outcome]
    parts = (
        percent(probability),
        consultation.interval(outcome),
        f"base rate {percent(base_rate)}",
    )
    return {
        "outcome": {"text": outcome},
        "probabilityDecimal": min(100 * probability, 100),
        "rationale": "; ".join(filter(None, parts)),
    }


def _reference_to(filed: AnyFiled) -> Document:
    if filed.reference:
        return {"reference": filed.reference}
    return {"type": filed.kind, "display": filed.place}

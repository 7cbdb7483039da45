"""Errors as RFC 9457 problem documents, and back. This is the one place that knows their status."""

from collections.abc import Mapping
from typing import Any

from priora import errors
from priora.errors import PrioraError

MEDIA_TYPE = "application/problem+json"

_KINDS: dict[type[PrioraError], tuple[str, int]] = {
    errors.Unauthenticated: ("unauthenticated", 401),
    errors.Forbidden: ("forbidden", 403),
    errors.NotFound: ("not-found", 404),
    errors.Conflict: ("conflict", 409),
    errors.InvalidInput: ("invalid-input", 422),
    errors.ImpossibleEvidence: ("impossible-evidence", 422),
    errors.TooLarge: ("too-large", 422),
    errors.Overloaded: ("overloaded", 429),
    errors.Unavailable: ("unavailable", 503),
    errors.Damaged: ("damaged", 503),
    PrioraError: ("internal-error", 500),
}
_PREFIX = "urn:priora:problem:"
_BY_TYPE = {_PREFIX + name: kind for kind, (name, _) in _KINDS.items()}
_BY_STATUS = {
    400: errors.InvalidInput,
    404: errors.NotFound,
    413: errors.TooLarge,
    **dict.fromkeys([502, 503, 504], errors.Unavailable),
}


def problem_of(error: PrioraError) -> dict[str, Any]:
    name, status = next(_KINDS[kind] for kind in type(error).__mro__ if kind in _KINDS)
    return {
        "type": _PREFIX + name,
        "title": name.replace("-", " ").capitalize(),
        "status": status,
        "detail": str(error),
        "fields": list(error.fields),
    }


def error_of(problem: Mapping[str, Any]) -> PrioraError:
    kind = _BY_TYPE.get(problem.get("type", "")) or _BY_STATUS.get(problem["status"], PrioraError)
    return kind(problem["detail"], fields=problem.get("fields", ()))

"""The `Idempotency-Key` header, which makes it safe to send a POST again."""

import hashlib
from typing import Any

from flask import request

from priora.registry.database import Document
from priora.registry.idempotency import IdempotencyKey
from priora_api.auth.access import current_principal
from priora_api.web.context import gateway

HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any unique text. For a week, a request repeated with it takes effect once.",
    "schema": {"type": "string"},
}


def current_key(content: bytes | None = None) -> IdempotencyKey | None:
    """The request's key, if it sent one. `content` stands for a body that was streamed."""
    if not (key := request.environ.get("HTTP_IDEMPOTENCY_KEY")):
        return None
    # The key is never stored, so it salts the fingerprint of a patient's record.
    scope = f"{current_principal().name}\n{key}\n".encode()
    sent = request.full_path.encode() + (content or request.get_data())
    return IdempotencyKey(*(hashlib.sha256(scope + part).hexdigest() for part in (b"", sent)))


def first_attempt(content: bytes | None = None, **choices: Any) -> Document:
    """The `id` of what this request creates, and its other `choices`, as first attempted."""
    return gateway().registry.idempotency.first_attempt(current_key(content), **choices)

"""The `Idempotency-Key` header, which makes it safe to send a POST again."""

import hashlib
from typing import Any

from priora.registry.database import Document, new_id
from priora.runtime.web import current_request
from priora_api.access import caller
from priora_api.wiring import gateway

HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any unique text. For a week, a request repeated with it takes effect once.",
    "schema": {"type": "string"},
}


def settle(content: bytes | None = None, **choices: Any) -> Document:
    """An `id` for what this request creates, and its other `choices`, as first attempted.

    `content` stands for a body that was streamed.
    """
    request, proposed = current_request(), {"id": new_id(), **choices}
    if not (key := request.environ.get("HTTP_IDEMPOTENCY_KEY")):
        return proposed
    # The key is never stored, so it salts the fingerprint of a patient's record.
    scope = f"{caller().name}\n{key}\n".encode()
    asked = request.full_path.encode() + (content or request.get_data())
    token, fingerprint = (hashlib.sha256(scope + part).hexdigest() for part in (b"", asked))
    return gateway().registry.receipts.settle(token, fingerprint, proposed)

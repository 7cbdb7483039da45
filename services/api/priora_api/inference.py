"""The gateway's calls to the inference service."""

import random
from collections.abc import Iterable, Mapping
from typing import Any, Self

import orjson
import urllib3
from pydantic_core import to_json

from priora.errors import NotFound, Unauthenticated, Unavailable
from priora.registry.versions import Version
from priora.runtime import logs, problems
from priora.runtime.settings import Settings

_CALLS_PER_CONNECTION = 500
"""Connections are closed now and then, so that new replicas behind one address get work."""


class _Retry(urllib3.Retry):
    def increment(self, *arguments: Any, error: Exception | None = None, **others: Any) -> Self:
        if isinstance(error, urllib3.exceptions.ReadTimeoutError):
            raise error  # the service is still working on it
        return super().increment(*arguments, error=error, **others)  # type: ignore[misc]


class InferenceClient:
    def __init__(self, settings: Settings) -> None:
        assert settings.inference_url
        assert settings.inference_token
        self._authorization = f"Bearer {settings.inference_token.get_secret_value()}"
        self._pool = urllib3.connection_from_url(
            settings.inference_url,
            maxsize=settings.max_requests,
            timeout=urllib3.Timeout(connect=1, read=60),
            # Every call is a pure function of an immutable version, so any may be repeated.
            retries=_Retry(
                3, allowed_methods=None, backoff_factor=0.05, respect_retry_after_header=False
            ),
        )

    def check(self) -> None:
        self._call("GET", "/v1/ready", None, ())

    def ask(
        self,
        version: Version,
        question: str,
        body: Mapping[str, Any],
        request_ids: Iterable[str] = (),
    ) -> Any:
        """A version's answer. `request_ids` names the requests that share this call.

        An open bound has an infinite end, so the body's JSON may hold `Infinity`.
        """
        path = f"/v1/models/{version.model}/versions/{version.number}/{question}"
        return self._call("POST", path, to_json(body), request_ids)

    def _call(self, method: str, path: str, body: bytes | None, request_ids: Iterable[str]) -> Any:
        headers = {
            "Authorization": self._authorization,
            "X-Request-ID": ",".join(request_ids) or logs.request_id.get() or "",
        }
        if random.randrange(_CALLS_PER_CONNECTION) == 0:
            headers["Connection"] = "close"
        try:
            reply = self._pool.urlopen(method, path, body, headers)
            document = orjson.loads(reply.data)
        except (urllib3.exceptions.HTTPError, orjson.JSONDecodeError) as error:
            raise Unavailable("The inference service cannot be reached.") from error
        if reply.status == 200:
            return document
        if isinstance(refusal := problems.error_of(document), Unauthenticated):
            raise Unavailable("The gateway and the inference service have different tokens.")
        if isinstance(refusal, NotFound):  # the gateway names only what exists
            raise Unavailable("The gateway and the inference service differ in release or stores.")
        raise refusal

"""HTTP requests to the gateway, with idempotent retries and exponential backoff."""

import os
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlencode

import orjson
import urllib3

from priora.errors import InvalidInput, PrioraError, Unauthenticated, Unavailable
from priora.runtime import home
from priora.runtime.problems import error_of

_RETRIED = (429, 502, 503, 504)
_FIRST_PAUSE, _MAX_PAUSE = 0.25, 60  # seconds: the second bounds a server's `Retry-After`


class Transport:
    def __init__(self, url: str | None, key: str | None, retries: int, timeout: float) -> None:
        url, key = url or os.environ.get("PRIORA_URL"), key or os.environ.get("PRIORA_API_KEY")
        if url and not key:  # the local admin key must never be sent to another address
            raise Unauthenticated(f"Set PRIORA_API_KEY to a key for {url}.")
        self.url = (url or _from_home(home.url_file)).rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise InvalidInput("The gateway's URL must begin with http:// or https://.")
        self._authorization = f"Bearer {(key or _from_home(home.key_file)).strip()}"
        self._retries = retries
        self._pool = urllib3.PoolManager(
            maxsize=8, retries=False, timeout=urllib3.Timeout(connect=5, read=timeout)
        )

    def call(self, method: str, *path: object, **request: Any) -> Any:
        """The JSON reply of the route `/v1/PATH`."""
        data = self.fetch(method, *path, **request)
        return orjson.loads(data) if data else None

    def fetch(
        self,
        method: str,
        *path: object,
        query: Mapping[str, Any] | None = None,
        json: Mapping[str, Any] | None = None,
        file: IO[bytes] | None = None,
    ) -> bytes:
        """Arguments that are None are left out. Every attempt has the same `Idempotency-Key`."""
        address = "/".join([self.url, "v1", *(quote(str(part), safe="@") for part in path)])
        address += f"?{urlencode(_without_none(query), doseq=True)}" if query else ""
        headers = {"Authorization": self._authorization, "Idempotency-Key": uuid.uuid4().hex}
        body = file or (None if json is None else _dump(_without_none(json)))
        headers["Content-Type"] = "application/octet-stream" if file else "application/json"
        for attempt in range(self._retries + 1):
            if file:
                headers["Content-Length"] = str(file.seek(0, os.SEEK_END))
                file.seek(0)
            pause = _FIRST_PAUSE * 2**attempt
            try:
                reply = self._pool.request(method, address, body=body, headers=headers)
            except urllib3.exceptions.HTTPError as error:
                failure: PrioraError = Unavailable(f"{self.url} cannot be reached: {error}")
            else:
                if reply.status < 300:
                    return reply.data
                failure = _reply_error(reply)
                if reply.status not in _RETRIED:
                    break
                with suppress(ValueError):
                    pause = max(pause, min(float(reply.headers.get("Retry-After", 0)), _MAX_PAUSE))
            if attempt < self._retries:
                time.sleep(pause)
        raise failure


def _from_home(file_in: Callable[[Path], Path]) -> str:
    try:
        return file_in(home.find_home()).read_text()
    except FileNotFoundError:
        raise Unavailable(
            f"Priora is not running from {home.find_home()}. Start it with `priora up`, or set "
            "PRIORA_URL and PRIORA_API_KEY."
        ) from None


def _without_none(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _dump(document: Mapping[str, Any]) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    try:
        return orjson.dumps(document, option=options)
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"The request cannot be written as JSON: {error}.") from error


def _reply_error(reply: urllib3.BaseHTTPResponse) -> PrioraError:
    """A proxy may answer with something other than a problem document."""
    with suppress(orjson.JSONDecodeError, KeyError, AttributeError):
        return error_of(orjson.loads(reply.data))
    return error_of({"status": reply.status, "detail": f"The server answered {reply.status}."})

"""Flask without the work that it repeats for every request and that Priora has no use for."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import orjson
from flask import Flask, Request
from flask.json.provider import JSONProvider
from flask.sessions import NullSession, SessionInterface
from werkzeug.routing import MapAdapter


def dump(document: object) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


class _Json(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return dump(obj).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


class _NoSessions(SessionInterface):
    _none = NullSession()

    def open_session(self, app: Flask, request: Request) -> NullSession:
        return self._none


class LeanFlask(Flask):
    json_provider_class = _Json
    session_interface = _NoSessions()

    def __init__(self, name: str) -> None:
        super().__init__(name, static_folder=None)
        self.url_map.merge_slashes = False
        self.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
        self._router_for = lru_cache(1024)(self._new_router)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view is asynchronous."""
        return func

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """No route depends on the host, so a method and a path are matched once."""
        return None if request is None else self._router_for(request.method, request.path)

    def _new_router(self, method: str, path: str) -> MapAdapter:
        router = self.url_map.bind("", path_info=path, default_method=method)
        router.match = cache(router.match)  # type: ignore[method-assign]
        return router

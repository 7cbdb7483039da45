"""The dependencies of the views. `create_app` makes them, and keeps them on the application."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from cachetools import LRUCache
from flask import current_app

from priora.codebook import Codebook
from priora.registry import Registry
from priora.registry.versions import Version
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings
from priora.runtime.web import label_request_model
from priora_api.inference import InferenceClient

_CACHED_VALUES = 512
"""A few for each of a hundred versions in use."""


@dataclass(frozen=True)
class Gateway:
    settings: Settings
    registry: Registry
    broker: Broker
    inference: InferenceClient
    _cache: LRUCache[Any, Any] = field(default_factory=lambda: LRUCache(_CACHED_VALUES))
    _lock: Lock = field(default_factory=Lock)

    def check_ready(self) -> None:
        self.registry.check()
        self.inference.check()

    def cached[T](self, compute: Callable[[Gateway, Version], T], version: Version) -> T:
        """`compute(self, version)`, reused between requests, since a version never changes."""
        key = compute, version.origin
        with self._lock:
            value: T | None = self._cache.get(key)
        if value is None:
            value = compute(self, version)
            with self._lock:
                self._cache[key] = value
        return value

    def codebook(self, version: Version) -> Codebook:
        return self.cached(_read_codebook, version)


def gateway() -> Gateway:
    found: Gateway = current_app.extensions["gateway"]
    return found


def resolve(reference: str) -> Version:
    """The version that a request names, as in `als`, `als@candidate` or `als@3`."""
    version = gateway().registry.aliases.resolve(reference)
    label_request_model(version.model)
    return version


def _read_codebook(gateway: Gateway, version: Version) -> Codebook:
    return gateway.registry.versions.codebook(version)

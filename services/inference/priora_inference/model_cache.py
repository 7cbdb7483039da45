"""An LRU cache of loaded versions, bounded by their size."""

from dataclasses import replace
from threading import Condition
from typing import Any, NamedTuple

from cachetools import LRUCache, cached

from priora.baselines import Baseline
from priora.model import Model, load_model
from priora.registry.versions import Versions

_OVERHEAD_BYTES = 2**20
"""A loaded model's rough memory beyond its files. It bounds how many small ones are cached."""


class _Loaded(NamedTuple):
    item: Any
    size: int


class ModelCache:
    """Versions are immutable, so entries need no invalidation."""

    def __init__(self, versions: Versions, budget: int, question_bytes: int) -> None:
        self._versions, self._question_bytes = versions, question_bytes
        # An oversized entry evicts all others, which beats reloading it for each call.
        kept: LRUCache[Any, _Loaded] = LRUCache(budget, lambda loaded: min(loaded.size, budget))
        self._get = cached(kept, condition=Condition())(self._load)

    def model(self, name: str, number: int) -> Model:
        model: Model = self._get(name, number, None).item
        return model

    def baseline(self, name: str, number: int, classifier: str) -> Baseline:
        baseline: Baseline = self._get(name, number, classifier).item
        return baseline

    def _load(self, name: str, number: int, classifier: str | None) -> _Loaded:
        version, sizes = self._versions.get(name, number), [_OVERHEAD_BYTES]

        def read(file: str) -> bytes:
            data = self._versions.read(version, file)
            sizes.append(len(data))
            return data

        if classifier is None:
            model = load_model(read)
            network = model.network.with_memory_budget(self._question_bytes)
            return _Loaded(replace(model, network=network), sum(sizes))
        return _Loaded(Baseline.from_bytes(read(f"baselines/{classifier}")), sum(sizes))

"""Keeps the registry's gauges fresh, at a cost to each scrape that is bounded.

A scrape starts a round in another thread and waits a moment for it. A round works out the figures
of the production versions that have waited longest, until its time is up. So many models, a slow
store or an outage make figures older, and never make a scrape fail.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import structlog
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from priora.registry.aliases import CANDIDATE, PRODUCTION, SHADOW
from priora.registry.versions import Version
from priora_api.monitoring import gauges
from priora_api.monitoring.gauges import Reading
from priora_api.monitoring.watch import watch
from priora_api.web.context import Gateway

log = structlog.get_logger()

_ROUND_SECONDS = 0.5
_PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class _Look:
    """There are no `readings` if they could not be worked out."""

    model: str
    at: float
    readings: Sequence[Reading]


class RegistryCollector(Collector):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._starting = threading.Lock()
        self._round = threading.Thread()
        self._overview: Sequence[Reading] = ()
        self._looks: dict[str, _Look] = {}  # by the version's origin

    def collect(self) -> Iterable[Metric]:
        with self._starting:
            if not self._round.is_alive():
                self._round = threading.Thread(target=self._go_round, name="monitor", daemon=True)
                self._round.start()
        self._round.join(_PATIENCE_SECONDS)
        return gauges.families(self._readings())

    def _readings(self) -> Iterator[Reading]:
        yield from self._overview
        for look in list(self._looks.values()):
            model = {"model": look.model}
            yield Reading("monitor_up", bool(look.readings), model)
            yield Reading("monitor_age_seconds", time.monotonic() - look.at, model)
            yield from look.readings

    def _go_round(self) -> None:
        try:
            served = self._survey()
        except Exception as error:
            log.warning("the registry could not be read for metrics", error=error)
            self._overview = [Reading("registry_up", 0)]
            return
        looks = {v.origin: self._looks[v.origin] for v in served if v.origin in self._looks}
        self._looks, deadline = looks, time.monotonic() + _ROUND_SECONDS
        looked_at = {origin: look.at for origin, look in looks.items()}
        for version in sorted(served, key=lambda v: looked_at.get(v.origin, -math.inf)):
            looks[version.origin] = self._look_at(version)
            if time.monotonic() > deadline:
                break

    def _survey(self) -> Sequence[Version]:
        """Reads the queue and the aliases, and returns the versions in production."""
        registry = self._gateway.registry
        named = {alias: registry.aliases.named(alias) for alias in (PRODUCTION, CANDIDATE, SHADOW)}
        self._overview = [
            Reading("registry_up", 1),
            *gauges.of_backlog(registry.jobs.backlog()),
            *(
                Reading("model_version", version.number, {"model": version.model, "alias": alias})
                for alias, versions in named.items()
                for version in versions
            ),
        ]
        return named[PRODUCTION]

    def _look_at(self, version: Version) -> _Look:
        try:
            readings = gauges.of_model(watch(self._gateway, version))
        except Exception as error:
            log.warning("a model could not be monitored", model=version.model, error=error)
            readings = []
        return _Look(version.model, time.monotonic(), readings)

"""The Prometheus collector of the registry's gauges, at a bounded cost for each scrape.

A scrape starts a refresh in another thread and waits briefly for it. A refresh recomputes the
stalest production versions first, until its time is up. So many models, a slow store or an outage
make figures older, and never make a scrape fail.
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
from priora_api.monitoring.gauges import GaugeValue
from priora_api.monitoring.summary import summarise
from priora_api.web.context import Gateway

log = structlog.get_logger()

_REFRESH_SECONDS = 0.5  # trades freshness against the CPU left for predictions
_WAIT_SECONDS = 2
"""Well inside Prometheus's default scrape timeout of 10 seconds."""


@dataclass(frozen=True)
class _Snapshot:
    """`values` is empty if computing them failed."""

    model: str
    at: float
    values: Sequence[GaugeValue]


class RegistryCollector(Collector):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._starting = threading.Lock()
        self._refresher = threading.Thread()
        self._overview: Sequence[GaugeValue] = ()
        self._snapshots: dict[str, _Snapshot] = {}  # by the version's origin

    def collect(self) -> Iterable[Metric]:
        with self._starting:
            if not self._refresher.is_alive():
                self._refresher = threading.Thread(
                    target=self._refresh, name="monitor", daemon=True
                )
                self._refresher.start()
        self._refresher.join(_WAIT_SECONDS)
        return gauges.families(self._values())

    def _values(self) -> Iterator[GaugeValue]:
        yield from self._overview
        for snapshot in list(self._snapshots.values()):
            model = {"model": snapshot.model}
            yield GaugeValue("monitor_up", bool(snapshot.values), model)
            yield GaugeValue("monitor_age_seconds", time.monotonic() - snapshot.at, model)
            yield from snapshot.values

    def _refresh(self) -> None:
        try:
            served = self._read_overview()
        except Exception as error:
            log.warning("the registry could not be read for metrics", error=error)
            self._overview = [GaugeValue("registry_up", 0)]
            return
        snapshots = {
            v.origin: self._snapshots[v.origin] for v in served if v.origin in self._snapshots
        }
        self._snapshots, deadline = snapshots, time.monotonic() + _REFRESH_SECONDS
        taken_at = {origin: snapshot.at for origin, snapshot in snapshots.items()}
        for version in sorted(served, key=lambda v: taken_at.get(v.origin, -math.inf)):
            snapshots[version.origin] = self._snapshot_of(version)
            if time.monotonic() > deadline:
                break

    def _read_overview(self) -> Sequence[Version]:
        """Reads the queue and the aliases, and returns the versions in production."""
        registry = self._gateway.registry
        named = {alias: registry.aliases.named(alias) for alias in (PRODUCTION, CANDIDATE, SHADOW)}
        self._overview = [
            GaugeValue("registry_up", 1),
            *gauges.of_backlog(registry.jobs.backlog()),
            *(
                GaugeValue(
                    "model_version", version.number, {"model": version.model, "alias": alias}
                )
                for alias, versions in named.items()
                for version in versions
            ),
        ]
        return named[PRODUCTION]

    def _snapshot_of(self, version: Version) -> _Snapshot:
        try:
            values = gauges.of_model(summarise(self._gateway, version))
        except Exception as error:
            log.warning("a model could not be monitored", model=version.model, error=error)
            values = []
        return _Snapshot(version.model, time.monotonic(), values)

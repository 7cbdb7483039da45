"""Periodic maintenance. Several trainers can safely run it at once."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from priora.errors import NotFound
from priora.registry import Registry
from priora.registry.aliases import PRODUCTION
from priora.registry.database import Document, Paging
from priora.registry.jobs import UNFINISHED
from priora.registry.predictions import PredictionFilter
from priora.registry.schedules import Schedule
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings

log = structlog.get_logger()

_TICK_SECONDS = 0.25
"""Between SQLite WAL checkpoints, which block commits and so must be frequent and short."""
_CLEANUP_SECONDS = 60  # nothing waits for these tasks


def sweep_forever(settings: Settings, registry: Registry, broker: Broker) -> None:
    often = min(settings.lease_seconds / 4, 2)  # the delay in noticing an expired lease
    intervals: dict[Callable[[], None], float] = {
        registry.database.checkpoint: 0,
        partial(_wake, registry, broker): often,
        partial(_run_schedules, registry, broker): often,
        partial(_apply_retention, registry, settings.retention_days): _CLEANUP_SECONDS,
        partial(_discard_outputs, registry): _CLEANUP_SECONDS,
        registry.idempotency.expire: _CLEANUP_SECONDS,
        registry.database.truncate_wal: _CLEANUP_SECONDS,
        broker.prune: _CLEANUP_SECONDS,
    }
    due = {broker.prune: time.monotonic() + _CLEANUP_SECONDS}  # its tables do not exist yet
    while True:
        for task, interval in intervals.items():
            if time.monotonic() >= due.get(task, 0):
                try:
                    task()
                except Exception as error:
                    log.warning("a chore failed, and will be tried again", error=error)
                due[task] = time.monotonic() + interval
        time.sleep(_TICK_SECONDS)


def _wake(registry: Registry, broker: Broker) -> None:
    """Recovers from a lost message, or from a worker that died holding a lease."""
    for job in registry.leases.waiting()[:1]:
        broker.wake(job)


def _run_schedules(registry: Registry, broker: Broker) -> None:
    for schedule in registry.schedules.due():
        if request := _retrain_request(registry, schedule):
            actor = f"schedule of {schedule.created_by}"
            job = registry.jobs.submit(schedule.next_job, "retrain", schedule.model, request, actor)
            broker.wake(job.id)
        registry.schedules.advance(schedule)


def _retrain_request(registry: Registry, schedule: Schedule) -> Document | None:
    """None if there is no new data, or the last run has not ended."""
    if (live := registry.aliases.find(schedule.model, PRODUCTION)) is None:
        return None
    last = registry.jobs.page(Paging(1), model=schedule.model, kind="retrain").items
    if last and last[0].state in UNFINISHED:
        return None
    request = {"version": live.number, "promote": schedule.promote, "dataset": None}
    if schedule.filename:
        newest = registry.datasets.page(Paging(1), schedule.filename).items
        used = {live.provenance.get("dataset"), *(job.request["dataset"] for job in last)}
        return request | {"dataset": newest[0].id} if newest and newest[0].id not in used else None
    since = last[0].created_at if last else 0
    return request if (registry.predictions.last_outcome_at(live.model) or 0) > since else None


def _apply_retention(registry: Registry, days: float | None) -> None:
    if days is not None:
        registry.predictions.erase(PredictionFilter(until=time.time() - days * 86_400), "retention")


def _discard_outputs(registry: Registry) -> None:
    for id in registry.blobs.names_in("jobs"):
        with suppress(NotFound):
            if registry.jobs.get(id).state not in UNFINISHED:
                registry.blobs.discard(f"jobs/{id}")

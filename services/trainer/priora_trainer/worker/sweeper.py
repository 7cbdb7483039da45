"""The trainer's chores. Each is safe for several trainers to do at once."""

import time
from collections.abc import Callable
from functools import partial

import structlog

from priora.errors import NotFound
from priora.registry import Registry
from priora.registry.aliases import PRODUCTION
from priora.registry.database import Document, Paging
from priora.registry.jobs import UNFINISHED
from priora.registry.predictions import Search
from priora.registry.schedules import Schedule
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings

log = structlog.get_logger()

_TICK_SECONDS = 0.25
"""Between SQLite's checkpoints. A commit that meets one waits for it, so each must be short."""
_TIDY_SECONDS = 60


def sweep_forever(settings: Settings, registry: Registry, broker: Broker) -> None:
    often = min(settings.lease_seconds / 4, 2)
    intervals: dict[Callable[[], None], float] = {
        registry.database.checkpoint: 0,
        partial(_wake, registry, broker): often,
        partial(_run_schedules, registry, broker): often,
        partial(_apply_retention, registry, settings.retention_days): _TIDY_SECONDS,
        partial(_discard_outputs, registry): _TIDY_SECONDS,
        registry.receipts.expire: _TIDY_SECONDS,
        registry.database.forget_deleted: _TIDY_SECONDS,
        broker.prune: _TIDY_SECONDS,
    }
    due = {broker.prune: time.monotonic() + _TIDY_SECONDS}  # it has no tables at first
    while True:
        for chore, interval in intervals.items():
            if time.monotonic() >= due.get(chore, 0):
                try:
                    chore()
                except Exception as error:
                    log.warning("a chore failed, and will be tried again", error=error)
                due[chore] = time.monotonic() + interval
        time.sleep(_TICK_SECONDS)


def _wake(registry: Registry, broker: Broker) -> None:
    """Covers for a lost message, and for a worker that died with a lease."""
    for job in registry.leases.waiting()[:1]:
        broker.wake(job)


def _run_schedules(registry: Registry, broker: Broker) -> None:
    for schedule in registry.schedules.due():
        if request := _retraining(registry, schedule):
            actor = f"schedule of {schedule.created_by}"
            job = registry.jobs.submit(schedule.next_job, "retrain", schedule.model, request, actor)
            broker.wake(job.id)
        registry.schedules.advance(schedule)


def _retraining(registry: Registry, schedule: Schedule) -> Document | None:
    """The request for a scheduled run, unless there is no new data or the last run is not over."""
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
        registry.predictions.erase(Search(until=time.time() - days * 86_400), "retention")


def _discard_outputs(registry: Registry) -> None:
    for id in registry.blobs.names_in("jobs"):
        try:
            ended = registry.jobs.get(id).state not in UNFINISHED
        except NotFound:
            continue
        if ended:
            registry.blobs.discard(f"jobs/{id}")

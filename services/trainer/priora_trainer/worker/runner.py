"""Takes a job one step further: plan it, do a part of its work, or conclude it."""

import time
from contextlib import suppress

import structlog
from prometheus_client import Counter, Histogram

from priora.errors import PrioraError, Unavailable
from priora.registry import Registry
from priora.registry.aliases import PRODUCTION, locked_alias, point_within
from priora.registry.database import Document, new_id
from priora.registry.events import note
from priora.registry.jobs import PLAN, WORK, Job, end
from priora.registry.leases import Lease, LeaseLost
from priora.registry.recent import outwait_readers
from priora.runtime import logs
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings
from priora_trainer.promotion.gates import run_gates
from priora_trainer.worker.heartbeat import Heartbeat
from priora_trainer.worker.kinds import Work, work_of

log = structlog.get_logger()

JOB_SECONDS = Histogram(
    "priora_job_duration_seconds",
    "Time from a job's first step to its end.",
    ["kind", "state"],
    buckets=(1, 2.5, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600),
    registry=None,
)
STEPS = Counter("priora_job_steps_total", "Steps that workers took up.", ["kind"], registry=None)


class Runner:
    def __init__(self, settings: Settings) -> None:
        self._registry, self._broker = Registry(settings), Broker(settings)
        self._leases = self._registry.leases
        self._heartbeat = Heartbeat(self._leases)
        self._prepared: dict[str, Work] = {}

    def advance(self) -> None:
        """Runs one free step, of whichever job's turn it is.

        A worker that takes a step, or frees the next, sends for another if more are free. So work
        spreads over every idle worker.
        """
        try:
            if lease := next(filter(None, map(self._leases.claim, self._leases.waiting())), None):
                logs.request_id.set(lease.job.request_id)
                STEPS.labels(lease.job.kind).inc()
                called = self._call_for_help()
                self._attempt(lease)
                if not called:
                    self._call_for_help()
        except LeaseLost:
            pass
        except Exception as error:
            log.warning("step put off", error=error)

    def _attempt(self, lease: Lease) -> None:
        start, which = time.monotonic(), {"job": lease.job.id, "position": lease.step.position}
        log.info("step taken", **which, attempt=lease.step.attempts)
        try:
            if lease.step.stage == PLAN:
                with self._heartbeat.keeping(lease):
                    steps = self._work(lease.job).steps
                self._leases.finish_plan(lease, steps)
            elif lease.step.stage == WORK:
                with self._heartbeat.keeping(lease):
                    output = self._work(lease.job).run(lease.step.name)
                    blob = self._registry.blobs.write(f"jobs/{lease.job.id}/{new_id()}", [output])
                self._leases.finish_work(lease, blob)
            else:
                self._conclude(lease)
        except Unavailable, LeaseLost, SystemExit:  # the lease may still be good
            with suppress(Unavailable, LeaseLost):
                self._leases.give_back(lease)
            log.info("step given up", **which)
            raise
        except Exception as error:
            self._end(lease, _reason(lease.job, error))
        log.info("step done", **which, seconds=round(time.monotonic() - start, 3))

    def _work(self, job: Job) -> Work:
        """A process keeps the cohorts of the two latest jobs, to read each just once."""
        if job.id not in self._prepared:
            for earlier in list(self._prepared)[:-1]:
                del self._prepared[earlier]
            self._prepared[job.id] = work_of(self._registry, job)
        return self._prepared[job.id]

    def _conclude(self, lease: Lease) -> None:
        """What an earlier attempt recorded in the job is not done again."""
        job, promotion = lease.job, lease.job.promotion
        with self._heartbeat.keeping(lease):
            number = job.version or self._publish(lease)
            while not promotion and (job.kind == "promote" or job.request.get("promote")):
                promotion = self._promote(lease, number)
        outwait_readers()
        refusal = None
        if promotion and job.kind == "promote" and not promotion["promoted"]:
            refusal = " ".join(gate["detail"] for gate in promotion["gates"] if not gate["passed"])
        self._end(lease, refusal)

    def _promote(self, lease: Lease, number: int) -> Document | None:
        """What the gates said, or None if production was moved while they compared with it."""
        registry, override = self._registry, lease.job.request.get("override")
        version = registry.versions.get(lease.job.model, number)
        registry.aliases.require_whole(version)
        live = registry.aliases.find(version.model, PRODUCTION)
        gates = run_gates(registry, version, live)
        passed = all(gate["passed"] for gate in gates)
        with self._leases.holding(lease) as (session, job, _):
            alias = locked_alias(session, version.model, PRODUCTION)
            if (alias and alias.version) != (live and live.number):
                return None
            if passed or override:
                why = {"gates": gates, "override": None if passed else override}
                point_within(session, PRODUCTION, version, job.created_by, **why)
            else:
                note(
                    session, job.created_by, "alias.refused", job.model, version=number, gates=gates
                )
            job.promotion = {"promoted": bool(passed or override), "gates": gates}
        return job.promotion

    def _publish(self, lease: Lease) -> int:
        """Stores what the work made, and returns the number of the version that it concerns."""
        registry, work = self._registry, self._work(lease.job)
        outputs = self._leases.outputs(lease.job.id)
        files = work.conclude({name: registry.blobs.read(blob) for name, blob in outputs.items()})
        if work.provenance is None:
            folder = f"reports/{new_id()}"
            stored = {n: registry.blobs.write(f"{folder}/{n}", [data]) for n, data in files.items()}
            with self._leases.holding(lease) as (_, job, _):
                job.files, job.version = stored, job.request["version"]
        else:
            draft = registry.versions.draft(files, work.provenance)
            with self._leases.holding(lease) as (session, job, _):
                version = registry.publish(session, job.model, draft, job.id, job.created_by)
                job.version = version.number
        assert job.version
        return job.version

    def _end(self, lease: Lease, error: str | None) -> None:
        with self._leases.holding(lease) as (session, job, _):
            end(session, job, "failed" if error else "succeeded", error)
        JOB_SECONDS.labels(job.kind, job.state).observe(time.time() - (job.started_at or 0))
        log.info("job ended", job=job.id, state=job.state)
        self._prepared.pop(job.id, None)

    def _call_for_help(self) -> bool:
        with suppress(Unavailable):
            for job in self._leases.waiting():
                self._broker.wake(job)
                return True
        return False


def _reason(job: Job, error: Exception) -> str:
    if isinstance(error, PrioraError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The trainer ran out of memory. Give it more, or make the study smaller."
    log.error("job broke", job=job.id, error=error)
    return f"Priora failed ({type(error).__name__}). The trainer's log has the cause, by job id."

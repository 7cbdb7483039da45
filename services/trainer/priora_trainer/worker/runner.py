"""Claims and runs one step of a job: its plan, one fit, or its conclusion."""

import time
from contextlib import suppress

import structlog
from prometheus_client import Counter, Histogram

from priora.errors import PrioraError, Unavailable
from priora.registry import Registry
from priora.registry.aliases import PRODUCTION, locked_alias, move_alias
from priora.registry.database import Document, new_id
from priora.registry.events import record_event
from priora.registry.jobs import PLAN, WORK, Job, end
from priora.registry.leases import Lease, LeaseLost
from priora.registry.ttl_cache import wait_for_cache_expiry
from priora.runtime import logs
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings
from priora_trainer.promotion.gates import run_gates
from priora_trainer.worker.heartbeat import Heartbeat
from priora_trainer.worker.job_plans import JobPlan, plan_job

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
        self._plans: dict[str, JobPlan] = {}

    def advance(self) -> None:
        """Runs one step. It wakes another worker if more are free, so a job spreads over all."""
        try:
            if lease := next(filter(None, map(self._leases.claim, self._leases.waiting())), None):
                logs.request_id.set(lease.job.request_id)
                STEPS.labels(lease.job.kind).inc()
                woke = self._wake_another()
                self._run_step(lease)
                if not woke:
                    self._wake_another()
        except LeaseLost:
            pass
        except Exception as error:
            log.warning("step deferred", error=error)

    def _run_step(self, lease: Lease) -> None:
        start, context = time.monotonic(), {"job": lease.job.id, "position": lease.step.position}
        log.info("step taken", **context, attempt=lease.step.attempts)
        try:
            if lease.step.stage == PLAN:
                with self._heartbeat.keep_alive(lease):
                    steps = self._plan(lease.job).steps
                self._leases.finish_plan(lease, steps)
            elif lease.step.stage == WORK:
                with self._heartbeat.keep_alive(lease):
                    output = self._plan(lease.job).run(lease.step.name)
                    blob = self._registry.blobs.write(f"jobs/{lease.job.id}/{new_id()}", [output])
                self._leases.finish_work(lease, blob)
            else:
                self._conclude(lease)
        except Unavailable, LeaseLost, SystemExit:  # the lease may still be good
            with suppress(Unavailable, LeaseLost):
                self._leases.release(lease)
            log.info("step abandoned", **context)
            raise
        except Exception as error:
            self._end(lease, _error_message(lease.job, error))
        log.info("step done", **context, seconds=round(time.monotonic() - start, 3))

    def _plan(self, job: Job) -> JobPlan:
        """Caches the two latest plans: each holds a cohort, and jobs take turns."""
        if job.id not in self._plans:
            for earlier in list(self._plans)[:-1]:
                del self._plans[earlier]
            self._plans[job.id] = plan_job(self._registry, job)
        return self._plans[job.id]

    def _conclude(self, lease: Lease) -> None:
        """Idempotent: skips whatever an earlier attempt recorded in the job."""
        job, promotion = lease.job, lease.job.promotion
        with self._heartbeat.keep_alive(lease):
            number = job.version or self._publish(lease)
            while not promotion and (job.kind == "promote" or job.request.get("promote")):
                promotion = self._promote(lease, number)
        wait_for_cache_expiry()
        refusal = None
        if promotion and job.kind == "promote" and not promotion["promoted"]:
            refusal = " ".join(gate["detail"] for gate in promotion["gates"] if not gate["passed"])
        self._end(lease, refusal)

    def _promote(self, lease: Lease, number: int) -> Document | None:
        """The gates' results, or None if the production alias moved while they ran."""
        registry, override = self._registry, lease.job.request.get("override")
        version = registry.versions.get(lease.job.model, number)
        registry.aliases.require_intact(version)
        live = registry.aliases.find(version.model, PRODUCTION)
        gates = run_gates(registry, version, live)
        passed = all(gate["passed"] for gate in gates)
        with self._leases.holding(lease) as (session, job, _):
            alias = locked_alias(session, version.model, PRODUCTION)
            if (alias and alias.version) != (live and live.number):
                return None
            if passed or override:
                why = {"gates": gates, "override": None if passed else override}
                move_alias(session, PRODUCTION, version, job.created_by, **why)
            else:
                record_event(
                    session, job.created_by, "alias.refused", job.model, version=number, gates=gates
                )
            job.promotion = {"promoted": bool(passed or override), "gates": gates}
        return job.promotion

    def _publish(self, lease: Lease) -> int:
        """Stores the job's files, and returns the number of the version made or evaluated."""
        registry, plan = self._registry, self._plan(lease.job)
        outputs = self._leases.outputs(lease.job.id)
        files = plan.conclude({name: registry.blobs.read(blob) for name, blob in outputs.items()})
        if plan.provenance is None:
            folder = f"reports/{new_id()}"
            stored = {n: registry.blobs.write(f"{folder}/{n}", [data]) for n, data in files.items()}
            with self._leases.holding(lease) as (_, job, _):
                job.files, job.version = stored, job.request["version"]
        else:
            draft = registry.versions.draft(files, plan.provenance)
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
        self._plans.pop(job.id, None)

    def _wake_another(self) -> bool:
        with suppress(Unavailable):
            for job in self._leases.waiting():
                self._broker.wake(job)
                return True
        return False


def _error_message(job: Job, error: Exception) -> str:
    if isinstance(error, PrioraError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The trainer ran out of memory. Give it more, or make the study smaller."
    log.error("job failed unexpectedly", job=job.id, error=error)
    return f"Priora failed ({type(error).__name__}). The trainer's log has the cause, by job id."

"""Leases on a job's steps, so that each step is completed once even if workers die.

A worker claims a step, renews its lease while it works, and writes only while it still holds that
lease. A step whose lease has expired can be claimed again. Each change locks the job's row.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session, aliased

from priora.registry.blobs import Blob
from priora.registry.database import Database, new_id, require
from priora.registry.jobs import CONCLUDE, WORK, Job, Step, end

MAX_ATTEMPTS = 3
"""One crash may be chance, but a step that kills three workers is a poison message."""


class LeaseLost(Exception):
    """The job has ended, or the step went to another worker."""


@dataclass(frozen=True)
class Lease:
    job: Job
    step: Step


class Leases:
    def __init__(self, database: Database, seconds: float) -> None:
        self._database, self.seconds = database, seconds

    def waiting(self) -> Sequence[str]:
        """The jobs with a free step. The one that has gone longest without a worker is first."""
        any_step = aliased(Step)
        last_served = select(func.max(any_step.leased_until)).where(any_step.job == Step.job)
        jobs = select(Step.job).where(*_free()).group_by(Step.job)
        with self._database.read() as session:
            return session.scalars(jobs.order_by(last_served.scalar_subquery(), Step.job)).all()

    def claim(self, id: str) -> Lease | None:
        with self._write_with_timeout() as session:
            job = require(session, Job, id, lock=True)
            first = select(Step).where(Step.job == id, *_free()).order_by(Step.position).limit(1)
            if (step := session.scalar(first)) is None:
                return None
            if step.attempts >= MAX_ATTEMPTS:
                reason = (
                    f"Its worker died {step.attempts} times in the step {step.name!r}, most likely "
                    "for lack of memory. Give the trainer more, or make the study smaller."
                )
                end(session, job, "failed", reason)
                return None
            now = time.time()
            step.lease, step.leased_until = new_id(), now + self.seconds
            step.attempts += 1
            job.state, job.started_at = "running", job.started_at or now
            return Lease(job, step)

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[tuple[Session, Job, Step]]:
        """A transaction that runs only if the lease is still held."""
        with self._write_with_timeout() as session:
            job = require(session, Job, lease.job.id, lock=True)
            step = session.get(Step, (job.id, lease.step.position))
            if step is None or step.lease != lease.step.lease:
                raise LeaseLost
            yield session, job, step

    def renew(self, lease: Lease) -> None:
        with self.holding(lease) as (_, _, step):
            step.leased_until = time.time() + self.seconds

    def release(self, lease: Lease) -> None:
        """Releases a lease without counting the attempt."""
        with self.holding(lease) as (_, _, step):
            step.lease, step.leased_until = None, 0.0
            step.attempts -= 1

    def finish_plan(self, lease: Lease, names: Sequence[str]) -> None:
        stages = [*((WORK, name) for name in names), (CONCLUDE, "conclude")]
        with self.holding(lease) as (session, job, step):
            step.done, step.lease = True, None
            session.add_all(
                Step(job=job.id, position=position, stage=stage, name=name)
                for position, (stage, name) in enumerate(stages, start=1)
            )

    def finish_work(self, lease: Lease, output: Blob) -> None:
        with self.holding(lease) as (session, job, step):
            step.done, step.lease, step.output = True, None, output
            counts = select(func.count().filter(Step.done), func.count()).where(Step.job == job.id)
            done, total = session.execute(counts).one()
            job.progress = done / total

    def outputs(self, id: str) -> dict[str, Blob]:
        with self._database.read() as session:
            steps = session.scalars(select(Step).where(Step.job == id).order_by(Step.position))
            return {step.name: step.output for step in steps if step.output}

    @contextmanager
    def _write_with_timeout(self) -> Iterator[Session]:
        """A hung worker's transaction times out with its lease, which frees the job's lock."""
        with self._database.write() as session:
            if not self._database.embedded:
                limit = ("idle_in_transaction_session_timeout", str(int(self.seconds * 1000)), True)
                session.execute(select(func.set_config(*limit)))
            yield session


def _free() -> tuple[ColumnElement[bool], ...]:
    earlier = aliased(Step)
    blocked = exists().where(earlier.job == Step.job, earlier.stage < Step.stage, ~earlier.done)
    return ~Step.done, Step.leased_until < time.time(), ~blocked

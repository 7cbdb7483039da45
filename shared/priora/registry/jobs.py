"""Jobs for the trainer. These rows are the source of truth, and the broker only wakes workers."""

import time

from sqlalchemy import ForeignKey, delete, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from priora.errors import Conflict
from priora.registry.blobs import Blob
from priora.registry.database import Base, Database, Document, Page, Paging, require
from priora.registry.events import record_event

KINDS = ("train", "retrain", "update", "evaluate", "promote")
STATES = ("queued", "running", "succeeded", "failed", "cancelled")
UNFINISHED = STATES[:2]
PLAN, WORK, CONCLUDE = range(3)
"""A job's stages. A step may run once every step of an earlier stage is done."""


class Job(Base):
    """`request` holds its arguments, `promotion` the gates' results, and `files` a report."""

    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    model: Mapped[str]
    request: Mapped[Document]
    state: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    version: Mapped[int | None]
    promotion: Mapped[Document | None]
    files: Mapped[dict[str, Blob]] = mapped_column(default=dict)
    error: Mapped[str | None]
    request_id: Mapped[str | None]
    created_by: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=time.time)
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]


class Step(Base):
    """A part of an unfinished job. A worker's lease on it expires at `leased_until`."""

    __tablename__ = "steps"

    job: Mapped[str] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    stage: Mapped[int]
    name: Mapped[str]
    done: Mapped[bool] = mapped_column(default=False)
    output: Mapped[Blob | None]
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    leased_until: Mapped[float] = mapped_column(default=0.0)


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def submit(
        self,
        id: str,
        kind: str,
        model: str,
        request: Document,
        actor: str,
        request_id: str | None = None,
    ) -> Job:
        """Queues a job. If `id` is taken, returns the existing job."""
        insert = self._database.insert_new(Job).values(
            id=id, kind=kind, model=model, request=request, created_by=actor, request_id=request_id
        )
        with self._database.write() as session:
            if session.scalar(insert.returning(Job.id)):
                session.add(Step(job=id, position=0, stage=PLAN, name="plan"))
                record_event(session, actor, "job.submitted", model, job=id, kind=kind)
            return require(session, Job, id)

    def get(self, id: str) -> Job:
        with self._database.read() as session:
            return require(session, Job, id)

    def page(
        self,
        paging: Paging,
        model: str | None = None,
        state: str | None = None,
        kind: str | None = None,
    ) -> Page[Job]:
        wanted = {"model": model, "state": state, "kind": kind}
        query = select(Job).filter_by(**{name: value for name, value in wanted.items() if value})
        return self._database.page(query, Job.id, paging)

    def cancel(self, id: str, actor: str) -> Job:
        with self._database.write() as session:
            job = require(session, Job, id, lock=True)
            if job.state in UNFINISHED and job.version is None:
                end(session, job, "cancelled")
                record_event(session, actor, "job.cancelled", job.model, job=id)
            elif job.state != "cancelled":
                past = "failed" if job.state == "failed" else "done its work"
                raise Conflict(f"The job has {past}, so it is too late to cancel it.")
            return job

    def backlog(self) -> dict[str, tuple[int, float]]:
        """For each unfinished state, how many jobs are in it and when the oldest was submitted."""
        query = select(Job.state, func.count(), func.min(Job.created_at))
        with self._database.read() as session:
            rows = session.execute(query.where(Job.state.in_(UNFINISHED)).group_by(Job.state))
            return {state: (count, oldest) for state, count, oldest in rows}


def end(session: Session, job: Job, state: str, error: str | None = None) -> None:
    """Ends a locked job, and deletes its steps with their leases."""
    job.state, job.error, job.finished_at = state, error, time.time()
    if state == "succeeded":
        job.progress = 1.0
    session.execute(delete(Step).where(Step.job == job.id))

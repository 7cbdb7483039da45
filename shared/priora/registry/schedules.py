"""Schedules for automatic retraining."""

import time
from collections.abc import Sequence

from sqlalchemy import ForeignKey, select, update
from sqlalchemy.orm import Mapped, mapped_column

from priora.registry.database import Base, Database, new_id, require
from priora.registry.events import record_event


class Schedule(Base):
    """`next_job` is the next run's job id, chosen ahead so that two trainers make one job."""

    __tablename__ = "schedules"

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    every_hours: Mapped[float]
    filename: Mapped[str | None]
    promote: Mapped[bool]
    next_at: Mapped[float]
    next_job: Mapped[str]
    created_by: Mapped[str]


class Schedules:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(
        self, model: str, actor: str, every_hours: float, promote: bool, filename: str | None
    ) -> Schedule:
        terms = {"every_hours": every_hours, "promote": promote, "filename": filename}
        first = time.time() + every_hours * 3600
        with self._database.write() as session:
            record_event(session, actor, "schedule.set", model, **terms)
            return session.merge(
                Schedule(model=model, next_at=first, next_job=new_id(), created_by=actor, **terms)
            )

    def get(self, model: str) -> Schedule:
        with self._database.read() as session:
            return require(session, Schedule, model)

    def remove(self, model: str, actor: str) -> None:
        with self._database.write() as session:
            session.delete(require(session, Schedule, model))
            record_event(session, actor, "schedule.removed", model)

    def due(self) -> Sequence[Schedule]:
        with self._database.read() as session:
            return session.scalars(select(Schedule).where(Schedule.next_at <= time.time())).all()

    def advance(self, schedule: Schedule) -> None:
        same = update(Schedule).where(Schedule.next_job == schedule.next_job)
        next_at = time.time() + schedule.every_hours * 3600
        with self._database.write() as session:
            session.execute(same.values(next_at=next_at, next_job=new_id()))

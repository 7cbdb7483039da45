"""The audit log. An event is written in the transaction of its change."""

import time
from typing import Any

from sqlalchemy import Index, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from priora.registry.database import Base, Database, Document, Page, Paging, new_id


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (Index("events_by_model", "model", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    at: Mapped[float] = mapped_column(default=time.time)
    actor: Mapped[str]
    action: Mapped[str]
    model: Mapped[str | None]
    detail: Mapped[Document]


def record_event(
    session: Session, actor: str, action: str, model: str | None = None, **detail: Any
) -> None:
    session.add(Event(actor=actor, action=action, model=model, detail=detail))


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, actor: str, action: str, model: str | None = None, **detail: Any) -> None:
        with self._database.write() as session:
            record_event(session, actor, action, model, **detail)

    def page(
        self, paging: Paging, model: str | None = None, action: str | None = None
    ) -> Page[Event]:
        """The newest first. `action` may be a prefix, such as `alias.`."""
        query = select(Event)
        if model is not None:
            query = query.where(Event.model == model)
        if action is not None:
            query = query.where(Event.action.startswith(action, autoescape=True))
        return self._database.page(query, Event.id, paging)

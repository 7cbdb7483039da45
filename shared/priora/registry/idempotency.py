"""Idempotency records, which make a request safe to retry.

The first attempt at a request records its choices, such as the id of what it will create. Every
later attempt is given those choices, so it finds that work done or finishes it.
"""

import time
from typing import Any, NamedTuple

from sqlalchemy import delete
from sqlalchemy.orm import Mapped, mapped_column

from priora.errors import InvalidInput
from priora.registry.database import Base, Database, Document, new_id, require

_KEPT_SECONDS = 7 * 24 * 3600
"""Outlasts any retry queue, over a long weekend too."""


class IdempotencyKey(NamedTuple):
    """Hashes of the caller's key, and of the request that it came with."""

    token: str
    fingerprint: str


class IdempotencyRecord(Base):
    __tablename__ = "receipts"

    token: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    choices: Mapped[Document]
    created_at: Mapped[float] = mapped_column(default=time.time, index=True)


class IdempotencyRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def first_attempt(self, key: IdempotencyKey | None, **choices: Any) -> Document:
        """What is recorded under `key`. A new key records a new `id`, and these `choices`."""
        proposed = {"id": new_id(), **choices}
        if key is None:
            return proposed
        row = {"token": key.token, "fingerprint": key.fingerprint, "choices": proposed}
        with self._database.write() as session:
            session.execute(self._database.insert_new(IdempotencyRecord), row)
            record = require(session, IdempotencyRecord, key.token)
        if record.fingerprint != key.fingerprint:
            raise InvalidInput(
                "This Idempotency-Key was used for a different request. Give each its own.",
                fields=["Idempotency-Key"],
            )
        return record.choices

    def expire(self) -> None:
        with self._database.write() as session:
            session.execute(
                delete(IdempotencyRecord).where(
                    IdempotencyRecord.created_at < time.time() - _KEPT_SECONDS
                )
            )

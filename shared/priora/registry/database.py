"""Transactions on SQLite or PostgreSQL, and what all tables share."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import randbytes
from typing import Any, ClassVar

import orjson
from sqlalchemy import (
    JSON,
    Connection,
    Double,
    Select,
    Table,
    Text,
    create_engine,
    event,
    exc,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, InstrumentedAttribute, Session

from priora.errors import InvalidInput, NotFound, Unavailable
from priora.registry.blobs import Blob

Document = dict[str, Any]


class Base(DeclarativeBase):
    """Times are seconds since the epoch. Rows stay readable once detached."""

    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        Document: JSON(none_as_null=True),
        Blob: JSON(none_as_null=True),
        dict[str, Blob]: JSON,
        list[str]: JSON,
        list[int]: JSON,
    }


def new_id() -> str:
    """Ids are time-ordered, so inserts append to the index however large it grows."""
    return f"{first_id_at(time.time())}{randbytes(9).hex()}"


def first_id_at(moment: float) -> str:
    return f"{max(int(moment * 1e6), 0):014x}"


def to_json(document: object) -> str:
    return orjson.dumps(document).decode()


def require[Row: Base](session: Session, table: type[Row], key: str, *, lock: bool = False) -> Row:
    if (row := session.get(table, key, with_for_update=lock)) is None:
        raise NotFound(f"There is no {table.__name__.lower()} {key!r}.")
    return row


@dataclass(frozen=True)
class Paging:
    """Keyset pagination: `after` is the previous page's `next`."""

    limit: int = 100
    after: str | int | None = None


@dataclass(frozen=True)
class Page[Row: Base]:
    items: Sequence[Row]
    next: str | None


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.embedded = address.get_backend_name() == "sqlite"
        self.engine = create_engine(
            address,
            connect_args={"timeout": _BUSY_SECONDS} if self.embedded else _POSTGRESQL_TIMEOUTS,
            pool_pre_ping=not self.embedded,
            pool_timeout=10,
            hide_parameters=True,
            json_serializer=to_json,
            json_deserializer=orjson.loads,
        )
        if self.embedded:
            Path(str(address.database)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            event.listen(self.engine, "connect", _make_sqlite_durable)

    def read(self) -> AbstractContextManager[Session]:
        return self._transaction(None)

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that is durable once the block ends.

        SQLite has no row locks, so there it takes the one write lock before its first read.
        """
        return self._transaction("BEGIN IMMEDIATE" if self.embedded else None)

    def snapshot(self) -> AbstractContextManager[Session]:
        """A transaction with snapshot isolation."""
        isolate = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        return self._transaction("BEGIN" if self.embedded else isolate)

    def insert_new(self, table: type[Base] | Table) -> sqlite.Insert | postgresql.Insert:
        """INSERT ... ON CONFLICT DO NOTHING."""
        insert = sqlite.insert if self.embedded else postgresql.insert
        plain = table if isinstance(table, Table) else table.metadata.tables[table.__tablename__]
        return insert(plain).on_conflict_do_nothing()

    def page[Row: Base](
        self,
        query: Select[Row],
        key: InstrumentedAttribute[Any],
        paging: Paging,
        *,
        descending: bool = True,
    ) -> Page[Row]:
        if paging.after is not None:
            query = query.where(key < paging.after if descending else key > paging.after)
        query = query.order_by(key.desc() if descending else key).limit(paging.limit + 1)
        with self.read() as session:
            rows = session.scalars(query).all()
        more = len(rows) > paging.limit
        return Page(rows[: paging.limit], str(getattr(rows[-2], key.key)) if more else None)

    def checkpoint(self) -> None:
        """Checkpoints SQLite's write-ahead log, which would otherwise delay a commit."""
        if self.embedded:
            with self.connection() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()

    def truncate_wal(self) -> None:
        """Truncates SQLite's write-ahead log, which still holds copies of deleted rows.

        It blocks writers while it waits for readers, so it gives up after 300 ms on a long one,
        such as a backup. The sweeper retries.
        """
        if self.embedded:
            with self.connection() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 300")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A durable transaction without the overhead of an ORM session."""
        with _translate_errors(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Session]:
        session = Session(self.engine, expire_on_commit=False)
        with _translate_errors(), session, session.begin():
            if opening:
                session.connection().exec_driver_sql(opening)
            yield session


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except exc.DataError as error:
        raise InvalidInput("The request holds a NUL character, or a number too large.") from error
    except exc.ProgrammingError as error:
        raise Unavailable("The database lacks this release's tables, or a right.") from error
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
        raise Unavailable("The database cannot be reached, or has no room left.") from error


# A request fails with a 503 well before the 60 seconds after which its caller gives up.
_BUSY_SECONDS = 20
_POSTGRESQL_TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": 20_000, "keepalives_idle": 10}


def _make_sqlite_durable(connection: Any, _: object) -> None:
    # The sweeper checkpoints the log, so the automatic checkpoint waits for 32 MB (8,000 pages).
    durable = ("journal_mode=WAL", "synchronous=FULL", "wal_autocheckpoint=8000")
    for pragma in (*durable, "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")

"""Brings a database to this release's schema, safely even if several processes try at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, func, select

from priora.errors import Damaged
from priora.registry.database import Database

_LOCK = int.from_bytes(b"priora")


def migrate(database: Database, revision: str = "head") -> None:
    with _exclusive_connection(database) as connection:
        try:
            command.upgrade(configuration(connection), revision)
        except CommandError as error:
            raise Damaged(
                "The database was written by a later release of Priora. Upgrade to open it."
            ) from error


def configuration(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "priora.registry:migrations")
    return config


@contextmanager
def _exclusive_connection(database: Database) -> Iterator[Connection]:
    if database.embedded:
        # SQLite does not wait for its own lock while a new file is switched to WAL mode.
        with Path(f"{database.engine.url.database}-lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with database.write() as session:
                yield session.connection()
    else:
        with database.write() as session:
            session.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            yield session.connection()

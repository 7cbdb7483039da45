"""The whole registry as one archive, which restores to any database and blob store.

The archive is a tar file of each stored file under `blobs/`, each table as parts of JSON rows under
`tables/`, and `manifest.json`. That comes last, so a truncated archive has none.
"""

import io
import os
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import orjson
from alembic.migration import MigrationContext
from sqlalchemy import JSON, Connection, MetaData, Table, select
from sqlalchemy.orm import Session

from priora.errors import Conflict, Damaged
from priora.registry import Registry
from priora.registry.blobs import Blob, chunks_of
from priora.registry.database import Base, Document
from priora.registry.datasets import Dataset
from priora.registry.jobs import Job
from priora.registry.migrations import migrate
from priora.registry.versions import Version

_FORMAT = 1
_ROWS_PER_PART = 5000  # bounds memory
_FIRST_STEP = {"done": False, "attempts": 0, "lease": None, "leased_until": 0.0}


def back_up(registry: Registry, path: Path) -> dict[str, int]:
    """Writes a snapshot of a registry that may be in use. Returns the count of files and rows."""
    if path.exists():
        raise Conflict(f"{path} exists. Name a new file.")
    partial, counts = path.with_name(f"{path.name}.partial"), Counter[str]()
    partial.touch(mode=0o600)
    try:
        with partial.open("wb") as file, registry.database.snapshot() as session:
            with tarfile.open(fileobj=file, mode="w") as archive:
                _write_archive(archive, registry, session, counts)
            file.flush()
            os.fsync(file.fileno())
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
    return dict(counts)


def restore(registry: Registry, path: Path) -> dict[str, int]:
    """Restores into an empty registry. The rows are inserted atomically."""
    try:
        with tarfile.open(path) as archive:
            counts = _read_archive(archive, registry)
    except (tarfile.TarError, EOFError, KeyError, orjson.JSONDecodeError) as error:
        raise Damaged(f"{path} is not a whole backup of Priora.") from error
    migrate(registry.database)
    return counts


def _write_archive(
    archive: tarfile.TarFile, registry: Registry, session: Session, counts: Counter[str]
) -> None:
    def add(name: str, size: int, file: IO[bytes]) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode = size, 0o600
        archive.addfile(member, file)

    def add_json(name: str, document: object) -> None:
        data = orjson.dumps(document)
        add(name, len(data), io.BytesIO(data))

    blobs, parts = list(_blobs(session)), []
    for blob in blobs:
        with registry.blobs.open(blob) as file:
            add(f"blobs/{blob['path']}", blob["size"], file)
    counts["files"] = len(blobs)
    for table in Base.metadata.sorted_tables:
        for number, rows in enumerate(_rows(session.connection(), table)):
            parts.append(f"tables/{table.name}/{number}.json")
            add_json(parts[-1], rows)
            counts[table.name] += len(rows)
    revision = _revision(session.connection())
    manifest = {"format": _FORMAT, "revision": revision, "blobs": blobs, "parts": parts}
    add_json("manifest.json", manifest)


def _read_archive(archive: tarfile.TarFile, registry: Registry) -> dict[str, int]:
    def member(name: str) -> IO[bytes]:
        if (file := archive.extractfile(name)) is None:
            raise KeyError(name)
        return file

    manifest = orjson.loads(member("manifest.json").read())
    if manifest["format"] > _FORMAT:
        raise Damaged("The backup was made by a later release of Priora. Upgrade to restore it.")
    tables = _empty_tables(registry, manifest["revision"])
    counts = Counter(files=len(manifest["blobs"]))
    for blob in manifest["blobs"]:
        if ".." in blob["path"].split("/") or blob["path"].startswith("/"):
            raise Damaged("The backup names a file outside the store.")
        if registry.blobs.write(blob["path"], chunks_of(member(f"blobs/{blob['path']}"))) != blob:
            raise Damaged(f"In the backup, {blob['path']} does not match its checksum.")
    with registry.database.write() as session:
        for part in manifest["parts"]:
            table, rows = tables[part.split("/")[1]], orjson.loads(member(part).read())
            session.execute(registry.database.insert_new(table), rows)
            counts[table.name] += len(rows)
    return dict(counts)


def _blobs(session: Session) -> Iterator[Blob]:
    yield from session.scalars(select(Dataset.blob))
    for column in (Version.files, Job.files):
        for files in session.scalars(select(column)):
            yield from files.values()


def _rows(connection: Connection, table: Table) -> Iterator[list[Document]]:
    """A table's rows in parts. An unfinished job is saved as if it had not begun."""
    query, reset = select(table), {}
    if table.name == "steps":
        query, reset = query.where(table.c.position == 0), _FIRST_STEP
    streamed = connection.execute(query, execution_options={"yield_per": _ROWS_PER_PART})
    for rows in streamed.mappings().partitions(_ROWS_PER_PART):
        yield [{str(name): value for name, value in row.items()} | reset for row in rows]


def _empty_tables(registry: Registry, revision: str) -> dict[str, Table]:
    """The tables at the backup's schema revision. They may hold only keys and events."""
    with registry.database.read() as session:
        found = _revision(session.connection())
    if found is None:
        migrate(registry.database, revision)
    elif found != revision:
        raise Conflict("The backup is from another release. Restore it to a new, empty database.")
    with registry.database.read() as session:
        (schema := MetaData()).reflect(session.connection())
        for name in ("datasets", "models", "jobs", "predictions"):
            if session.execute(select(schema.tables[name]).limit(1)).first():
                raise Conflict(f"This registry has {name} already. Restore to an empty one.")
    for table in schema.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = True
    return dict(schema.tables)


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()

"""Uploaded tables, kept as the files that were sent."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import Mapped, mapped_column

from priora import tables
from priora.errors import InvalidInput
from priora.registry.blobs import Blob, Blobs
from priora.registry.database import Base, Database, Document, Page, Paging, new_id, require
from priora.registry.events import record_event
from priora.registry.jobs import Job
from priora.tables.options import TableLimits, TableOptions

if TYPE_CHECKING:
    import pandas as pd


class Dataset(Base):
    """`options` says how the file is read. `source` is set if Priora made the file itself."""

    __tablename__ = "datasets"

    id: Mapped[str] = mapped_column(primary_key=True)
    filename: Mapped[str]
    blob: Mapped[Blob]
    options: Mapped[Document]
    rows: Mapped[int]
    columns: Mapped[list[str]]
    source: Mapped[Document | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    created_by: Mapped[str]


class Datasets:
    def __init__(self, database: Database, blobs: Blobs, limits: TableLimits) -> None:
        self._database, self._blobs, self._limits = database, blobs, limits

    def add(
        self,
        chunks: Iterable[bytes],
        filename: str,
        options: TableOptions,
        actor: str,
        *,
        choose_id: Callable[[str], str] = lambda sha256: new_id(),
        source: Document | None = None,
    ) -> Dataset:
        """Streams a file to the store, parses all of it, and records it.

        `choose_id` is given the file's checksum. If its id is taken, returns the existing dataset.
        """
        blob = self._blobs.write(f"datasets/{new_id()}", chunks)
        try:
            id = choose_id(blob["sha256"])
            rows, columns = self._measure(blob, filename, options)
        except Exception:
            self._blobs.discard(blob["path"])
            raise
        insert = self._database.insert_new(Dataset).values(
            id=id,
            filename=filename,
            blob=blob,
            options=_options_given(options),
            rows=rows,
            columns=columns,
            source=source,
            created_by=actor,
        )
        with self._database.write() as session:
            if session.scalar(insert.returning(Dataset.id)):
                record_event(session, actor, "dataset.added", dataset=id, rows=rows)
            dataset = require(session, Dataset, id)
        if dataset.blob != blob:
            self._blobs.discard(blob["path"])
        return dataset

    def get(self, id: str) -> Dataset:
        with self._database.read() as session:
            return require(session, Dataset, id)

    def page(self, paging: Paging, filename: str | None = None) -> Page[Dataset]:
        query = select(Dataset)
        if filename is not None:
            query = query.where(Dataset.filename == filename)
        return self._database.page(query, Dataset.id, paging)

    def frame(self, id: str, options: TableOptions | None = None, share: float = 1) -> pd.DataFrame:
        """A `share` of a dataset's rows. A study's `options` override what the upload stated."""
        dataset = self.get(id)
        stated = TableOptions(**dataset.options).overridden(None if dataset.source else options)
        with self._blobs.open(dataset.blob) as file:
            return tables.read_table(file, dataset.filename, stated, self._limits, share=share)

    def delete(self, id: str, actor: str) -> None:
        """Deletes the file, and the errors of jobs on it, which may quote a cell."""
        failed = update(Job).where(Job.request["dataset"].as_string() == id, Job.error.is_not(None))
        with self._database.write() as session:
            dataset = require(session, Dataset, id)
            session.delete(dataset)
            record_event(session, actor, "dataset.deleted", dataset=id)
            session.execute(failed.values(error="Its dataset has been deleted since."))
            self._blobs.delete(dataset.blob["path"])

    def _measure(self, blob: Blob, filename: str, options: TableOptions) -> tuple[int, list[str]]:
        rows, columns = 0, dict[str, None]()
        with self._blobs.open(blob) as file:
            for chunk in tables.read_chunks(file, filename, options, self._limits):
                rows += len(chunk)
                columns |= dict.fromkeys(chunk.columns)
        if not rows:
            raise InvalidInput(f"{filename} has no rows below its header.")
        return rows, list(columns)


def _options_given(options: TableOptions) -> Document:
    return {name: value for name, value in asdict(options).items() if value is not None}

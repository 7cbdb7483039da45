"""Stored predictions, and their confirmed outcomes."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Index, delete, func, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from priora.registry.database import Base, Database, Document, Page, Paging, first_id_at, to_json
from priora.registry.events import record_event

_REACTIONS_KEPT = 50
"""Bounds a row's size. A card gets a few."""
_IDS_IN_AN_EVENT = 100  # likewise
_ERASED_PER_TRANSACTION, _PAUSE_SECONDS = 2000, 0.1
"""SQLite has one write lock, and a waiting writer polls it every 100 ms."""


def _index_where_set(column: str, *columns: str) -> Index:
    """A partial index, since the column is null in most predictions."""
    present = text(f"{column} IS NOT NULL")
    name = f"predictions_with_{column}"
    return Index(name, *columns, sqlite_where=present, postgresql_where=present)


class Prediction(Base):
    """`owner` is the caller's site, or else the caller. Subject ids are scoped to the owner.

    `options` holds what the request chose, `source` how the record was read from FHIR, `shadow`
    what the shadow version would have answered, and `feedback` what a clinician did with it.
    """

    __tablename__ = "predictions"
    __table_args__ = (
        Index("predictions_by_model", "model", "id"),
        _index_where_set("subject", "subject", "id"),
        _index_where_set("outcome", "model", "id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[float]
    model: Mapped[str]
    version: Mapped[int]
    caller: Mapped[str]
    owner: Mapped[str]
    request_id: Mapped[str]
    subject: Mapped[str | None]
    record: Mapped[Document]
    options: Mapped[Document | None]
    source: Mapped[Document | None]
    answer: Mapped[Document]
    shadow: Mapped[Document | None]
    feedback: Mapped[Document | None]
    outcome: Mapped[str | None]
    outcome_at: Mapped[float | None]

    @property
    def case(self) -> tuple[str, str] | str:
        return _case(self.id, self.owner, self.subject)


def _case(id: str, owner: str, subject: str | None) -> tuple[str, str] | str:
    """A key that is equal for the predictions about one patient."""
    return id if subject is None else (owner, subject)


class PredictionSummary(NamedTuple):
    """What monitoring reads of a prediction."""

    version: int
    options: Document | None
    probabilities: dict[str, float]
    shadow: Document | None
    outcome: str | None


class NewPrediction(NamedTuple):
    """The columns of a `Prediction` that are known when it is answered, with the JSON last."""

    id: str
    created_at: float
    model: str
    version: int
    caller: str
    owner: str
    request_id: str
    subject: str | None
    record: Mapping[str, Any]
    answer: Document
    options: Document | None = None
    source: Document | None = None


@dataclass(frozen=True)
class PredictionFilter:
    """Criteria for predictions. One that is None matches all."""

    id: str | None = None
    model: str | None = None
    version: int | None = None
    owner: str | None = None
    subject: str | None = None
    labelled: bool | None = None
    since: float | None = None
    until: float | None = None

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        """Written so that both query planners choose the right index, whatever the statistics."""
        for name in ("id", "version", "owner", "subject"):
            if (value := getattr(self, name)) is not None:
                yield getattr(Prediction, name) == value
        if self._by_model:
            # Given `model = x`, PostgreSQL may walk the primary key past all other models' newer
            # rows. With a list, only an index that starts with the model gives the order.
            yield Prediction.model.in_([self.model, self.model])
        elif self.model is not None:
            yield Prediction.model + "" == self.model  # makes SQLite use the subject's index
        if self.labelled is not None:
            yield Prediction.outcome.is_not(None) if self.labelled else Prediction.outcome.is_(None)
        if self.since is not None:
            yield Prediction.id >= first_id_at(self.since)
        if self.until is not None:
            yield Prediction.id < first_id_at(self.until)

    def select(self, *columns: Any) -> Any:
        """A query to which only the order by id need be added."""
        query = select(*columns).where(*self.conditions())
        return query.order_by(Prediction.model.desc()) if self._by_model else query

    def lock(self, *columns: Any) -> Any:
        """A SELECT FOR UPDATE. All writers lock in order of id, so that none deadlock."""
        return select(*columns).where(*self.conditions()).order_by(Prediction.id).with_for_update()

    @property
    def _by_model(self) -> bool:
        return self.model is not None and self.id is None and self.subject is None


class Predictions:
    def __init__(self, database: Database) -> None:
        self._database = database
        marks = ", ".join(["?" if database.embedded else "%s"] * len(NewPrediction._fields))
        columns = ", ".join(NewPrediction._fields)
        self._insert = (
            f"INSERT INTO predictions ({columns}) VALUES ({marks}) ON CONFLICT DO NOTHING"
        )

    def add(self, rows: Sequence[NewPrediction]) -> None:
        """Stores rows durably, all or none. A row whose id is taken was stored before.

        It is on every prediction's critical path, so it bypasses the ORM.
        """
        values = [
            (
                *plain,
                to_json(record),
                to_json(answer),
                _unless_empty(options),
                _unless_empty(source),
            )
            for *plain, record, answer, options, source in rows
        ]
        if values:
            with self._database.connection() as connection:
                connection.exec_driver_sql(self._insert, values)

    def page(self, search: PredictionFilter, paging: Paging) -> Page[Prediction]:
        """The newest first."""
        return self._database.page(search.select(Prediction), Prediction.id, paging)

    def owners(self, search: PredictionFilter) -> Sequence[str]:
        query = select(Prediction.owner).where(*search.conditions()).distinct()
        with self._database.read() as session:
            return session.scalars(query.order_by(Prediction.owner)).all()

    def cases(self, model: str) -> Iterator[Prediction]:
        """The newest labelled prediction about each patient, the newest first."""
        seen, search, paging = set(), PredictionFilter(model=model, labelled=True), Paging(1000)
        while True:
            page = self.page(search, paging)
            for prediction in page.items:
                if prediction.case not in seen:
                    seen.add(prediction.case)
                    yield prediction
            if page.next is None:
                return
            paging = Paging(paging.limit, page.next)

    def count(self, search: PredictionFilter) -> int:
        query = select(func.count()).select_from(Prediction).where(*search.conditions())
        with self._database.read() as session:
            return session.execute(query).scalar_one()

    def records(self, search: PredictionFilter, limit: int) -> list[Document]:
        """Each patient's last record, among a model's newest `limit` predictions."""
        return [record for (record,) in self._per_case(search, limit, Prediction.record)]

    def summaries(self, search: PredictionFilter, limit: int) -> list[PredictionSummary]:
        """Each patient's last answer, among a model's newest `limit` predictions."""
        answer = (Prediction.version, Prediction.options, Prediction.answer["probabilities"])
        rows = self._per_case(search, limit, *answer, Prediction.shadow, Prediction.outcome)
        return [PredictionSummary(*row) for row in rows]

    def last_outcome_at(self, model: str) -> float | None:
        labelled = PredictionFilter(model=model, labelled=True).conditions()
        with self._database.read() as session:
            return session.scalar(select(func.max(Prediction.outcome_at)).where(*labelled))

    def label(self, search: PredictionFilter, outcome: str, actor: str) -> int:
        """Records the confirmed diagnosis, or corrects it. Returns how many predictions got it.

        An outcome posted after the search's `until` is not overwritten.
        """
        matching = search.lock(Prediction.id)
        if search.until is not None:
            matching = matching.where(func.coalesce(Prediction.outcome_at, 0) <= search.until)
        change = update(Prediction).where(Prediction.id.in_(matching))
        change = change.values(outcome=outcome, outcome_at=time.time()).returning(Prediction.id)
        with self._database.write() as session:
            if ids := session.scalars(change).all():
                record_event(
                    session,
                    actor,
                    "outcome.posted",
                    search.model,
                    predictions=ids[:_IDS_IN_AN_EVENT],
                )
        return len(ids)

    def add_reactions(
        self, search: PredictionFilter, by_id: Mapping[str, Sequence[Document]]
    ) -> set[str]:
        """Appends new reactions to each prediction's feedback. Returns the ids found."""
        query = search.lock(Prediction).where(Prediction.id.in_(by_id))
        with self._database.write() as session:
            found = session.scalars(query).all()
            for prediction in found:
                history = list((prediction.feedback or {}).get("reactions", ()))
                for reaction in by_id[prediction.id]:
                    if reaction not in history:
                        history.append(reaction)
                prediction.feedback = {"reactions": history[-_REACTIONS_KEPT:]}
        return {prediction.id for prediction in found}

    def set_shadows(self, by_id: Mapping[str, Document]) -> None:
        """Stores the shadow's answers with the predictions that have not been erased."""
        table = Prediction.metadata.tables[Prediction.__tablename__]
        change = update(table).where(text("id = :key"))
        with self._database.write() as session:
            session.execute(change, [{"key": id, "shadow": by_id[id]} for id in sorted(by_id)])

    def erase(self, search: PredictionFilter, actor: str) -> int:
        """Hard-deletes predictions, in short transactions that do not starve other writers."""
        some = search.lock(Prediction.id).limit(_ERASED_PER_TRANSACTION)
        deletion = delete(Prediction).where(Prediction.id.in_(some)).returning(Prediction.id)
        erased = 0
        while True:
            with self._database.write() as session:
                if count := len(session.scalars(deletion).all()):
                    record_event(session, actor, "predictions.erased", search.model, count=count)
            if not count:
                break
            erased += count
            time.sleep(_PAUSE_SECONDS if count == _ERASED_PER_TRANSACTION else 0)
        if erased:
            self._database.truncate_wal()
        return erased

    def _per_case(self, search: PredictionFilter, limit: int, *columns: Any) -> list[list[Any]]:
        query = search.select(Prediction.id, Prediction.owner, Prediction.subject, *columns)
        query = query.order_by(Prediction.id.desc()).limit(limit)
        newest: dict[object, list[Any]] = {}
        with self._database.read() as session:
            for id, owner, subject, *values in session.execute(query):
                newest.setdefault(_case(id, owner, subject), values)
        return list(newest.values())


def _unless_empty(document: Document | None) -> str | None:
    return to_json(document) if document else None

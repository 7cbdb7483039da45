"""Models, and their immutable, checksummed versions."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import orjson
from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from priora.codebook import Codebook
from priora.errors import Damaged, NotFound, suggestion
from priora.registry.blobs import Blob, Blobs
from priora.registry.database import Base, Database, Document, Page, Paging, new_id, require
from priora.registry.events import record_event

FORMAT = 2
"""The layout of a version's files. A release reads its own format and every earlier one."""


class RegisteredModel(Base):
    """A model's name, and the number of its newest version."""

    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    latest: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[float] = mapped_column(default=time.time)


class Version(Base):
    """`origin` is the id of the job or the import that made it. It is unique, for idempotency."""

    __tablename__ = "versions"

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    origin: Mapped[str] = mapped_column(unique=True)
    format: Mapped[int]
    files: Mapped[dict[str, Blob]]
    summary: Mapped[Document]
    provenance: Mapped[Document]
    created_at: Mapped[float] = mapped_column(default=time.time)
    created_by: Mapped[str]

    def __str__(self) -> str:
        return f"{self.model}@{self.number}"

    @property
    def baselines(self) -> list[str]:
        return [name.partition("/")[2] for name in self.files if name.startswith("baselines/")]


@dataclass(frozen=True)
class VersionDraft:
    """A version whose files are stored, and that has no number yet."""

    files: dict[str, Blob]
    summary: Document
    provenance: Document


class Versions:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database, self._blobs = database, blobs

    def draft(self, files: Mapping[str, bytes], provenance: Document) -> VersionDraft:
        folder = f"versions/{new_id()}"
        stored = {
            name: self._blobs.write(f"{folder}/{name}", [data]) for name, data in files.items()
        }
        return VersionDraft(stored, _summary(files), provenance)

    def publish(
        self, session: Session, model: str, draft: VersionDraft, origin: str, actor: str
    ) -> Version:
        """Gives a draft its model's next number. Idempotent for each `origin`."""
        session.execute(self._database.insert_new(RegisteredModel), {"name": model})
        registered = require(session, RegisteredModel, model, lock=True)
        if earlier := session.scalar(select(Version).where(Version.origin == origin)):
            return earlier
        registered.latest += 1
        version = Version(
            model=model,
            number=registered.latest,
            origin=origin,
            format=FORMAT,
            files=draft.files,
            summary=draft.summary,
            provenance=draft.provenance,
            created_by=actor,
        )
        session.add(version)
        record_event(session, actor, "version.published", model, version=version.number)
        return version

    def model(self, model: str) -> RegisteredModel:
        with self._database.read() as session:
            if registered := session.get(RegisteredModel, model):
                return registered
            known = session.scalars(select(RegisteredModel.name)).all()
        raise NotFound(f"There is no model {model!r}.{suggestion(model, known)}")

    def get(self, model: str, number: int) -> Version:
        with self._database.read() as session:
            if 0 < number < 2**31 and (version := session.get(Version, (model, number))):  # int4
                return version
        latest = self.model(model).latest
        raise NotFound(f"{model!r} has no version {number}. Its newest is {latest}.")

    def with_bases(self, version: Version) -> list[Version]:
        """A version and, if it is an update, its chain of base versions, back to the original."""
        versions = [version]
        while versions[-1].provenance["kind"] == "update":
            versions.append(self.get(version.model, versions[-1].provenance["base"]))
        return versions

    def models(self, paging: Paging) -> Page[RegisteredModel]:
        return self._database.page(
            select(RegisteredModel), RegisteredModel.name, paging, descending=False
        )

    def page(self, model: str, paging: Paging) -> Page[Version]:
        query = select(Version).where(Version.model == self.model(model).name)
        return self._database.page(query, Version.number, paging, descending=False)

    def read(self, version: Version, name: str) -> bytes:
        if version.format > FORMAT:
            raise Damaged(f"{version} was stored by a later release of Priora. Upgrade to use it.")
        if name not in version.files:
            raise NotFound(f"{version} has no {name}.")
        return self._blobs.read(version.files[name])

    def codebook(self, version: Version) -> Codebook:
        return Codebook.from_json(orjson.loads(self.read(version, "codebook.json")))

    def verify(self, version: Version) -> None:
        for name in version.files:
            self.read(version, name)


def _summary(files: Mapping[str, bytes]) -> Document:
    """What a list of versions shows, so that it need not open their files."""
    codebook = Codebook.from_json(orjson.loads(files["codebook.json"]))
    report = orjson.loads(files.get("report.json", b"{}"))
    scores = report.get("scores", {}).get("network", {})
    return {
        "target": codebook.target.name,
        "classes": codebook.target.states,
        "findings": len(codebook.findings),
        "group": report.get("validation", {}).get("group"),
        "scores": {name: scores[name] for name in _HEADLINES if name in scores},
    }


_HEADLINES = ("auc", "accuracy", "log_loss")

"""Names that point at versions. `als` means `als@production`, and `als@3` is version 3."""

import re
import time
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ForeignKeyConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from priora.errors import Conflict, Damaged, NotFound
from priora.registry.database import Base, Database, require
from priora.registry.events import record_event
from priora.registry.ttl_cache import ttl_cached, wait_for_cache_expiry
from priora.registry.versions import RegisteredModel, Version, Versions

PRODUCTION, CANDIDATE, SHADOW = "production", "candidate", "shadow"
_ROLLBACKS_KEPT = 100  # bounds the row's size


class Alias(Base):
    """`earlier` lists the versions that it pointed at before, for rolling back."""

    __tablename__ = "aliases"
    __table_args__ = (
        ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.number"]),
    )

    model: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
    earlier: Mapped[list[int]]
    updated_at: Mapped[float] = mapped_column(default=time.time, onupdate=time.time)


class Aliases:
    def __init__(self, database: Database, versions: Versions) -> None:
        self._database, self._versions = database, versions
        self.resolve = ttl_cached(self._resolve)
        self.shadow = ttl_cached(lambda model: self.find(model, SHADOW))

    def find(self, model: str, name: str) -> Version | None:
        query = select(Version).join(Alias).where(Alias.model == model, Alias.name == name)
        with self._database.read() as session:
            return session.scalar(query)

    def of(self, models: Collection[str]) -> Sequence[Alias]:
        with self._database.read() as session:
            return session.scalars(select(Alias).where(Alias.model.in_(models))).all()

    def named(self, name: str) -> Sequence[Version]:
        """The version that each model's alias of this name points at."""
        query = select(Version).join(Alias).where(Alias.name == name).order_by(Version.model)
        with self._database.read() as session:
            return session.scalars(query).all()

    def point(self, name: str, version: Version, actor: str, **why: Any) -> Alias:
        self.require_intact(version)
        with self._database.write() as session:
            alias = move_alias(session, name, version, actor, **why)
        wait_for_cache_expiry()
        return alias

    def roll_back(self, model: str, actor: str, serving: int) -> Alias:
        """Moves production back one version, if it is still at `serving` (compare-and-set)."""
        with self._database.write() as session:
            alias = locked_alias(session, model, PRODUCTION)
            if alias is None or (alias.version == serving and not alias.earlier):
                raise Conflict(f"{model!r} has no earlier production version to go back to.")
            if alias.version == serving:
                *earlier, number = alias.earlier
                self.require_intact(session.get_one(Version, (model, number)))
                alias.version, alias.earlier = number, earlier
                change = {"alias": PRODUCTION, "version": number, "previous": serving}
                record_event(session, actor, "alias.rolled_back", model, **change)
        wait_for_cache_expiry()
        return alias

    def remove(self, model: str, name: str, actor: str) -> None:
        self._versions.model(model)
        with self._database.write() as session:
            if (alias := locked_alias(session, model, name)) is None:
                raise NotFound(f"{model!r} has no alias {name!r}.")
            session.delete(alias)
            record_event(session, actor, "alias.removed", model, alias=name, previous=alias.version)
        wait_for_cache_expiry()

    def require_intact(self, version: Version) -> None:
        try:
            self._versions.verify(version)
        except Damaged as damage:
            raise Conflict(f"{version} cannot be served. {damage}", fields=["version"]) from damage

    def _resolve(self, reference: str) -> Version:
        model, _, name = reference.partition("@")
        if re.fullmatch(r"[0-9]{1,18}", name):
            return self._versions.get(model, int(name))
        if version := self.find(model, name or PRODUCTION):
            return version
        latest = self._versions.model(model).latest
        raise NotFound(
            f"{model!r} has no {name or PRODUCTION} version. "
            f"Promote one, or ask for one by number, such as '{model}@{latest}'."
        )


def move_alias(session: Session, name: str, version: Version, actor: str, **why: Any) -> Alias:
    alias = locked_alias(session, version.model, name)
    previous = alias.version if alias else None
    if alias is None:
        alias = Alias(model=version.model, name=name, version=version.number, earlier=[])
        session.add(alias)
    elif previous != version.number:
        alias.version, alias.earlier = (
            version.number,
            [*alias.earlier[1 - _ROLLBACKS_KEPT :], alias.version],
        )
    if previous != version.number:
        change = {"alias": name, "version": version.number, "previous": previous}
        record_event(session, actor, "alias.moved", version.model, **change, **why)
    return alias


def locked_alias(session: Session, model: str, name: str) -> Alias | None:
    """Locks the model's row, because the alias may have no row yet."""
    require(session, RegisteredModel, model, lock=True)
    return session.get(Alias, (model, name))

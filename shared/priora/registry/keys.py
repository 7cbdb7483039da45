"""API keys, and the session tokens that stand for them. Only hashes of secrets are stored."""

import hashlib
import time
from collections.abc import Iterable

from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from priora.errors import Conflict, Unauthenticated
from priora.registry.database import Base, Database, Page, Paging, require
from priora.registry.events import record_event
from priora.registry.ttl_cache import ttl_cached, wait_for_cache_expiry
from priora.runtime.home import new_secret

ROLES = ("predict", "train", "monitor", "admin")


class Key(Base):
    __tablename__ = "keys"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    roles: Mapped[list[str]]
    site: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    revoked_at: Mapped[float | None]


class SessionToken(Base):
    """A secret that stands for a key until it expires: a `session`, or a `link` that opens one."""

    __tablename__ = "passes"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    key: Mapped[str] = mapped_column(ForeignKey("keys.name"))
    expires_at: Mapped[float]


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.identify = ttl_cached(self._identify)

    def create(
        self, name: str, roles: Iterable[str], site: str | None, actor: str
    ) -> tuple[Key, str]:
        """A new key, and its secret, which is not stored."""
        secret = new_secret()
        if (key := self._add(name, secret, sorted(set(roles)), site, actor)) is None:
            raise Conflict(f"A key named {name!r} exists. Choose another name.", fields=["name"])
        return key, secret

    def register(self, secret: str, role: str) -> None:
        """Adds a key that the operator supplies. One that was revoked stays revoked."""
        self._add(f"{role}-{_digest(secret)[:8]}", secret, [role], None, "operator")

    def revoke(self, name: str, actor: str) -> Key:
        with self._database.write() as session:
            key = require(session, Key, name, lock=True)
            if key.revoked_at is None:
                key.revoked_at = time.time()
                session.execute(delete(SessionToken).where(SessionToken.key == name))
                record_event(session, actor, "key.revoked", name=name)
        wait_for_cache_expiry()
        return key

    def get(self, name: str) -> Key:
        with self._database.read() as session:
            return require(session, Key, name)

    def page(self, paging: Paging) -> Page[Key]:
        return self._database.page(select(Key), Key.name, paging, descending=False)

    def issue_token(self, name: str, kind: str, seconds: float) -> str:
        secret = new_secret()
        with self._database.write() as session:
            session.execute(delete(SessionToken).where(SessionToken.expires_at < time.time()))
            session.add(
                SessionToken(
                    digest=_digest(secret), kind=kind, key=name, expires_at=time.time() + seconds
                )
            )
        return secret

    def key_of_token(self, secret: str, kind: str, *, consume: bool = False) -> Key:
        """The key behind a token. `consume` also deletes the token."""
        query = (
            select(SessionToken, Key)
            .join(Key)
            .where(SessionToken.digest == _digest(secret), SessionToken.kind == kind)
        )
        query = query.where(SessionToken.expires_at > time.time(), Key.revoked_at.is_(None))
        with self._database.write() if consume else self._database.read() as session:
            found = session.execute(
                query.with_for_update(of=SessionToken) if consume else query
            ).first()
            if found is None:
                raise Unauthenticated(f"The {kind} has expired or been used. Sign in again.")
            if consume:
                session.delete(found[0])
            return found[1]

    def _identify(self, secret: str) -> Key:
        with self._database.read() as session:
            key = session.scalar(select(Key).where(Key.digest == _digest(secret)))
        if key is None or key.revoked_at is not None:
            raise Unauthenticated("The key is unknown or has been revoked.")
        return key

    def _add(
        self, name: str, secret: str, roles: list[str], site: str | None, actor: str
    ) -> Key | None:
        row = {"name": name, "digest": _digest(secret), "roles": roles, "site": site}
        with self._database.write() as session:
            if not session.scalar(self._database.insert_new(Key).values(row).returning(Key.name)):
                return None
            record_event(session, actor, "key.created", name=name, roles=roles, site=site)
            return require(session, Key, name)


def _digest(secret: str) -> str:
    """Secrets have high entropy, so they need no salt or key stretching."""
    return hashlib.sha256(secret.encode()).hexdigest()

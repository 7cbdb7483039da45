"""The stored prevalence of each class at each site."""

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, mapped_column

from priora.errors import NotFound
from priora.registry.database import Base, Database, Document, Page, Paging
from priora.registry.events import record_event
from priora.registry.ttl_cache import ttl_cached, wait_for_cache_expiry


class Site(Base):
    __tablename__ = "sites"

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    prevalence: Mapped[Document]


class Sites:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.prevalence = ttl_cached(self._prevalence)

    def set(self, model: str, name: str, prevalence: Document, actor: str) -> Site:
        with self._database.write() as session:
            site = session.merge(Site(model=model, name=name, prevalence=prevalence))
            record_event(session, actor, "site.set", model, site=name, prevalence=prevalence)
        wait_for_cache_expiry()
        return site

    def remove(self, model: str, name: str, actor: str) -> None:
        with self._database.write() as session:
            if (site := session.get(Site, (model, name))) is None:
                raise NotFound(f"{model!r} has no prevalence for the site {name!r}.")
            session.delete(site)
            record_event(session, actor, "site.removed", model, site=name)
        wait_for_cache_expiry()

    def page(self, model: str, paging: Paging) -> Page[Site]:
        query = select(Site).where(Site.model == model)
        return self._database.page(query, Site.name, paging, descending=False)

    def _prevalence(self, model: str, name: str) -> Document | None:
        with self._database.read() as session:
            site = session.get(Site, (model, name))
            return site.prevalence if site else None

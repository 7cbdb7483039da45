"""Everything that Priora stores: rows in SQL, and the files that they name in a blob store."""

from sqlalchemy.orm import Session

from priora.registry.aliases import CANDIDATE, Aliases, move_alias
from priora.registry.blobs import Blobs
from priora.registry.database import Database, Paging
from priora.registry.datasets import Datasets
from priora.registry.events import Events
from priora.registry.idempotency import IdempotencyRecords
from priora.registry.jobs import Jobs
from priora.registry.keys import Keys
from priora.registry.leases import Leases
from priora.registry.predictions import Predictions
from priora.registry.schedules import Schedules
from priora.registry.sites import Sites
from priora.registry.versions import Version, VersionDraft, Versions
from priora.runtime.settings import Settings

__all__ = ["Registry"]


class Registry:
    def __init__(self, settings: Settings) -> None:
        self.database = database = Database(settings.database_url)
        self.blobs = blobs = Blobs(settings.blob_url)
        self.datasets = Datasets(database, blobs, settings.table_limits)
        self.versions = Versions(database, blobs)
        self.aliases = Aliases(database, self.versions)
        self.jobs = Jobs(database)
        self.leases = Leases(database, settings.lease_seconds)
        self.schedules = Schedules(database)
        self.predictions = Predictions(database)
        self.sites = Sites(database)
        self.keys = Keys(database)
        self.idempotency = IdempotencyRecords(database)
        self.events = Events(database)

    def publish(
        self, session: Session, model: str, draft: VersionDraft, origin: str, actor: str
    ) -> Version:
        """Numbers a draft, and makes it the candidate. Idempotent for each `origin`."""
        version = self.versions.publish(session, model, draft, origin, actor)
        if version.files == draft.files:
            move_alias(session, CANDIDATE, version, actor)
        return version

    def check(self) -> None:
        """Raises unless the database answers."""
        self.versions.models(Paging(limit=1))

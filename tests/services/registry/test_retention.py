import time

from priora.registry import Registry
from priora.registry.database import Paging, first_id_at
from priora.registry.migrations import migrate
from priora.registry.predictions import NewPrediction, PredictionFilter
from priora.runtime.settings import Settings
from tests.services.api import eventually
from tests.services.cluster import Replica
from tests.services.processes import clean_environment


def test_retention_deletes_only_what_is_older_than_the_period(tmp_path):
    registry = Registry(Settings(home=tmp_path))
    migrate(registry.database)
    moments = [time.time() - days * 86_400 for days in (31, 29)]
    rows = [
        NewPrediction(first_id_at(at), at, "m", 1, "c", "c", "r", None, {}, {}) for at in moments
    ]
    registry.predictions.add(rows)

    def kept():
        return [
            row.created_at for row in registry.predictions.page(PredictionFilter(), Paging()).items
        ]

    trainer = Replica(
        "priora_trainer",
        tmp_path,
        clean_environment(home=tmp_path, retention_days=30, trainer_workers=1),
    )
    trainer.start()
    try:
        eventually(lambda: len(kept()) < 2)
    finally:
        trainer.kill()
    assert kept() == moments[1:]

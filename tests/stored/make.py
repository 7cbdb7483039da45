"""Saves a home of this release's format: `python -m tests.stored.make`. Run it once a format.

The folder gets the home, a backup of it, and what the API replied to some requests.
"""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

from priora.baselines.catalogue import CLASSIFIERS
from priora.registry import Registry
from priora.registry.backup import back_up
from priora.registry.versions import FORMAT
from priora.runtime.settings import Settings
from tests.services.processes import Embedded
from tests.services.samples import QUICK, flu_cohort, screening_bif

RECORD = {"temperature": 38.2, "cough": "yes", "age": ">60"}


def fill(api):
    """Stores one of everything, and returns requests that show it."""
    baselines = [name for name, classifier in CLASSIFIERS.items() if not classifier.package]
    study = QUICK | {
        "decision": {"sensitivity": 0.9},
        "variables": {"age": {"unit": "a", "fhir": {"patient": "age"}}},
    }
    small = {
        "trials": 0,
        "fixed": {"random_forest": {"trees": 20}, "gradient_boosting": {"trees": 30}},
    }
    job = api.train(
        flu_cohort(80), model="flu", **study | {"baselines": baselines, "tuning": small}
    )
    api.train(flu_cohort(80), promote=False, model="flu", network={"structure": "tan"}, **QUICK)
    api.import_network("screening", screening_bif(), "disease")
    api.put("/v1/models/flu/sites/north", {"prevalence": 0.05})
    api.put("/v1/models/flu/schedule", {"every_hours": 100_000})
    made = api.with_new_key("north-ehr", "predict", site="north").predict(
        "flu", RECORD, subject="Zoë"
    )
    api.post(f"/v1/predictions/{made['id']}/outcome", {"outcome": "flu"})
    pages = [
        f"predictions/{made['id']}",
        f"jobs/{job['id']}",
        "datasets",
        "events?model=flu",
        "models",
        *(f"models/flu/{part}" for part in ("versions", "schema", "sites", "schedule")),
    ]
    return [
        *(("GET", f"/v1/{page}", None) for page in pages),
        *(
            ("POST", "/v1/models/flu/explore", {"record": RECORD, "classifier": c})
            for c in baselines
        ),
        *(
            ("POST", f"/v1/models/{ref}/explore", {"record": RECORD, "include": ["interval"]})
            for ref in ("flu@1", "flu@2")
        ),
        ("POST", "/v1/models/screening/query", {"evidence": {"first": "positive"}}),
    ]


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        platform = Embedded(Path(scratch), trainer_workers=1).start()
        try:
            replies = [[*request, platform.api.call(*request)] for request in fill(platform.api)]
        finally:
            platform.stop()
        registry, archive = Registry(Settings(home=platform.home)), Path(scratch, "backup.tar")
        back_up(registry, archive)
        registry.database.truncate_wal()
        registry.database.engine.dispose()
        kept = shutil.ignore_patterns("admin.key", "broker.db*", "jobs", "priora.db-*")
        shutil.copytree(platform.home, folder / "home", ignore=kept)
        (folder / "backup.tar.gz").write_bytes(gzip.compress(archive.read_bytes()))
    (folder / "replies.json").write_text(json.dumps(replies))


if __name__ == "__main__":
    main()

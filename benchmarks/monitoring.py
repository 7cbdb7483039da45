"""What a scrape costs the gateway, as predictions and models grow in number."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Table, cpu_seconds
from priora.diagnosis import diagnose
from priora.model import load_model
from priora.registry import Registry
from priora.registry.aliases import PRODUCTION, move_alias
from priora.registry.database import first_id_at
from priora.registry.migrations import migrate
from priora.registry.predictions import NewPrediction, PredictionFilter
from priora.runtime.broker import Broker
from priora.runtime.home import new_secret
from priora.runtime.settings import Settings
from priora.study import load_study
from priora_api.inference import InferenceClient
from priora_api.monitoring.collector import RegistryCollector
from priora_api.monitoring.summary import DAYS, traffic
from priora_api.web.context import Gateway
from priora_trainer.experiment import Experiment
from tests.services.samples import QUICK, flu_cohort

_PART = 2000


class _Ward:
    """Fills a registry with copies of one model, and with its answers."""

    def __init__(self, registry: Registry) -> None:
        experiment = Experiment(flu_cohort(), load_study({"model": "flu", **QUICK}))
        files = experiment.conclude({step: experiment.run(step) for step in experiment.steps})
        self._registry, self._draft = registry, registry.versions.draft(files, {})
        records = flu_cohort(_PART, seed=1).drop(columns="diagnosis").to_dict("records")
        answers = diagnose(load_model(files.__getitem__), records)
        self._visits = list(zip(records, answers, strict=True))

    def add_model(self, name: str) -> None:
        with self._registry.database.write() as session:
            version = self._registry.publish(session, name, self._draft, name, "benchmark")
            move_alias(session, PRODUCTION, version, "benchmark")
        for outcome in ("flu", "cold"):
            since = time.time()
            self.add_predictions(name)
            self._registry.predictions.label(
                PredictionFilter(model=name, since=since), outcome, "benchmark"
            )

    def add_predictions(self, model: str) -> None:
        now = time.time()
        shared = (now, model, 1, "ward", "ward", "request", None)
        self._registry.predictions.add(
            [
                NewPrediction(f"{first_id_at(now)}{row:06}", *shared, *visit)
                for row, visit in enumerate(self._visits)
            ]
        )


def tables() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as home:
        unused = {"inference_url": "http://127.0.0.1:1", "inference_token": new_secret()}
        settings = Settings(home=Path(home), **unused)
        gateway = Gateway(settings, Registry(settings), Broker(settings), InferenceClient(settings))
        migrate(gateway.registry.database)
        ward, collector = _Ward(gateway.registry), RegistryCollector(gateway)

        def row(case: str) -> list[str]:
            scrape = cpu_seconds(collector.collect, budget=1)
            counting = cpu_seconds(lambda: traffic(gateway.registry.predictions, "flu", DAYS))
            return [case, f"{scrape * 1000:.0f}", f"{counting * 1000:.0f}"]

        ward.add_model("flu")
        rows = [row("One model, 4,000 predictions")]
        for _ in range(1_000_000 // _PART):
            ward.add_predictions("flu")
        rows.append(row("A million more, newer than every outcome"))
        for number in range(50):
            ward.add_model(f"flu-{number}")
        rows.append(row("Fifty more models"))
    yield Table(
        "Monitoring",
        "CPU milliseconds in the gateway, on SQLite. A model has five fields and 4,000 outcomes. "
        "Only the monitor route counts traffic.",
        ["Registry", "A scrape's figures", "Counting one model's traffic"],
        rows,
    )

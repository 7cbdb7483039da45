"""The Prometheus counter of stored predictions."""

from collections import Counter as Tally
from collections.abc import Sequence
from functools import cache

from prometheus_client import Counter

from priora.registry.database import Document
from priora.registry.versions import Version

PREDICTIONS = Counter(
    "priora_predictions_total",
    "Stored predictions, by the class that was predicted.",
    ["model", "version", "prediction"],
    registry=None,
)


def count_predictions(version: Version, answers: Sequence[Document]) -> None:
    for prediction, count in Tally(answer["prediction"] for answer in answers).items():
        _series(version.model, version.number, prediction).inc(count)


@cache
def _series(model: str, version: int, prediction: str) -> Counter:
    return PREDICTIONS.labels(model, version, prediction)

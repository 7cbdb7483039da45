"""Gathers a version's monitoring figures. All but `traffic` read a bounded number of rows."""

import math
import time

from priora.registry.aliases import SHADOW
from priora.registry.database import Document
from priora.registry.predictions import PredictionFilter, Predictions
from priora.registry.versions import Version
from priora_api.monitoring.input_drift import field_figures
from priora_api.monitoring.performance import class_mix, live_scores, shadow_comparison
from priora_api.monitoring.reference import drift_reference
from priora_api.web.context import Gateway

DAYS = 30
"""The default length of the window."""

_HOUR, _DAY = 3600, 86_400
_MAX_WINDOW, _MIN_WINDOW, _CELLS = 1000, 200, 200_000
"""Recent predictions to read: fewer for a wide model, so that a scrape reads about `_CELLS`."""
_CASES = 2000
"""Labelled predictions to read: enough for an AUC to within about 0.02."""


def summarise(gateway: Gateway, version: Version, days: float = DAYS) -> Document:
    """Records sent to any version count, so that a candidate can be tested for drift too.

    Outcomes are delayed, so labelled cases of any age count.
    """
    predictions, codebook = gateway.registry.predictions, gateway.codebook(version)
    reference, shadow = gateway.cached(drift_reference, version), _shadow(gateway, version)
    recent = PredictionFilter(model=version.model, since=time.time() - days * _DAY)
    size = min(_MAX_WINDOW, max(_MIN_WINDOW, _CELLS // max(len(codebook.findings), 1)))
    records, summaries = predictions.records(recent, size), predictions.summaries(recent, size)
    cases = predictions.summaries(PredictionFilter(model=version.model, labelled=True), _CASES)
    return {
        "model": version.model,
        "version": version.number,
        "reference": {"kind": reference.kind, "patients": reference.patients},
        "window": {"days": days, "patients": len(records)},
        "fields": field_figures(codebook, reference, records, version.summary["group"]),
        "classes": class_mix(version, reference, summaries),
        "outcomes": live_scores(version, reference, cases),
        "shadow": shadow and shadow_comparison(version, shadow, summaries, cases),
    }


def traffic(predictions: Predictions, model: str, days: float) -> Document:
    """Predictions by all of a model's versions, in whole hours or days of UTC."""
    step, now = _HOUR if days <= 3 else _DAY, time.time()
    starts = range(math.floor((now - days * _DAY) / step) * step, math.ceil(now), step)
    periods = [
        {
            "start": at,
            "predictions": predictions.count(
                PredictionFilter(model=model, since=at, until=at + step)
            ),
        }
        for at in starts
    ]
    return {"step_seconds": step, "periods": periods}


def _shadow(gateway: Gateway, version: Version) -> Version | None:
    shadow = gateway.registry.aliases.find(version.model, SHADOW)
    return shadow if shadow and shadow.number != version.number else None

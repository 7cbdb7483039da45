"""Gathers a version's figures. All but `traffic` read a bounded number of predictions."""

import math
import time

from priora.registry.aliases import SHADOW
from priora.registry.database import Document
from priora.registry.predictions import Predictions, Search
from priora.registry.versions import Version
from priora_api.monitoring.answers import class_mix, live_scores, shadow_comparison
from priora_api.monitoring.inputs import field_figures
from priora_api.monitoring.reference import reference_of
from priora_api.web.context import Gateway

DAYS = 30
"""How far back the window reaches, unless another is asked for."""

_HOUR, _DAY = 3600, 86_400
_WINDOW, _NARROWEST_WINDOW, _CELLS = 1000, 200, 200_000
_CASES = 2000


def watch(gateway: Gateway, version: Version, days: float = DAYS) -> Document:
    """Records count whichever version they went to, so a candidate can be tried against them.

    Outcomes come late, so cases count however old they are.
    """
    predictions, codebook = gateway.registry.predictions, gateway.codebook(version)
    reference, shadow = gateway.cached(reference_of, version), _shadow(gateway, version)
    recent = Search(model=version.model, since=time.time() - days * _DAY)
    size = min(_WINDOW, max(_NARROWEST_WINDOW, _CELLS // max(len(codebook.findings), 1)))
    records, verdicts = predictions.records(recent, size), predictions.verdicts(recent, size)
    cases = predictions.verdicts(Search(model=version.model, labelled=True), _CASES)
    return {
        "model": version.model,
        "version": version.number,
        "reference": {"kind": reference.kind, "patients": reference.patients},
        "window": {"days": days, "patients": len(records)},
        "fields": field_figures(codebook, reference, records, version.summary["group"]),
        "classes": class_mix(version, reference, verdicts),
        "outcomes": live_scores(version, reference, cases),
        "shadow": shadow and shadow_comparison(version, shadow, verdicts, cases),
    }


def traffic(predictions: Predictions, model: str, days: float) -> Document:
    """Predictions by all of a model's versions, in whole hours or days of UTC."""
    step, now = _HOUR if days <= 3 else _DAY, time.time()
    starts = range(math.floor((now - days * _DAY) / step) * step, math.ceil(now), step)
    periods = [
        {
            "start": at,
            "predictions": predictions.count(Search(model=model, since=at, until=at + step)),
        }
        for at in starts
    ]
    return {"step_seconds": step, "periods": periods}


def _shadow(gateway: Gateway, version: Version) -> Version | None:
    shadow = gateway.registry.aliases.find(version.model, SHADOW)
    return shadow if shadow and shadow.number != version.number else None

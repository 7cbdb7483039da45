"""The registry's gauges. Every gateway reports the same ones, so a query must not add them up."""

import time
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from prometheus_client.core import GaugeMetricFamily

from priora.registry.database import Document
from priora.registry.jobs import UNFINISHED

GAUGES = {
    "registry_up": "Whether the gateway could read the database.",
    "model_version": "The version that an alias points at.",
    "jobs": "Jobs that are queued or running.",
    "oldest_job_age_seconds": "Time since the oldest job in a state was submitted.",
    "monitor_up": "Whether a model's figures could be worked out.",
    "monitor_age_seconds": "Time since a model's figures were worked out.",
    "window_patients": "Patients behind the figures on drift, unknowns and the class mix.",
    "drifted_fields": "Fields whose values, or whose rates of unknowns, differ from the reference.",
    "field_drift": "Total variation distance from the reference, for the fields that moved most.",
    "unknown_ratio": "The share of all fields that are unknown.",
    "field_unknown_ratio": "The share of unknowns, for the fields in which it changed most.",
    "class_ratio": "A class's share of the predictions, of the probability, or of the reference.",
    "outcome_cases": "Cases behind the live scores.",
    "score": "A score on posted outcomes or in validation, with its 95% interval.",
    "calibration": "The slope and the intercept on posted outcomes, with their 95% intervals.",
    "shadow_agreement_ratio": "How often the shadow chose production's class.",
    "shadow_refused_ratio": "The share of records that the shadow could not answer.",
    "shadow_score_difference": "The shadow's score less production's, with its 95% interval.",
}

_MAX_FIELDS = _MAX_CLASSES = 10
"""These bound each model's label cardinality."""


class GaugeValue(NamedTuple):
    gauge: str
    value: float | None
    labels: Mapping[str, str] = {}


def families(values: Iterable[GaugeValue]) -> Iterable[GaugeMetricFamily]:
    """A value of None makes no series."""
    found = {name: GaugeMetricFamily(f"priora_{name}", text) for name, text in GAUGES.items()}
    for gauge, value, labels in values:
        if value is not None:
            found[gauge].add_sample(found[gauge].name, dict(labels), value)
    return found.values()


def of_backlog(backlog: Mapping[str, tuple[int, float]]) -> Iterator[GaugeValue]:
    now = time.time()
    for state in UNFINISHED:
        count, oldest = backlog.get(state, (0, now))
        yield GaugeValue("jobs", count, {"state": state})
        yield GaugeValue("oldest_job_age_seconds", now - oldest, {"state": state})


def of_model(figures: Document) -> list[GaugeValue]:
    """At most 130 series, however many fields and classes the model has."""
    values = [
        GaugeValue("window_patients", figures["window"]["patients"]),
        *_of_values(figures["fields"]),
        *_of_unknowns(figures["fields"]),
        *_of_classes(figures["classes"]["shares"]),
        *_of_outcomes(figures["outcomes"]),
        *(_of_shadow(figures["shadow"]) if figures["shadow"] else ()),
    ]
    return [r._replace(labels={"model": figures["model"], **r.labels}) for r in values]


def _of_values(fields: list[Document]) -> Iterator[GaugeValue]:
    if compared := [field for field in fields if field["drift"]]:
        drifted = sum(field["drift"].drifted for field in compared)
        yield GaugeValue("drifted_fields", drifted, {"kind": "values"})
    for field in compared[:_MAX_FIELDS]:
        for bound, value in (("value", field["drift"].distance), ("low", field["drift"].at_least)):
            yield GaugeValue("field_drift", value, {"field": field["field"], "bound": bound})


def _of_unknowns(fields: list[Document]) -> Iterator[GaugeValue]:
    if compared := [field["unknown_drift"] for field in fields if field["unknown_drift"]]:
        yield GaugeValue("drifted_fields", sum(d.drifted for d in compared), {"kind": "unknown"})

    def change(field: Document) -> float:
        return float(abs(field["unknown"]["live"] - (field["unknown"]["reference"] or 0)))

    changed = sorted(fields, key=change, reverse=True)[:_MAX_FIELDS]
    for source in ("live", "reference"):
        if rates := [rate for f in fields if (rate := f["unknown"][source]) is not None]:
            yield GaugeValue("unknown_ratio", fmean(rates), {"source": source})
        for field in changed:
            labels = {"field": field["field"], "source": source}
            yield GaugeValue("field_unknown_ratio", field["unknown"][source], labels)


def _of_classes(shares: list[Document]) -> Iterator[GaugeValue]:
    sources = ("predicted", "expected", "reference")
    commonest = sorted(shares, key=lambda share: -max(share[source] or 0 for source in sources))
    for share in commonest[:_MAX_CLASSES]:
        for source in sources:
            yield GaugeValue(
                "class_ratio", share[source], {"class": share["class"], "source": source}
            )


def _of_outcomes(outcomes: Document) -> Iterator[GaugeValue]:
    yield GaugeValue("outcome_cases", outcomes["cases"])
    for source in ("live", "validated"):
        for score in ("auc", "log_loss"):
            estimate = (outcomes[source] or {}).get(score)
            yield from _with_bounds("score", estimate, {"score": score, "source": source})
    for fit in outcomes["calibration"]:
        for term in ("slope", "intercept"):
            yield from _with_bounds("calibration", fit[term], {"class": fit["class"], "term": term})


def _of_shadow(shadow: Document) -> Iterator[GaugeValue]:
    yield GaugeValue("shadow_agreement_ratio", shadow["agreement"])
    if offered := shadow["patients"] + shadow["refused"]:
        yield GaugeValue("shadow_refused_ratio", shadow["refused"] / offered)
    for score in ("auc", "log_loss") if shadow["scores"] else ():
        difference = shadow["scores"]["difference"][score]
        yield from _with_bounds("shadow_score_difference", difference, {"score": score})


def _with_bounds(
    gauge: str, estimate: Document | None, labels: Mapping[str, str]
) -> Iterator[GaugeValue]:
    if estimate:
        for bound in ("value", "low", "high"):
            yield GaugeValue(gauge, estimate[bound], {**labels, "bound": bound})

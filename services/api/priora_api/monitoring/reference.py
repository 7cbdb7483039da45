"""What a version expects of its patients."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import orjson

from priora.errors import TooLarge
from priora.registry.database import Document
from priora.registry.versions import Version
from priora_api.monitoring.drift import Sample
from priora_api.web.context import Gateway

_MOST_VISITS = 20
"""A report of format 1 counts only groups. One of more rows than this is taken for a hospital."""


@dataclass(frozen=True)
class Reference:
    """`kind` is `cohort`, `network` for a version that has only its marginals, or `none`.

    For each finding, `states` is over its known values, and `unknown` over (unknown, known).
    """

    kind: str
    patients: int | None = None
    positive: str | None = None
    classes: Mapping[str, float] = field(default_factory=dict)
    states: Mapping[str, Sample | None] = field(default_factory=dict)
    unknown: Mapping[str, Sample | None] = field(default_factory=dict)


def reference_of(gateway: Gateway, version: Version) -> Reference:
    if "report.json" in version.files:
        return _of_cohort(orjson.loads(gateway.registry.versions.read(version, "report.json")))
    try:
        marginals = gateway.inference.ask(version, "query", {})["posteriors"]
    except TooLarge:
        return Reference("none")
    laws = {name: Sample(np.array([*law.values()]), math.inf) for name, law in marginals.items()}
    return Reference("network", classes=marginals[version.summary["target"]], states=laws)


def _of_cohort(report: Document) -> Reference:
    cohort = report["cohort"]
    rows, findings = cohort["rows"], cohort["findings"].items()
    patients = cohort.get("patients") or max(report["rows"]["groups"], rows // _MOST_VISITS)
    each = rows / patients
    return Reference(
        "cohort",
        patients,
        report["positive"],
        {name: count / rows for name, count in cohort["classes"].items()},
        {name: Sample.of([*tally["counts"].values()], each) for name, tally in findings},
        {name: Sample.of([t["unknown"], rows - t["unknown"]], each) for name, t in findings},
    )

"""A version's reference distributions, against which drift is tested."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import orjson

from priora.errors import TooLarge
from priora.registry.database import Document
from priora.registry.versions import Version
from priora_api.monitoring.drift import Distribution
from priora_api.web.context import Gateway

_MAX_ROWS_PER_PATIENT = 20
"""Format 1 reports count only groups. A group of more rows is probably a site, not a patient."""


@dataclass(frozen=True)
class DriftReference:
    """`kind` is `cohort`, `network` for a version that has only its marginals, or `none`.

    For each finding, `states` is over its known values, and `unknown` over (unknown, known).
    """

    kind: str
    patients: int | None = None
    positive: str | None = None
    classes: Mapping[str, float] = field(default_factory=dict)
    states: Mapping[str, Distribution | None] = field(default_factory=dict)
    unknown: Mapping[str, Distribution | None] = field(default_factory=dict)


def drift_reference(gateway: Gateway, version: Version) -> DriftReference:
    if "report.json" in version.files:
        return _of_cohort(orjson.loads(gateway.registry.versions.read(version, "report.json")))
    try:
        marginals = gateway.inference.ask(version, "query", {})["posteriors"]
    except TooLarge:
        return DriftReference("none")
    distributions = {
        name: Distribution(np.array([*marginal.values()]), math.inf)
        for name, marginal in marginals.items()
    }
    return DriftReference(
        "network", classes=marginals[version.summary["target"]], states=distributions
    )


def _of_cohort(report: Document) -> DriftReference:
    cohort = report["cohort"]
    rows, findings = cohort["rows"], cohort["findings"].items()
    patients = cohort.get("patients") or max(
        report["rows"]["groups"], rows // _MAX_ROWS_PER_PATIENT
    )
    each = rows / patients
    return DriftReference(
        "cohort",
        patients,
        report["positive"],
        {name: count / rows for name, count in cohort["classes"].items()},
        {name: Distribution.of([*tally["counts"].values()], each) for name, tally in findings},
        {name: Distribution.of([t["unknown"], rows - t["unknown"]], each) for name, t in findings},
    )

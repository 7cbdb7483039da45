"""Prefetch templates, which ask the EHR to send the resources, since Priora fetches none."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from werkzeug.exceptions import PreconditionFailed

from priora.chart import ChartMapping
from priora.errors import InvalidInput
from priora_api.adapters.fhir.resources import Resource, parse

_PATIENT = "{{context.patientId}}"


def templates(mapping: ChartMapping) -> dict[str, str]:
    """One for each resource type, under its name. `combo-code` also searches components."""
    sources = [each.source for each in mapping.findings.values()]
    wanted = {"Patient": f"Patient/{_PATIENT}"}
    if codes := _any_of([code for source in sources for code in source.observation]):
        wanted["Observation"] = f"Observation?patient={_PATIENT}&combo-code={codes}&_sort=-date"
    if codes := _any_of([code for source in sources for code in source.condition]):
        wanted["Condition"] = f"Condition?patient={_PATIENT}&code={codes}"
    return wanted


def prefetched(prefetch: Mapping[str, Any], mapping: ChartMapping) -> dict[str, Any]:
    """The resources sent for the templates, by their path. Null means that the EHR has none."""
    keys = templates(mapping)
    sent = {key: prefetch[key] for key in keys if prefetch.get(key) is not None}
    kinds = {key: parse(Resource, sent[key], f"prefetch.{key}").resource_type for key in sent}
    if unmet := [k for k in keys if k not in prefetch or kinds.get(k) == "OperationOutcome"]:
        raise PreconditionFailed(
            f"The prefetch lacks {', '.join(unmet)}, and Priora never calls the FHIR server. Send "
            "each key that discovery lists, with null where there is no data."
        )
    for key, kind in kinds.items():
        if kind not in (key, "Bundle"):
            path = f"prefetch.{key}"
            raise InvalidInput(f"{path} must be a {key} or a Bundle, not a {kind}.", fields=[path])
    return {f"prefetch.{key}": document for key, document in sent.items()}


def _any_of(codes: list[str]) -> str:
    """A FHIR search value, in which a comma means "or"."""
    escaped = (re.sub(r"[\\,$]", r"\\\g<0>", code) for code in dict.fromkeys(codes))
    return ",".join(quote(code, safe=":/|") for code in escaped)

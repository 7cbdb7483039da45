"""A large Bundle answered over HTTP, beside only parsing it with fhir.resources."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from fhir.resources.R4B.bundle import Bundle

from benchmarks.measure import Table, cpu_seconds
from tests.services.adapters.charts import bundle, observation, patient, publish
from tests.services.processes import Embedded

SIZE, REQUESTS = 5_000_000, 9
PATH = "/fhir/RiskAssessment/$predict?model=diabetes&as_of=2021-01-16"


def _filled(whole: dict[str, Any], more: Iterator[dict[str, Any]]) -> bytes:
    entries, size = list(whole["entry"]), len(json.dumps(whole))
    while size < SIZE:
        entries.append(next(more))
        size += len(json.dumps(entries[-1])) + 2
    return json.dumps(whole | {"entry": entries}).encode()


def _bundles() -> dict[str, bytes]:
    folder = Path(os.environ["PRIORA_REFERENCE_DATA"], "fhir")
    synthea = json.loads(next(folder.glob("Louis*")).read_text())
    history = [e for e in synthea["entry"] if e["resource"]["resourceType"] != "Patient"]
    copies = (
        {**entry, "resource": entry["resource"] | {"id": f"{entry['resource']['id']}-{turn}"}}
        for turn in count()
        for entry in history
    )
    times = (time.strftime("%FT%TZ", time.gmtime(1.6e9 + 300 * n)) for n in count())
    readings = (
        {"resource": observation(5 + n % 30 / 10, when, unit="mmol/L", id=f"g{n}")}
        for n, when in enumerate(times)
    )
    return {
        "Synthea's patient, repeated": _filled(synthea, copies),
        "Glucose readings alone, all mapped": _filled(bundle(patient()), readings),
        "Synthea's patient": json.dumps(synthea).encode(),
    }


def _row(platform: Embedded, name: str, body: bytes) -> list[str]:
    waits, before = [], platform.cpu_seconds()
    for _ in range(REQUESTS):
        start = time.perf_counter()
        platform.api.post(PATH, body=body, expect=200)
        waits.append(time.perf_counter() - start)
    ours = (platform.cpu_seconds() - before) / REQUESTS
    peer = cpu_seconds(partial(Bundle.model_validate_json, body), budget=3)
    figures = (f"{1e3 * seconds:,.0f}" for seconds in (waits[0], median(waits), ours, peer))
    size = f"{len(body) / 1e6:.1f} MB, {len(json.loads(body)['entry']):,} entries"
    return [name, size, *figures, f"{peer / ours:.1f}x"]


def tables() -> Iterator[Table]:
    with TemporaryDirectory() as scratch:
        platform = Embedded(Path(scratch), trainer_workers=1).start()
        try:
            publish(platform.api, "diabetes")
            platform.wait_until_idle()
            rows = [_row(platform, name, body) for name, body in _bundles().items()]
        finally:
            platform.stop()
    yield Table(
        "FHIR Bundles",
        f"`$predict` through `priora up`, {REQUESTS} times, for a model of six mapped findings: "
        "the upload, reading, the diagnosis with all extras, the stored prediction and the reply. "
        "CPU time is the mean, summed over all of Priora's processes. The top row's first request "
        "is the first that the platform gets. The peer only parses the same bytes, with "
        "fhir.resources' R4B models, at its best time; it validates every element, where Priora "
        "validates those that it reads.",
        [
            *("Bundle", "Size", "First request, ms", "Median, ms", "CPU, ms"),
            *("fhir.resources CPU, ms", "Ratio"),
        ],
        rows,
    )

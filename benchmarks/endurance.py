"""Whether memory and latency stay flat as predictions pile up."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.load import Target, latencies, poisson_arrivals, saturate
from benchmarks.measure import Table, wall_seconds
from benchmarks.serving import BATCH, priora, varied_records

MINUTES, MILLION = 10, 1_000_000


def tables() -> Iterator[Table]:
    records = varied_records()
    with TemporaryDirectory() as scratch, priora(Path(scratch), records) as gateway:
        stored, rows = 0, []
        for minute in range(MINUTES + 1):
            seconds = 60 if minute else 2
            stored += int(saturate(gateway, Path(scratch), seconds).per_second * seconds)
            if minute in (0, 1, MINUTES // 2, MINUTES):
                rows.append(_row(f"{minute} min", gateway, stored))
        batches = replace(gateway, bodies=[{"records": records[:BATCH]}])
        if (wanting := (MILLION - stored) // BATCH + 1) > 0:
            latencies(batches, [0.0] * wanting, connections=2)
            rows.append(_row("then batches", gateway, stored + wanting * BATCH))
    yield Table(
        "A soak, and a million stored predictions",
        f"`priora up` under wrk at 32 connections for {MINUTES} minutes, on the same records. "
        "Memory is resident, over all its processes. Latency is wall time for Poisson arrivals at "
        "100 a second, and for listing the newest 100 predictions.",
        ["After", "Stored", "Memory, MB", "Median ms", "p99 ms", "Listing ms"],
        rows,
    )


def _row(after: str, gateway: Target, stored: int) -> list[str]:
    median, p99 = np.percentile(latencies(gateway, poisson_arrivals(100, 5)), [50, 99]) * 1e3
    listing = wall_seconds(lambda: gateway.server.api.get("/v1/predictions?model=model"))
    memory = gateway.server.memory() / 1e6
    figures = (f"{each:.1f}" for each in (median, p99, listing * 1e3))
    return [after, f"{stored:,}", f"{memory:,.0f}", *figures]

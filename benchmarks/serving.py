"""Predictions over HTTP, beside pyAgrum in MLServer, BentoML and MLflow."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.load import Target, cpu_of_each, latencies, poisson_arrivals, saturate
from benchmarks.measure import Table, cpu_seconds
from benchmarks.peers.agrum import Diagnoser
from benchmarks.peers.servers import MLSERVER, OTHERS, Peer, Records
from priora import Network
from priora.model import Model
from tests.services.processes import Embedded

NETWORK = Path(os.environ["PRIORA_REFERENCE_DATA"], "networks/hepar2.bif").absolute()
TARGET, BATCH, SECONDS = "Cirrhosis", 1000, 10


def varied_records(count: int = 5000) -> Records:
    """Patients drawn from the network, each with its own 30 to 50% of the findings."""
    rng = np.random.default_rng(0)
    patients = Network.load(NETWORK).sample(count, seed=1).drop(columns=TARGET).to_dict("records")
    shares = rng.uniform(0.3, 0.5, count)
    return [
        {name: state for name, state in patient.items() if rng.random() < share}
        for patient, share in zip(patients, shares, strict=True)
    ]


@contextmanager
def priora(folder: Path, records: Records) -> Iterator[Target]:
    """`priora up` with its defaults, serving the network."""
    platform = Embedded(folder).start()
    try:
        platform.api.import_network("model", NETWORK.read_bytes(), TARGET)
        platform.wait_until_idle()
        url, bodies = f"{platform.url}/v1/models/model/predict", [{"record": r} for r in records]
        yield Target(platform, url, bodies, platform.api.key)
    finally:
        platform.stop()


def tables() -> Iterator[Table]:
    records = varied_records()
    batches = [records[start : start + BATCH] for start in range(0, len(records), BATCH)]
    with TemporaryDirectory() as scratch:
        folder, engine = Path(scratch), _quickest_engine(records)
        results = {
            peer.name: _peer(peer, folder, engine, records, batches) for peer in (MLSERVER, *OTHERS)
        }
        with priora(folder, records) as gateway:
            many = replace(gateway, bodies=[{"records": batch} for batch in batches])
            results["Priora's gateway"] = _measure(gateway, many, folder)
            peer_rate = results[MLSERVER.name]["per_second"] / 2
            at_peers_rate = _p99(gateway, peer_rate)
            behind = gateway.server.service("priora_inference").environ()
            url = f"{behind['PRIORA_INFERENCE_URL']}/v1/models/model/versions/1/diagnose"
            inner = {"url": url, "key": behind["PRIORA_INFERENCE_TOKEN"]}
            parse = Model.of_network(Network.load(NETWORK), TARGET).record_schema.parse
            alone, many = (
                replace(gateway, bodies=[{"records": list(map(parse, b))} for b in each], **inner)
                for each in ([[record] for record in records], batches)
            )
            results["Priora's inference service"] = _measure(alone, many, folder)
    peer = results[MLSERVER.name]
    yield Table(
        "Predictions over HTTP",
        f"hepar2, the posterior of {TARGET}, {len(records):,} different records with 30-50% of "
        f"the findings, and no cache of answers. wrk holds 32 connections for {SECONDS} s. CPU "
        "time is summed over all of a server's processes: for Priora, all of `priora up` with its "
        "defaults, so the gateway's figure includes the key check, validation, the internal call, "
        f"the durable audit row, logs and metrics. The peers wrap pyAgrum's {engine}, with logs "
        "and metrics off. The p99 is of Poisson arrivals at half of each server's own saturation, "
        "timed from when each was due, as the median of three runs; at MLServer's rate, the "
        "gateway's is "
        f"{at_peers_rate * 1e3:.1f} ms. The inference service takes records that the gateway has "
        "parsed.",
        [
            "Server",
            "CPU µs a request",
            "Ratio",
            "µs a record, in 1,000s",
            "Ratio",
            "Requests/s",
            "p99 ms",
        ],
        [
            [
                name,
                f"{found['single'] * 1e6:,.0f}",
                f"{peer['single'] / found['single']:.1f}x",
                f"{found['batched'] * 1e6:,.0f}",
                f"{peer['batched'] / found['batched']:.1f}x",
                f"{found['per_second']:,.0f}",
                f"{found['p99'] * 1e3:.1f}",
            ]
            for name, found in results.items()
        ],
    )


def _model(engine: str) -> dict[str, str]:
    return {"PEER_NETWORK": str(NETWORK), "PEER_TARGET": TARGET, "PEER_ENGINE": engine}


def _quickest_engine(records: Records) -> str:
    def cost(engine: str) -> float:
        diagnose = Diagnoser(_model(engine))
        return cpu_seconds(lambda: diagnose(records[:100]))

    return min(("LazyPropagation", "ShaferShenoyInference", "VariableElimination"), key=cost)


def _peer(
    peer: Peer, folder: Path, engine: str, records: Records, batches: list[Records]
) -> dict[str, float]:
    (own := folder / peer.name).mkdir()
    server, url = peer.start(own, _model(engine))
    try:
        single = Target(server, url, [peer.body([record]) for record in records])
        return _measure(single, replace(single, bodies=list(map(peer.body, batches))), folder)
    finally:
        server.kill()


def _measure(single: Target, batched: Target, folder: Path) -> dict[str, float]:
    saturate(single, folder, 2)
    saturation = saturate(single, folder, SECONDS)
    return {
        "single": saturation.cpu_per_request,
        "per_second": saturation.per_second,
        "p99": _p99(single, saturation.per_second / 2),
        "batched": cpu_of_each(batched, 3) / BATCH,
    }


def _p99(target: Target, per_second: float) -> float:
    runs = [latencies(target, poisson_arrivals(per_second, SECONDS)) for _ in range(3)]
    return float(np.median(np.percentile(runs, 99, axis=1)))

"""Reading and writing network files, beside pgmpy and pyAgrum."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyagrum
from pgmpy import readwrite

from benchmarks.measure import Table, cpu_seconds
from priora.formats import FORMATS, load, save, to_pgmpy

NETWORKS = ("alarm", "andes", "pathfinder")
HEADER = ("Network", "Format", "Priora", "pgmpy", "pyAgrum", "Against pgmpy", "Against the best")
PGMPY = {
    "bif": (readwrite.BIFReader, readwrite.BIFWriter),
    "xmlbif": (readwrite.XMLBIFReader, readwrite.XMLBIFWriter),
    "net": (readwrite.NETReader, readwrite.NETWriter),
    "xdsl": (readwrite.XDSLReader, readwrite.XDSLWriter),
}
# pgmpy scans a NET file once for each variable, which is too slow for the larger networks.
TOO_SLOW_IN_PGMPY = {("andes", "net"), ("pathfinder", "net")}


def tables() -> Iterator[Table]:
    reading, writing = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name in NETWORKS:
            original = Path(os.environ["PRIORA_REFERENCE_DATA"], "networks", f"{name}.bif")
            network = load(original)
            model, agrum = to_pgmpy(network), pyagrum.loadBN(str(original))
            for format, (reader, writer) in PGMPY.items():
                copy = str(Path(folder, name + FORMATS[format].suffixes[0]))
                save(network, copy)
                source = str(original) if format == "bif" else copy
                slow = (name, format) in TOO_SLOW_IN_PGMPY
                readers = (
                    partial(load, source),
                    None if slow else partial(_read_with_pgmpy, reader, source),
                    partial(pyagrum.loadBN, source),
                )
                writers = (
                    partial(save, network, copy),
                    partial(_write_with_pgmpy, writer, model, copy),
                    partial(pyagrum.saveBN, agrum, copy),
                )
                reading.append((name, format, *_compare(*readers)))
                writing.append((name, format, *_compare(*writers)))
    yield Table(
        "Reading network files",
        "CPU time from a path to a network, the least of repeated runs. Priora's time includes "
        "checking every row. The BIF files are the published ones; Priora wrote the others. "
        "pyAgrum's XDSL times are for speed alone, since it orders those rows wrongly. "
        "pgmpy's NET reader is too slow to run on the larger networks.",
        HEADER,
        reading,
    )
    yield Table(
        "Writing network files",
        "CPU time from a network to a file, the least of repeated runs. Priora writes every digit, "
        "and lays the nodes out in all formats but BIF.",
        HEADER,
        writing,
    )


def _read_with_pgmpy(reader: Any, path: str) -> object:
    return reader(path).get_model()


def _write_with_pgmpy(writer: Any, model: object, path: str) -> None:
    writer(model).write(path)


def _compare(*calls: Any) -> tuple[str, ...]:
    ours, pgmpy, agrum = times = [call and cpu_seconds(call, budget=0.3) for call in calls]
    return (
        *(f"{1000 * seconds:,.2f} ms" if seconds else "not run" for seconds in times),
        f"{pgmpy / ours:.1f}x" if pgmpy else "",
        f"{min(pgmpy or agrum, agrum) / ours:.1f}x",
    )

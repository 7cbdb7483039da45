"""Reading and coding a table, beside pandas."""

import io
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Table, cpu_seconds
from priora.codebook.columns import infer_and_read
from priora.codebook.type_inference import MAX_CODES, MAX_STATES
from priora.tables import read_chunks, read_table


def tables() -> Iterator[Table]:
    cohorts = Path(os.environ["PRIORA_REFERENCE_DATA"]) / "cohorts"
    header, _, rows = (cohorts / "cardiovascular_70k.csv").read_bytes().partition(b"\n")

    def long(copies: int) -> bytes:
        return header + b"\n" + (rows.rstrip() + b"\n") * copies

    yield _speed(
        {
            "Small: ALS": ((cohorts / "als_synthetic.csv").read_bytes(), ",", "patient_type"),
            "Small: Parkinson": ((cohorts / "parkinson_voice.csv").read_bytes(), ",", "Status"),
            "Long: cardiovascular, ten times": (long(10), ";", "cardio"),
            "Long: words and gaps": (_simulated(700_000, 12), ",", "v0"),
            "Wide": (_simulated(2_000, 1_000), ",", "v0"),
        }
    )
    yield _memory({70_000 * copies: long(copies) for copies in (1, 10, 50)})


def _speed(files: dict[str, tuple[bytes, str, str]]) -> Table:
    rows = []
    for name, (data, delimiter, target) in files.items():
        ours = partial(_with_priora, data, target)
        theirs = [partial(_with_pandas, data, delimiter, target, e) for e in ("c", "pyarrow")]
        values = ours()
        np.testing.assert_allclose(values, theirs[0](), rtol=1e-12)
        seconds = [cpu_seconds(call, budget=1) for call in (ours, *theirs)]
        times = [f"{1000 * each:,.1f}" for each in seconds]
        shape = "{:,} by {:,}".format(*values.shape)
        rows.append([name, shape, *times, f"{min(seconds[1:]) / seconds[0]:.1f}x"])
    return Table(
        "Reading and coding a table",
        "CPU milliseconds from a CSV file's bytes to the matrix of its findings' values, with each "
        "column's kind and states inferred. pandas is told the delimiter, is timed with both of "
        "its engines, and codes the columns with `nunique` and `factorize`; the two matrices are "
        "checked to be equal. Priora parses each cell once, through `infer_and_read`. The ratio "
        "is to the faster engine.",
        ["Table", "Rows by findings", "Priora", "pandas, C", "pandas, Arrow", "Ratio"],
        rows,
    )


def _memory(files: dict[int, bytes]) -> Table:
    rows = []
    for count, data in files.items():
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            file.write(data)
            file.flush()
            peaks = []
            for job in (_stream, _train, _train_with_pandas):
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    peaks.append(fresh.apply(_peak, (job, Path(file.name))))
        rows.append([f"{count:,}", *(f"{size / 1e6:,.0f}" for size in (len(data), *peaks))])
    return Table(
        "Memory to read a table",
        "Megabytes added to a fresh process's peak resident size by copies of the cardiovascular "
        "cohort.",
        ["Rows", "File", "In chunks", "Whole, with values", "pandas, with values"],
        rows,
    )


def _with_priora(data: bytes, target: str) -> np.ndarray:
    frame = read_table(io.BytesIO(data), "cohort.csv")
    return infer_and_read(frame, target)[1]


def _with_pandas(data: bytes, delimiter: str, target: str, engine: str) -> np.ndarray:
    """The same job, as a careful user of pandas would do it."""
    frame = pd.read_csv(io.BytesIO(data), sep=delimiter, engine=engine, na_values=["?"])
    findings = {}
    for name, column in frame.items():
        if column.dtype.kind in "if" and column.nunique() > MAX_CODES:
            findings[name] = column.to_numpy(float)
            continue
        positions, spellings = pd.factorize(column)
        if len(spellings) <= MAX_STATES:
            folded = [s.strip().casefold() if isinstance(s, str) else s for s in spellings.tolist()]
            states = sorted(set(folded))
            findings[name] = np.array([*map(states.index, folded), np.nan])[positions]
    del findings[target]
    return np.array(list(findings.values())).T


def _simulated(rows: int, columns: int) -> bytes:
    """Words, lab values and codes in turn, with a tenth of the lab values left blank."""
    random = np.random.default_rng(0)
    kinds = [
        lambda: random.choice(["absent", "mild", "severe"], rows),
        lambda: np.where(random.random(rows) < 0.1, np.nan, random.lognormal(2, 1, rows).round(2)),
        lambda: random.integers(0, 3, rows),
    ]
    frame = pd.DataFrame({f"v{column}": kinds[column % 3]() for column in range(columns)})
    return frame.to_csv(index=False).encode()


def _stream(path: Path) -> None:
    with path.open("rb") as file:
        sum(map(len, read_chunks(file, path.name)))


def _train(path: Path) -> None:
    with path.open("rb") as file:
        frame = read_table(file, path.name)
    infer_and_read(frame, "cardio")


def _train_with_pandas(path: Path) -> None:
    _with_pandas(path.read_bytes(), ";", "cardio", "c")


def _peak(job: Callable[[Path], None], path: Path) -> int:
    def high_water() -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    _with_priora(_simulated(100, 3), "v0")
    before = high_water()
    job(path)
    return high_water() - before

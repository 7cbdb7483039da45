"""What users wait for through the command line and HTTP, and how training spreads over workers."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.load import Target, cpu_of_each, saturate
from benchmarks.measure import Table, wall_seconds
from priora import Client
from tests.services.processes import Embedded

EXTRAS = ["interval", "explanation", "next_test"]
SHAPES = {"small": (300, 20), "long": (70_000, 20), "wide": (500, 1000)}


def cohort(rows: int, columns: int) -> pd.DataFrame:
    """Half measurements and half categories, of which the first ten tell of the diagnosis."""
    rng = np.random.default_rng(rows)
    ill = rng.random(rows) < 0.4
    levels = rng.normal(size=(rows, columns)) + 0.6 * ill[:, None] * (np.arange(columns) < 10)
    grades = np.array(["low", "normal", "high"])[np.digitize(levels, [-0.5, 0.7])]
    findings = {f"x{n}": grades[:, n] if n % 2 else levels[:, n].round(2) for n in range(columns)}
    return pd.DataFrame({**findings, "ill": np.where(ill, "yes", "no")})


def tables() -> Iterator[Table]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        platform = Embedded(folder, trainer_workers=2)
        start = wall_seconds(platform.start, 1)
        try:
            platform.wait_until_idle()
            yield _waits(platform, folder, start)
            yield _extras(platform, folder)
            two = _heavy_study(platform)
        finally:
            platform.stop()
        platform = Embedded(folder, trainer_workers=1).start()
        try:
            platform.wait_until_idle()
            one = _heavy_study(platform)
        finally:
            platform.stop()
    yield Table(
        "Two workers against one",
        "Wall time of a study that tunes a random forest for 12 trials in each of 5 folds, from "
        "submission to success, on 1,000 rows.",
        ["One worker, s", "Two workers, s", "Ratio", "Same scores"],
        [[f"{one[0]:.1f}", f"{two[0]:.1f}", f"{one[0] / two[0]:.2f}x", str(one[1] == two[1])]],
    )


def _waits(platform: Embedded, folder: Path, start: float) -> Table:
    client = Client(platform.url, platform.api.key)

    def command(*arguments: str, repeats: int = 1) -> float:
        whole = [sys.executable, "-m", "priora", *arguments]
        where = {"cwd": folder, "env": platform.environment, "capture_output": True}
        return wall_seconds(lambda: subprocess.run(whole, check=True, **where), repeats)

    def timings(name: str) -> dict[str, float]:
        table, file = cohort(*SHAPES[name]), folder / f"{name}.csv"
        table.to_csv(file, index=False)
        patient, dataset = table.iloc[0, ::2].to_dict(), client.upload(file)["id"]
        study = {"study": {"model": name, "target": "ill"}}
        return {
            "HTTP: upload": wall_seconds(lambda: client.upload(file), 2),
            "HTTP: profile": wall_seconds(
                lambda: client.call("POST", "datasets", dataset, "profile", json=study), 2
            ),
            "CLI: `train`, default study": command(
                "train", file.name, "--target", "ill", "--promote"
            ),
            "HTTP: one patient": wall_seconds(lambda: client.predict(name, patient)),
            "HTTP: with all extras": wall_seconds(
                lambda: client.predict(name, patient, include=EXTRAS)
            ),
            "HTTP: all marginals": wall_seconds(lambda: client.query(name)),
            "HTTP: the report's page": wall_seconds(lambda: client.report_page(name)),
            "HTTP: list ten predictions": wall_seconds(
                lambda: next(client.items("predictions", model=name))
            ),
            "Client: `predict`, the whole table": wall_seconds(
                lambda: client.predict(name, table), 1
            ),
            "CLI: `predict`, one patient": command("predict", name, "x0=1", repeats=2),
            "CLI: `predict`, the whole table": command("predict", name, file.name),
            "CLI: `init`": command("init", file.name, "--target", "ill"),
        }

    found = [timings(name) for name in SHAPES]
    return Table(
        "What users wait for",
        "Wall seconds, on generated tables, with `priora up` and two workers. With numba's cache "
        f"warm, `priora up` is ready in {start:.1f} s. `priora --help` takes "
        f"{command('--help', repeats=5):.2f} s.",
        ["Task", *(f"{rows:,} rows by {columns:,}" for rows, columns in SHAPES.values())],
        [[task, *(f"{each[task]:.3f}" for each in found)] for task in found[0]],
    )


def _extras(platform: Embedded, folder: Path) -> Table:
    rng, patients = np.random.default_rng(0), cohort(500, 20).drop(columns="ill").to_dict("records")
    bodies = [
        {"record": {k: v for k, v in each.items() if rng.random() < 0.6}} for each in patients
    ]
    plain = Target(platform, f"{platform.url}/v1/models/small/predict", bodies, platform.api.key)
    full = replace(plain, bodies=[body | {"include": EXTRAS} for body in bodies])
    costs = {
        "One at a time": [cpu_of_each(each, 2) for each in (plain, full)],
        "32 connections": [saturate(each, folder, 5).cpu_per_request for each in (plain, full)],
    }
    return Table(
        "The extras over HTTP",
        "CPU microseconds a request over all processes, for a default model of 20 findings with "
        "60% known.",
        ["Load", "Plain", "With all three", "Ratio"],
        [
            [load, f"{a * 1e6:,.0f}", f"{b * 1e6:,.0f}", f"{b / a:.2f}x"]
            for load, (a, b) in costs.items()
        ],
    )


def _heavy_study(platform: Embedded) -> tuple[float, object]:
    client = Client(platform.url, platform.api.key)
    study = {
        "model": "heavy",
        "target": "ill",
        "baselines": ["random_forest"],
        "tuning": {"trials": 12},
    }
    seconds = wall_seconds(lambda: client.wait(client.train(cohort(1000, 20), study)), 1)
    return seconds, client.report("heavy@candidate")["scores"]

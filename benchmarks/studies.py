"""The time that validation takes: whole default studies, folds, and intervals."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.measure import Table, cpu_seconds
from priora.codebook import Category, Codebook
from priora.scores.resampling import RESAMPLES, Bootstrap, interval
from priora.screening import profile
from priora.study import Study
from priora.tables import read_table
from priora_trainer.cohort import Cohort
from priora_trainer.experiment import Experiment

COHORTS = {
    "als_synthetic.csv": "patient_type",
    "ms_conversion.csv": "group",
    "parkinson_voice.csv": "Status",
    "hypothyroid.arff": "Class",
    "cardiovascular_70k.csv": "cardio",
}


def tables() -> Iterator[Table]:
    _study("als_synthetic.csv", _read("als_synthetic.csv"), "patient_type")  # loads the kernels
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 1000)).round(2)).add_prefix("x")
    wide = wide.drop(columns="x1").copy().assign(ill=wide["x0"] + wide["x1"] > 0)
    yield Table(
        "A default study",
        "CPU seconds on one thread, with only the target named: the network, logistic regression "
        "and a random forest, on five folds and on all rows, and both forms of the report.",
        ["Table", "Rows", "Columns", "Profile", "Network", "Baselines", "Report", "Whole study"],
        [
            *(_study(name, _read(name), target) for name, target in COHORTS.items()),
            _study("random numbers", wide, "ill"),
        ],
    )
    yield Table(
        "Folds and intervals",
        "CPU milliseconds. Five stratified folds of groups of three rows, beside scikit-learn's "
        f"`StratifiedGroupKFold`. A 95% interval for an AUC from {RESAMPLES:,} resamples, beside "
        "`scipy.stats.bootstrap` with the vectorised Mann-Whitney statistic; on 70,000 rows the "
        "peer makes 100 resamples and its time is scaled.",
        ["Task", "Rows", "Priora", "Peer", "Ratio"],
        [task(rows) for task in (_folds, _interval) for rows in (300, 70_000)],
    )


def _read(name: str) -> pd.DataFrame:
    with (Path(os.environ["PRIORA_REFERENCE_DATA"]) / "cohorts" / name).open("rb") as file:
        return read_table(file, name)


def _study(title: str, frame: pd.DataFrame, target: str) -> list[str]:
    study, start = Study("benchmark", target), time.process_time()
    experiment, results, network = Experiment(frame, study), {}, 0.0
    screened = time.process_time()
    for step in experiment.steps:
        before = time.process_time()
        results[step] = experiment.run(step)
        network += (time.process_time() - before) * step.startswith("network")
    fitted = time.process_time()
    experiment.conclude(results)
    end, profiling = time.process_time(), cpu_seconds(partial(profile, frame, study), budget=0)
    parts = (profiling, network, fitted - screened - network, end - fitted, end - start)
    return [title, *(f"{size:,}" for size in frame.shape), *(f"{part:.2f}" for part in parts)]


def _folds(rows: int) -> list[str]:
    groups = np.arange(rows) // 3
    labels, values = np.random.default_rng(0).integers(2, size=rows)[groups], np.zeros((rows, 0))
    cohort = Cohort(Codebook(Category("ill", ("no", "yes")), ()), values, labels, groups)
    peer = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    ours = cpu_seconds(lambda: cohort.folds(5, 0))
    return _ratio("Folds", rows, ours, cpu_seconds(lambda: [*peer.split(labels, labels, groups)]))


def _interval(rows: int) -> list[str]:
    random = np.random.default_rng(0)
    risks = random.random(rows)
    outcomes, resamples = random.random(rows) < risks, min(RESAMPLES, 7_000_000 // rows)

    def auc(cases: np.ndarray, others: np.ndarray, axis: int) -> np.ndarray:
        ranks = stats.rankdata(np.concatenate([cases, others], axis), axis=axis)
        count = cases.shape[axis]
        return np.asarray((ranks[..., :count].mean(axis) - (count + 1) / 2) / others.shape[axis])

    samples = risks[outcomes], risks[~outcomes]
    peer = partial(stats.bootstrap, samples, auc, n_resamples=resamples, method="percentile")
    ours = cpu_seconds(lambda: interval(Bootstrap.of(np.arange(rows), 0).auc(outcomes, risks)))
    return _ratio("Interval", rows, ours, cpu_seconds(peer) * RESAMPLES / resamples)


def _ratio(task: str, rows: int, ours: float, peer: float) -> list[str]:
    return [task, f"{rows:,}", f"{1000 * ours:,.2f}", f"{1000 * peer:,.1f}", f"{peer / ours:.1f}x"]

"""Fills numba's cache by training on a tiny cohort. Run as a module, it compiles every kernel."""

import io
from typing import Any

import numpy as np
import pandas as pd

from priora import diagnosis
from priora.baselines.catalogue import CLASSIFIERS
from priora.runtime.compiling import compile_exclusively
from priora.study import load_study
from priora.tables import read_table
from priora_trainer.experiment import Experiment
from priora_trainer.learning import learn_structure


def warm() -> None:
    """A default study's kernels. The baselines' go first, as inference compiles the engine's."""
    compile_exclusively(_warm_baselines)
    compile_exclusively(diagnosis.warm)
    compile_exclusively(_warm_network)


def warm_everything() -> None:
    warm()
    baselines = [name for name, classifier in CLASSIFIERS.items() if not classifier.package]
    wrappers = [{"method": "wrapper", "classifier": name} for name in ("knn", "naive_bayes")]
    studies: tuple[dict[str, Any], ...] = (
        {"baselines": baselines},
        {"baselines": ["knn"], "selection": [{"method": "cfs"}, *wrappers]},
        *({"baselines": [], "network": {"structure": name}} for name in ("tan", "search")),
    )
    for settings in studies:
        experiment = _experiment(settings)
        experiment.conclude({step: experiment.run(step) for step in experiment.steps})
    learn_structure(pd.DataFrame(np.arange(900).reshape(-1, 3) % 61).astype(str))  # many states


def _warm_baselines() -> None:
    _experiment({"baselines": ["random_forest"]}).run("random_forest.fold-1")


def _warm_network() -> None:
    _experiment({"baselines": []}).run("network.final")


def _experiment(settings: dict[str, Any]) -> Experiment:
    levels = np.random.default_rng(0).normal(size=40)
    signs = ("abc"[n % 3] * bool(n) for n in range(len(levels)))
    rows = (
        f"{x:.2f},{x**3:.2f},{s},{'ny'[int(x > 0)]}" for x, s in zip(levels, signs, strict=True)
    )
    table = read_table(io.BytesIO("\n".join(["level,cube,sign,ill", *rows]).encode()), "warm.csv")
    study = {"model": "warm", "target": "ill", "validation": {"folds": 2}, **settings}
    return Experiment(table, load_study(study))


if __name__ == "__main__":
    warm_everything()

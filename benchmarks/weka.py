"""Debian's WEKA as a peer, given exactly the rows and columns that Priora is given."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from priora.codebook import Category
from priora.numerics.arrays import Floats
from priora_trainer.cohort import Cohort

JAR = Path("/usr/share/java/weka.jar")
INSTALLED = JAR.exists() and shutil.which("javac") is not None
NAMES = {
    "j48": "weka.classifiers.trees.J48",
    "kstar": "weka.classifiers.lazy.KStar",
    "knn": "weka.classifiers.lazy.IBk",
}


def classify(name: str, train: Cohort, test: Cohort, budget: float = 0) -> tuple[float, Floats]:
    """The CPU seconds to fit and predict, and the test rows' probabilities."""
    return _run(["classify", str(budget), "train", NAMES[name], "test"], train=train, test=test)


def seconds_per_subset(name: str, cohort: Cohort, *options: str, budget: float = 0) -> float:
    """The CPU seconds of a best-first wrapper, over the subsets that it tried."""
    seconds, tried = _run(["wrap", str(budget), "train", NAMES[name], *options], train=cohort)
    return seconds / float(tried.item())


def _run(arguments: list[str], **cohorts: Cohort) -> tuple[float, Floats]:
    with TemporaryDirectory() as folder:
        for name, cohort in cohorts.items():
            Path(folder, name).write_text(_arff(cohort))
        command = ["java", "-cp", f"{JAR}:{_compiled().name}", "Weka", *arguments]
        seconds, result = json.loads(subprocess.check_output(command, cwd=folder))
    return seconds, np.array(result)


@cache
def _compiled() -> TemporaryDirectory[str]:
    folder: TemporaryDirectory[str] = TemporaryDirectory()
    source = Path(__file__).with_name("Weka.java")
    subprocess.run(["javac", "-cp", JAR, "-d", folder.name, source], check=True)
    return folder


def _arff(cohort: Cohort) -> str:
    lines = ["@relation cohort"]
    for column, variable in enumerate((*cohort.codebook.findings, cohort.codebook.target)):
        states = ",".join(map(str, range(len(variable.states))))
        kind = f"{{{states}}}" if isinstance(variable, Category) else "numeric"
        lines.append(f"@attribute a{column} {kind}")
    rows = np.column_stack([cohort.values, cohort.labels]).tolist()
    cells = (",".join(f"{value:.17g}" for value in row).replace("nan", "?") for row in rows)
    return "\n".join([*lines, "@data", *cells])

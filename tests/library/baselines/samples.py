"""Small tables, and a way to see what serving imports."""

import json
import subprocess
import sys

import numpy as np

# Quinlan's golf table: outlook (sunny, overcast, rain), temperature, humidity, windy, play.
GOLF = np.array(
    [
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2],
        [75, 80, 85, 72, 69, 72, 83, 64, 81, 71, 65, 75, 68, 70],
        [70, 90, 85, 95, 70, 90, 78, 65, 75, 80, 70, 80, 80, 96],
        [1, 1, 0, 0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 0],
    ],
    dtype=float,
).T
PLAY = np.array([1, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 1, 1, 1])


_SERVE = """
import json, sys, pathlib, numpy
from priora.baselines import Baseline
values = numpy.array(json.load(sys.stdin))
for file in sys.argv[1:]:
    assert Baseline.from_bytes(pathlib.Path(file).read_bytes()).probabilities(values).all()
print(*sys.modules)
"""


def blobs(classes, rows=150, seed=0):
    labels = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(labels, size=(4, rows)).T, labels


def modules_after_serving(files, values):
    """What a fresh process has imported once it has answered with each stored baseline."""
    assert files
    command = [sys.executable, "-c", _SERVE, *files]
    return set(
        subprocess.check_output(command, input=json.dumps(values.tolist()), text=True).split()
    )

"""Release 0.1.0's default model, from this repository's history, in a process of its own.

Run as a script, it is that process: it fits and predicts on request.
"""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "e5459dc"


@contextmanager
def released() -> Iterator:
    """Gives a function that fits a cohort, and returns a function from values to probabilities."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", COMMIT, "shared", "services"]
    ours, theirs = Pipe()
    with TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
            archive.extractall(folder, filter="data")
        path = {"PYTHONPATH": f"{folder}/shared:{folder}/services/trainer"}
        script = [sys.executable, "-P", __file__, str(theirs.fileno())]
        with subprocess.Popen(script, env=os.environ | path, pass_fds=[theirs.fileno()]), ours:
            theirs.close()

            def fit(cohort):
                ours.send((variables(cohort.codebook), cohort.values, cohort.labels, cohort.groups))
                return lambda values: ours.send(values) or ours.recv()

            yield fit
            ours.send(None)


def variables(codebook) -> list[tuple]:
    """The target and the findings, in terms that both releases share."""
    every = codebook.target, *codebook.findings
    return [(v.name, v.states, v.ordered) if hasattr(v, "ordered") else (v.name,) for v in every]


def serve(connection: Connection) -> None:
    from priora_trainer.default_model import fit_default_model

    from priora.codebook import Category, Codebook, Measurement
    from priora.study.network import NetworkPlan
    from priora_trainer.cohort import Cohort

    while (request := connection.recv()) is not None:
        if isinstance(request, tuple):
            target, *findings = (
                Category(name, rest[0], ordered=rest[1]) if rest else Measurement(name)
                for name, *rest in request[0]
            )
            cohort = Cohort(Codebook(target, tuple(findings)), *request[1:])
            model = fit_default_model(cohort, NetworkPlan(), 0)
        else:
            connection.send(model.probabilities(model.codebook.encode(request)))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))

"""Made-up tables for the tests of studies, read as an uploaded file is."""

import io

import numpy as np
import pandas as pd

from priora.study import load_study
from priora.tables import read_table


def patients(rows=200, seed=0):
    """One row each. `marker` has an AUC of 0.86 in the population, and `fever` helps a little."""
    random = np.random.default_rng(seed)
    ill = random.random(rows) < 0.4
    return pd.DataFrame(
        {
            "marker": (random.normal(size=rows) + 1.5 * ill).round(3),
            "fever": np.where(random.random(rows) < 0.3 + 0.3 * ill, "yes", "no"),
            "age": random.normal(55, 12, rows).round().astype(int),
            "diagnosis": np.where(ill, "ill", "well"),
        }
    )


def visits(people=60, each=3, findings=6, seed=0):
    """Each person's rows are alike, and nothing predicts the diagnosis. Also each row's person."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    values = random.normal(size=(people, findings))[person]
    values += 0.25 * random.normal(size=values.shape)
    table = pd.DataFrame(values.round(3)).add_prefix("x")
    ill = random.permutation(people)[person] % 2 == 1
    return table.assign(diagnosis=np.where(ill, "ill", "well")), person


def uploaded(table):
    return read_table(io.BytesIO(table.to_csv(index=False).encode()), "table.csv")


def read(path):
    with path.open("rb") as file:
        return read_table(file, path.name)


def study(**keys):
    return load_study({"model": "test", "target": "diagnosis", "baselines": [], **keys})

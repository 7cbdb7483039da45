"""Baselines that release 0.1.0 stored with skops give the answers that they gave then.

`skops_baselines/` has what the stored homes lack: several classes, an absent class, boosters,
principal components and degenerate fits. Release 0.1.0 wrote the files and `answers.json`.
"""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from priora.baselines import CLASSIFIERS, Baseline
from tests.library.baselines.samples import modules_after_serving

FOLDER = Path(__file__).with_name("skops_baselines")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
VALUES = np.array(ANSWERS["values"], dtype=float)


def package_of(name):
    return CLASSIFIERS[name.partition("-")[0]].package


@pytest.mark.parametrize("name", ANSWERS["baselines"])
def test_it_answers_as_it_did_and_can_be_stored_again(name):
    if package_of(name) and not find_spec(package_of(name)):
        pytest.skip(f"{package_of(name)} comes with the `boosters` extra")
    then = ANSWERS["baselines"][name]

    opened = Baseline.from_bytes((FOLDER / f"{name}.skops").read_bytes())

    for baseline in (opened, Baseline.from_bytes(opened.to_bytes())):
        np.testing.assert_allclose(baseline.probabilities(VALUES), then["probabilities"], rtol=1e-9)
        assert baseline.findings == tuple(then["findings"])
        assert baseline.parameters == then["parameters"]


def test_serving_them_imports_neither_scikit_learn_nor_skops():
    files = [file for file in FOLDER.glob("*.skops") if not package_of(file.stem)]

    assert not {"sklearn", "skops"} & modules_after_serving(files, VALUES)

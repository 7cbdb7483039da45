import io
import json
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest

from priora.baselines import Baseline
from priora.baselines.encoding import NativeEncoding
from priora.baselines.predictors import ClassPrior
from priora.errors import Damaged

PRIOR = ClassPrior(np.array([0.25, 0.75]))
STORED = Baseline(
    "j48", NativeEncoding(np.arange(1), (0,)), PRIOR, np.array([1, 3]), ("x",)
).to_bytes()


def zipped(name, document):
    with ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr(name, json.dumps(document))
    return data.getvalue()


def skops_object(module, name):
    node = {"__loader__": "ObjectNode", "__module__": module, "__class__": name}
    return zipped("schema.json", node | {"content": {"content": {}}})


def test_a_stored_baseline_is_json_with_kinds_and_npy_arrays():
    file = ZipFile(io.BytesIO(STORED))

    assert json.loads(file.read("baseline.json")) == {
        "kind": "baseline",
        "classifier": "j48",
        "encoding": {
            "kind": "native_encoding",
            "sources": {"kind": "array", "file": "0.npy"},
            "states": [0],
            "indicators": [],
        },
        "predictor": {"kind": "class_prior", "shares": {"kind": "array", "file": "1.npy"}},
        "class_rows": {"kind": "array", "file": "2.npy"},
        "findings": ["x"],
        "calibration": None,
        "parameters": {},
        "note": None,
    }
    assert np.load(file.open("1.npy")).tolist() == [0.25, 0.75]


DAMAGED = {
    "empty": b"",
    "truncated": STORED[:-30],
    "another zip file": zipped("other.json", {}),
    "something else": zipped("baseline.json", [1, 2]),
    "missing fields": zipped("baseline.json", {"kind": "baseline", "classifier": "j48"}),
    "a missing array": zipped("baseline.json", {"kind": "array", "file": "0.npy"}),
    "an unknown kind": zipped(
        "baseline.json", {"kind": "baseline", "classifier": "j48", "predictor": {"kind": "other"}}
    ),
    "an unknown class in skops": skops_object("fractions", "Fraction"),
    "something else in skops": zipped("schema.json", {"__loader__": "ListNode", "content": []}),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_what_is_not_a_whole_baseline_is_refused(fault):
    with pytest.raises(Damaged, match="Train it again"):
        Baseline.from_bytes(DAMAGED[fault])


def test_the_package_and_a_study_import_no_heavy_library():
    code = "import sys, priora.baselines, priora.study; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "skops", "numba", "pandas"} & set(loaded)

"""Each run is a new process, so it has only numba's cache on disk to go by."""

import os
import subprocess
import sys

import pytest

RATES = """
BASE = 2
"""
DOSES = """
from priora.numerics.kernels import kernel
from ward.rates import BASE

RATE = BASE + 1

@kernel
def dose(weight):
    return RATE * weight
"""
TOTALS = """
{imports}
from priora.numerics.kernels import kernel
from ward.labels import Weight, label

def describe(weight):
    return label(total(weight))

@kernel
def total(weight: Weight):
    return _twice(weight)

@kernel
def _twice(weight):
    return 2 * {dose}(weight)
"""
LABELS = """
Weight = int
label = str
"""
ASK = """
from ward.totals import total
print(total(10), "loaded" if total.stats.cache_hits else "compiled")
"""


def write_package(folder, imports="from ward.doses import dose", dose="dose"):
    (folder / "ward").mkdir()
    totals = TOTALS.format(imports=imports, dose=dose)
    files = {"__init__": "", "rates": RATES, "doses": DOSES, "totals": totals, "labels": LABELS}
    for name, text in files.items():
        (folder / f"ward/{name}.py").write_text(text)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def run(folder, program=ASK):
    """Python's own cache is off, since it misses an edit of the same size within a second."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", program]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


@pytest.mark.parametrize(
    ("imports", "dose"),
    [
        ("from ward.doses import dose as one", "one"),
        ("from . import doses", "doses.dose"),
        ("import ward.doses", "ward.doses.dose"),
    ],
)
def test_editing_a_kernel_recompiles_its_caller_in_another_file(tmp_path, imports, dose):
    write_package(tmp_path, imports, dose)
    assert run(tmp_path) == "60 compiled"
    edit(tmp_path / "ward/doses.py", "RATE * weight", "RATE + weight")
    assert run(tmp_path) == "26 compiled"


def test_editing_a_constant_recompiles_the_kernels_that_it_reaches(tmp_path):
    write_package(tmp_path)
    assert run(tmp_path) == "60 compiled"
    edit(tmp_path / "ward/rates.py", "2", "4")
    assert run(tmp_path) == "100 compiled"


def test_editing_a_file_that_a_kernel_does_not_reach_keeps_its_cache(tmp_path):
    write_package(tmp_path)
    assert run(tmp_path) == "60 compiled"
    edit(tmp_path / "ward/labels.py", "str", "repr")
    assert run(tmp_path) == "60 loaded"


def test_options_hold_for_one_kernel_and_not_for_those_it_calls(tmp_path):
    (tmp_path / "sums.py").write_text("""
from priora.numerics.kernels import kernel

@kernel
def strict(small, large):
    return (small + large) - large

@kernel(fastmath=True)
def both(small, large, other):
    return (small + large) - large, strict(small, other)
""")
    assert run(tmp_path, "import sums; print(*sums.both(1.0, 1e100, 1e100))") == "1.0 0.0"

import re
import subprocess
import sys
from itertools import combinations

import numpy as np
import pyagrum
import pytest
from defusedxml.ElementTree import fromstring
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy import readwrite
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from priora import InvalidInput, Network
from priora.formats import FORMATS, dumps, from_pgmpy, load, loads, save, to_pgmpy
from tests.library.serialization.samples import FEVER, assert_same


def random_network(states):
    """Each variable has the next two as parents, so children are listed before their parents."""
    names, random = list(states), np.random.default_rng(0)
    parents = {name: names[index + 1 : index + 3] for index, name in enumerate(names)}
    tables = {
        name: random.dirichlet([0.3] * len(states[name]), [len(states[p]) for p in parents[name]])
        for name in names
    }
    return Network(states, parents, tables)


AWKWARD = random_network(
    {
        "âge": ["<36", "36 to <52", ">=67"],
        "TBG measured": ["1", "0.5", "-1", "1e5"],
        "TBG_measured": ['say "a"', "a, b", "it's", "back\\"],
        "table": ["default", "é", "e", "日本"],
        "a|b (c); // 5% & <d>": ["A+", "A-", " padded ", "two\nlines"],
    }
)


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_and_every_digit_survive_a_round_trip(format, tmp_path):
    path = tmp_path / f"network{FORMATS[format].suffixes[0]}"
    save(AWKWARD, path)
    assert_same(load(path), AWKWARD, tolerance=0)


NAMES = st.text(max_size=6) | st.text("aA_2 :%-", max_size=4)
STATES = st.lists(NAMES, min_size=1, max_size=4, unique=True)


@settings(max_examples=40)
@given(st.dictionaries(NAMES, STATES, min_size=1, max_size=4))
def test_any_names_survive_a_round_trip(states):
    network = random_network(states)
    for format in FORMATS:
        assert_same(loads(dumps(network, format), format), network, tolerance=0)


# pyAgrum reads and writes the rows of XDSL tables in another order than GeNIe.
PYAGRUM_FORMATS = ["bif", "xmlbif", "net"]


@pytest.mark.parametrize("format", PYAGRUM_FORMATS)
def test_pyagrum_gives_the_same_posteriors_from_what_we_write(format, tmp_path):
    path = tmp_path / f"network{FORMATS[format].suffixes[0]}"
    save(AWKWARD, path)
    theirs = pyagrum.loadBN(str(path))
    names = list(AWKWARD.states)
    inference = pyagrum.LazyPropagation(theirs)
    inference.setEvidence({0: 2})
    for node, name in enumerate(names[1:], start=1):
        ours = list(AWKWARD.posterior(name, {"âge": ">=67"}).values())
        assert inference.posterior(node).tolist() == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize(
    ("format", "reader"),
    [
        ("bif", readwrite.BIFReader),
        ("xmlbif", readwrite.XMLBIFReader),
        ("xdsl", readwrite.XDSLReader),
    ],
)
def test_pgmpy_reads_the_same_tables_from_what_we_write(format, reader):
    theirs = from_pgmpy(reader(string=dumps(AWKWARD, format).decode()).get_model())
    tables = list(theirs.tables.values())[:: -1 if format == "xdsl" else 1]
    for table, ours in zip(tables, AWKWARD.tables.values(), strict=True):
        np.testing.assert_allclose(table, ours, atol=1e-15)


@pytest.mark.parametrize("format", PYAGRUM_FORMATS)
def test_we_read_what_pyagrum_writes(format, tmp_path):
    path = tmp_path / f"network{FORMATS[format].suffixes[0]}"
    save(FEVER, tmp_path / "ours.bif")
    pyagrum.saveBN(pyagrum.loadBN(str(tmp_path / "ours.bif")), str(path))
    evidence = {"fever": "high", "age": "adult"}
    assert load(path).posterior("flu", evidence)["yes"] == pytest.approx(0.08 / 0.098, abs=1e-6)


def test_xdsl_from_pyagrum_is_refused_where_its_row_order_matters(tmp_path):
    path = tmp_path / "network.xdsl"
    pyagrum.saveBN(pyagrum.fastBN("flu->fever"), str(path))
    assert load(path).arcs == [("flu", "fever")]
    pyagrum.saveBN(pyagrum.fastBN("flu->fever<-age"), str(path))
    with pytest.raises(InvalidInput, match="'fever': pyAgrum wrote this file"):
        load(path)


def test_xdsl_has_genies_identifiers_with_parents_first_and_above():
    root = fromstring(dumps(random_network({**AWKWARD.states, "_": ["a", "b"]}), "xdsl"))
    for element in (*root.iter("cpt"), *root.iter("state")):
        assert re.fullmatch("[A-Za-z][A-Za-z0-9_]*", element.get("id"))
    tops = {node.get("id"): int(node.findtext("position").split()[1]) for node in root.iter("node")}
    seen = set()
    for node in root.iter("cpt"):
        for parent in node.findtext("parents", "").split():
            assert parent in seen
            assert tops[parent] < tops[node.get("id")]
        seen.add(node.get("id"))


def test_the_many_findings_of_one_disease_wrap_without_overlapping():
    findings = [f"f{number}" for number in range(40)]
    network = Network(
        {name: ["a", "b"] for name in ("disease", *findings)},
        {name: ["disease"] for name in findings},
        {"disease": [1, 0]} | dict.fromkeys(findings, np.eye(2)),
    )
    root = fromstring(dumps(network, "xdsl"))
    boxes = [list(map(int, position.text.split())) for position in root.iter("position")]
    assert 0 <= np.min(boxes) < np.max(boxes) < 1600
    for a, b in combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_states_reordered_or_renamed_in_another_program_keep_their_meaning():
    text = dumps(AWKWARD, "xdsl").decode()
    edits = {'"lt_36"': '"ge_67"', '"ge_67"': '"lt_36"', '"x36_to_lt_52"': '"middle"'}
    text = re.sub("|".join(edits), lambda found: edits[found[0]], text)
    assert loads(text.encode(), "xdsl").states["âge"] == (">=67", "middle", "<36")


def test_a_pgmpy_model_answers_alike_and_converts_back():
    model = to_pgmpy(FEVER)
    answer = VariableElimination(model).query(["flu"], {"fever": "high", "age": "adult"})
    assert answer.get_value(flu="yes") == pytest.approx(0.08 / 0.098)
    assert_same(from_pgmpy(to_pgmpy(AWKWARD)), AWKWARD)


def test_numbers_in_a_pgmpy_model_become_names():
    model = DiscreteBayesianNetwork()
    model.add_node(7)
    model.add_cpds(TabularCPD(7, 3, [[0.333], [0.333], [0.333]]))
    assert from_pgmpy(model).posterior("7") == pytest.approx(dict.fromkeys("012", 1 / 3))


def test_a_pgmpy_model_without_tables_is_refused():
    with pytest.raises(InvalidInput, match="incomplete"):
        from_pgmpy(DiscreteBayesianNetwork([("a", "b")]))


def test_reading_files_imports_neither_pgmpy_nor_pandas():
    check = "import sys, priora.formats; assert not {'pgmpy', 'pandas'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_parsers_import_no_inference_code():
    check = "import sys, priora.serialization; assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0

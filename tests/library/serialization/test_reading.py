import numpy as np
import pytest
from pgmpy.readwrite import BIFReader

from priora.formats import FORMATS, format_of, from_pgmpy, load, loads
from tests.library.serialization.samples import BIF, FEVER, SAMPLES, assert_same, edited

HEAD = BIF.partition("probability ( fever")[0]
SIZES = {
    "alarm.bif": (37, 46),
    "alarm.bifxml": (37, 46),
    "alarm.net": (37, 46),
    "andes.bif": (223, 338),
    "asia.bif": (8, 8),
    "asia_diagnosis.xdsl": (8, 8),
    "cancer_noisy_max.xdsl": (5, 4),
    "chest_clinic.net": (8, 8),
    "child.bif": (20, 25),
    "dog_problem.xml": (5, 4),
    "hepar2.bif": (70, 123),
    "insurance.bif": (27, 52),
    "pathfinder.bif": (109, 195),
    "win95pts.bif": (76, 112),
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_alike_with_comments_a_bom_and_any_line_ending(format, encoding, newline):
    assert_same(loads(SAMPLES[format].replace("\n", newline).encode(encoding), format), FEVER)


def test_a_whole_bif_table_runs_with_the_child_slowest():
    table = 'probability ("fever" "flu" "age") { table .9 .8 .6 .05 .02 0  .1 .2 .4 .95 .98 1; }'
    assert_same(loads((HEAD + table).encode(), "bif"), FEVER)


def test_a_default_row_fills_only_the_rows_not_given():
    table = "probability (fever | flu, age) { (no, young) 1, 0; default .3 .7; (yes, old) 0 1; }"
    high = loads((HEAD + table).encode(), "bif").tables["fever"][..., 0]
    assert high.tolist() == [[0.3, 0.3, 0], [1, 0.3, 0.3]]


def test_bare_bif_names_may_hold_spaces_and_signs():
    text = """
    variable TBG measured { type discrete [ 2 ] { <36, 36 to <52 }; }
    variable é { type discrete [ 2 ] { "a, b" Asy/Patch }; }
    probability ( TBG measured ) { table 0.5, 0.5; }
    probability ( é | TBG measured ) { (36 to <52) 0, 1; (<36) 1, 0; }
    """
    network = loads(text.encode(), "bif")
    assert network.states == {"TBG measured": ("<36", "36 to <52"), "é": ("a, b", "Asy/Patch")}
    assert network.tables["é"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = interval; state_values = (0 18 65 120);", ("0 - 18", "18 - 65", "65 - 120")),
        ("subtype = number; state_values = (1 2 3);", ("1", "2", "3")),
    ],
)
def test_unlabelled_hugin_states_are_named_by_their_values(attributes, states):
    data = edited("net", '("young" "adult" "old");', f'("" "" ""); {attributes}')
    assert loads(data, "net").states["age"] == states


def test_xml_is_read_in_the_encoding_that_it_declares():
    text = SAMPLES["xdsl"].replace("UTF-8", "ISO-8859-1").replace("old", "âgé")
    assert loads(text.encode("latin-1"), "xdsl").states["age"][2] == "âgé"


def test_a_description_in_another_encoding_does_no_harm():
    assert_same(loads(SAMPLES["net"].replace('"Age"', '"Âge"').encode("latin-1"), "net"), FEVER)


@pytest.mark.parametrize(
    "row",
    ["0.33 0.33 0.33", "0.3333 0.3333 0.3333", "0.988 0.0123 0", "0.0313 0.4688 0.5", ".1 .2 .7"],
)
def test_a_row_that_misses_one_by_rounding_is_renormalised(row):
    numbers = np.array(row.split(), float)
    network = loads(edited("net", "0.2 0.5 0.3", row), "net")
    assert network.tables["age"] == pytest.approx(numbers / numbers.sum(), abs=1e-15)


def test_a_suffix_gives_the_format_in_any_case():
    names = ["a.b.BIF", "a.xml", "a.bifxml", "a.xmlbif", "a.net", "a.xdsl"]
    assert list(map(format_of, names)) == ["bif", "xmlbif", "xmlbif", "xmlbif", "net", "xdsl"]


@pytest.mark.parametrize("name", SIZES)
def test_published_files_open_with_all_their_nodes_and_arcs(reference_data, name):
    network = load(reference_data / "networks" / name)
    assert (len(network.states), len(network.arcs)) == SIZES[name]


def test_a_published_bif_reads_as_in_pgmpy(reference_data):
    path = reference_data / "networks" / "child.bif"
    assert_same(load(path), from_pgmpy(BIFReader(path).get_model()))


@pytest.mark.parametrize(
    ("name", "dyspnoea", "state"),
    [
        ("asia.bif", "dysp", "yes"),
        ("chest_clinic.net", "D", "yes"),
        ("asia_diagnosis.xdsl", "Dyspnea", "Present"),
    ],
)
def test_three_programs_files_of_asia_give_its_known_answer(reference_data, name, dyspnoea, state):
    network = load(reference_data / "networks" / name)
    assert network.posterior(dyspnoea)[state] == pytest.approx(0.4359706)

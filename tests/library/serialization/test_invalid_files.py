import contextlib
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priora import InvalidInput, PrioraError, TooLarge
from priora.formats import FORMATS, format_of, loads
from priora.serialization import files, grammar
from tests.library.serialization.samples import FEVER, SAMPLES, assert_same, edited

FAULTS = [
    ("bif", "0.8, 0.2", "0.8, 0.3", 11, "fever", "(yes, adult) sums to 1.1"),
    ("net", "0.8 0.2", "0.8 0.3", 9, "fever", "flu=yes, age=adult sums to 1.1"),
    ("xmlbif", "0.8 0.2", "0.8 0.3", 13, "fever", "flu=yes, age=adult sums to 1.1"),
    ("xdsl", "0.8 0.2", "0.8 0.3", 8, "fever", "flu=yes, age=adult sums to 1.1"),
    ("bif", "0.8, 0.2", "1.2, -0.2", 11, "fever", "holds '1.2'"),
    ("net", "0.8 0.2", "nan 0.2", 9, "fever", "holds 'nan'"),
    ("net", "0.8 0.2", "true false", 9, "fever", "holds 'true'"),
    ("xdsl", "0.8 0.2", "0,8 0,2", 8, "fever", "holds '0,8'"),
    ("xdsl", "0.1 0.9", "0,1 0,0", 3, "flu", "holds '0,1'"),
    ("bif", "0.8, 0.2", "0.8, 0.1, 0.1", 11, "fever", "3 probabilities for 2 states"),
    ("net", "(0.8 0.2)", "", 8, "fever", "12 probabilities, but there are 10"),
    ("xmlbif", "0.1 0.9", "0.1 0.9 0", 8, "flu", "2 probabilities, but there are more"),
    ("xdsl", "0.2 0.5 0.3", "", 5, "age", "3 probabilities, but there are 0"),
    ("bif", "(yes, old) 0.6, 0.4;", "", 8, "fever", "flu=yes, age=old is missing"),
    ("bif", "(yes, old)", "(yes, young)", 13, "fever", "repeats line 9"),
    ("bif", "(yes, old)", "(yes, olde)", 13, "fever", "Did you mean 'old'"),
    ("bif", "(yes, old)", "(yes)", 13, "fever", "each of 2 parents"),
    ("bif", "0.1, 0.9;", "0.1, 0.9; table 0.5, 0.5;", 6, "flu", "one 'table'"),
    ("bif", "[ 3 ]", "[ 4 ]", 3, "age", "declares 4 states but lists 3"),
    ("bif", "flu, age", "flu, aeg", 8, "fever", "'aeg', which the file does not declare"),
    ("net", "flu age)", "flu sex)", 7, "fever", "'sex', which the file does not declare"),
    ("xmlbif", "<GIVEN>age", "<GIVEN>sex", 10, "fever", "'sex', which"),
    ("xdsl", "flu age", "flu flu", 6, "fever", "its parent twice"),
    ("xdsl", 'id="age"', 'id="flu"', 4, "flu", "line 3 declares it too"),
    ("xdsl", 'id="old"', 'id="young"', 4, "age", "two states are called 'young'"),
    ("xdsl", "</parents>", "</parents><parents/>", 6, "fever", "<parents> twice"),
    ("net", "potential (age |)", "potential (flu)", 6, "flu", "has a table on line 5"),
    ("net", "potential (flu) { data = (0.1 0.9); }", "", 2, "flu", "no table"),
    ("net", "data = (0.1 0.9)", "model_data = (Binomial (1, 0.1))", 5, "flu", "no 'data'"),
    ("net", "(0.1 0.9)", "((0.1 0.9)", 5, "flu", "brackets must pair up"),
    ("bif", "discrete [ 2 ] { yes, no }", "continuous", 2, "flu", "continuous nodes"),
    ("net", "node flu", "decision flu", 2, "flu", "decision nodes"),
    ("net", "node flu", "utility flu", 2, "flu", "utility nodes"),
    ("net", "node flu", "continuous node flu", 2, "flu", "continuous nodes"),
    ("net", "node flu", "discrete function flu", 2, "flu", "function nodes"),
    ("net", "net {", "class clinic {", 1, "clinic", "classes"),
    ("xmlbif", '"nature"', '"decision"', 4, "flu", "decision nodes"),
    ("xdsl", 'id="flu"', 'id="flu" dynamic="plate"', 3, "flu", "temporal nodes"),
    ("xdsl", "</nodes>", '</nodes><dynamic><cpt id="flu"/></dynamic>', 10, "flu", "temporal"),
    *(
        ("xdsl", "</nodes>", f'<{kind} id="x"/></nodes>', 10, "x", f"{kind} nodes")
        for kind in ("decision", "utility", "mau", "equation", "noisyadder")
    ),
]


@pytest.mark.parametrize(("format", "old", "new", "line", "name", "message"), FAULTS)
def test_a_fault_is_refused_by_name_and_line(format, old, new, line, name, message):
    with pytest.raises(InvalidInput, match=f"^Line {line}, '{name}': .*{re.escape(message)}") as e:
        loads(edited(format, old, new), format)
    assert e.value.fields == (name,)


@pytest.mark.parametrize(
    "row",
    [
        "0.3 0.3 0.3",
        "0 0 0",
        "1 1 0",
        "0.330 0.330 0.330",
        "0.2 0.5 0.295",
        "0.9 0.09 0",
        ".5 .49 0",
    ],
)
def test_a_sum_that_rounding_cannot_explain_is_refused(row):
    with pytest.raises(InvalidInput, match="sums to"):
        loads(edited("net", "0.2 0.5 0.3", row), "net")


def test_a_cycle_is_refused_with_its_members_and_a_line():
    data = edited("net", "(flu) { data = (0.1 0.9)", "(flu | fever) { data = (1 0 0 1)")
    with pytest.raises(InvalidInput, match=r"^Line [57].*cycle") as refused:
        loads(data, "net")
    assert set(refused.value.fields) == {"flu", "fever"}


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_empty_or_foreign_file_is_refused(format):
    others = [text for other, text in SAMPLES.items() if other != format]
    for text in [SAMPLES[format][:-20], "", *others]:
        with pytest.raises(InvalidInput):
            loads(text.encode(), format)


def test_an_unfinished_comment_cannot_swallow_variables():
    with pytest.raises(InvalidInput, match="Line 16"):
        loads((SAMPLES["bif"] + "/* variable cough {").encode(), "bif")


def test_a_name_in_another_encoding_is_refused():
    with pytest.raises(InvalidInput, match=r"Line 3.*UTF-8"):
        loads(SAMPLES["net"].replace("old", "âgé").encode("latin-1"), "net")


def test_an_unknown_suffix_or_format_is_refused_with_the_known_ones():
    with pytest.raises(InvalidInput, match=r"\.xdsl"):
        format_of("cohort.csv")
    with pytest.raises(InvalidInput, match="Did you mean 'xmlbif'"):
        loads(b"", "xmlbf")


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "state").write_text("yes")
    (tmp_path / "bif.dtd").write_text('<!ENTITY state "yes">')
    external = f'SYSTEM "{(tmp_path / "bif.dtd").as_uri()}"'
    inline = "[<!ELEMENT BIF (NETWORK)*>]"
    assert_same(loads(edited("xmlbif", inline, external), "xmlbif"), FEVER)
    from_file = f'[<!ENTITY state SYSTEM "{(tmp_path / "state").as_uri()}">]'
    for doctype in ('[<!ENTITY state "yes">]', from_file, external):
        with pytest.raises(InvalidInput, match="entit"):
            loads(edited("xmlbif", inline, doctype).replace(b"yes<", b"&state;<"), "xmlbif")


def with_many_parents(format, count):
    parents = [f"p{number}" for number in range(count)]
    if format == "bif":
        roots = (
            f"variable {name} {{ type discrete[2] {{a, b}}; }}"
            f"probability ({name}{' | ' + ', '.join(parents) if name == 'x' else ''})"
            "{ default 0.5, 0.5; }"
            for name in (*parents, "x")
        )
        return "".join(roots)
    states = '<state id="a"/><state id="b"/>'
    roots = (f'<cpt id="{p}">{states}<probabilities>1 0</probabilities></cpt>' for p in parents)
    return (
        f'<smile><nodes>{"".join(roots)}<noisymax id="x">{states}'
        f"<parents>{' '.join(parents)}</parents><parameters>{'.5 .5 0 1 ' * count}0 1</parameters>"
        "</noisymax></nodes></smile>"
    )


@pytest.mark.parametrize("format", ["bif", "xdsl"])
@pytest.mark.parametrize("count", [25, 40])
def test_a_table_past_the_memory_budget_is_refused_before_it_is_expanded(format, count):
    assert loads(with_many_parents(format, 3).encode(), format).tables["x"].shape == (2, 2, 2, 2)
    tracemalloc.start()
    with pytest.raises(TooLarge, match="'x'"):
        loads(with_many_parents(format, count).encode(), format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


def test_a_file_of_too_many_parts_is_refused():
    with pytest.raises(TooLarge, match="200,000"):
        loads(b"net{}" * grammar.MAX_TOKENS, "net")


def test_a_property_without_its_semicolon_cannot_swallow_a_row():
    with pytest.raises(InvalidInput, match="Line 14"):
        loads(edited("bif", "(no, old)", "default 1, 0; property note\n(no, old)"), "bif")


def test_a_file_past_the_size_limit_is_refused():
    with pytest.raises(TooLarge, match="128 MB"):
        loads(bytes(files.MAX_FILE_BYTES + 1), "bif")


@pytest.mark.parametrize(
    ("format", "old", "opening", "closing"),
    [
        ("net", "0.1 0.9", "(", ")"),
        ("bif", "table 0.1, 0.9;", "{", "}"),
        ("xdsl", "0.1 0.9", "<a>", "</a>"),
        ("xmlbif", "0.1 0.9", "<a>", "</a>"),
    ],
)
def test_absurd_nesting_is_refused(format, old, opening, closing):
    with pytest.raises(InvalidInput):
        loads(edited(format, old, opening * 100_000 + old + closing * 100_000), format)


PIECES = re.compile(rb"[\w.]+|\s+|.")
ODDITIES = [b"", b"1e999", b"0e-99999999999999999999", b"-1", b"\xff", b"\0", b"default", b"/*"]


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=200)
@given(data=st.data())
def test_a_mangled_file_is_read_or_refused_but_never_crashes(format, data):
    pieces = PIECES.findall(SAMPLES[format].encode())
    spare = st.sampled_from(pieces) | st.sampled_from(ODDITIES) | st.binary(max_size=4)
    edits = st.tuples(st.integers(0, len(pieces) - 1), st.sampled_from([0, 1, 1, 2, 9]), spare)
    mangled = list(pieces)
    for start, length, piece in data.draw(st.lists(edits, min_size=1, max_size=3)):
        mangled[start : start + length] = [piece]
    with contextlib.suppress(PrioraError):
        for table in loads(b"".join(mangled), format).tables.values():
            assert table.sum(axis=-1) == pytest.approx(1)

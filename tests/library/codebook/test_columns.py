import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priora.codebook import Category, Measurement
from priora.codebook.columns import (
    infer_and_read,
    infer_codebook,
    infer_variable,
    read_column,
    read_findings,
)
from priora.codebook.declarations import Declaration
from priora.codebook.fhir_source import FhirSource
from priora.codebook.type_inference import UnusableColumn
from priora.errors import InvalidInput

NUMBERS = [str(number + 0.5) for number in range(30)]


def column(cells, name="x", dtype=None):
    return pd.Series(cells, name=name, dtype=dtype, index=range(2, len(cells) + 2))


def infer(cells, name="x", **declared):
    return infer_variable(column(cells, name), Declaration(**declared))


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        (["Male", "male", "MALE ", "Male", "Female"], ("Female", "Male")),
        ([1, 1.0, "1", "1.0", 10, 2] * 2, ("1", "2", "10")),
        ([3.0, 6.0, np.nan] * 3, ("3", "6")),
        (["01", "1", "2"] * 3, ("01", "1", "2")),
        (["01", *map(str, range(12))] * 3, ("0", "01", *map(str, range(1, 12)))),
        (["None", "Mild", "NA", "?", "", "N/A", "nan", None], ("Mild", "None")),
        ([True, False, True], ("False", "True")),
        (["1", "2", "3", "x", "x"] * 4, ("1", "2", "3", "x")),
        ([">=7.5", "<7.5"] * 2, ("<7.5", ">=7.5")),
        (["1:40", "1:80", "1:20"] * 2, ("1:20", "1:40", "1:80")),
        (["10-19", "20-29"] * 2, ("10-19", "20-29")),
        (["common"] * 50 + ["rare"], ("common", "rare")),
        (["a", "b", ".", "<NA>", "#NULL!", "\\N", "n.a."], ("a", "b")),
        ([0, 1, 2] * 15 + [3, 4], ("0", "1", "2", "3", "4")),
        ([1, 2, 3, 88, 99] * 4 + [4], ("1", "2", "3", "4", "88", "99")),
    ],
)
def test_a_category_has_one_state_for_each_value(cells, states):
    assert infer(cells).states == states


@pytest.mark.parametrize(
    "cells",
    [
        NUMBERS,
        [*NUMBERS, "<0.5", "?", "NaN"],
        [*NUMBERS, ".", "#NULL!"],
        [0] * 50 + [35, 270, 319, 557],
        [0, 1, 2] * 15 + [4, 7],
        [60, 70, 80, 90, 100] * 9,
        ["0.5", "1.5"] * 9,
        list(range(9)) * 9,
        [50, 41, 63],
        ["<0.5"] * 20 + ["1"],
        list(range(10_000, 24_000, 37)),
        [count * 10**8 for count in range(10, 22)],
    ],
)
def test_quantities_are_measurements(cells):
    assert infer(cells) == Measurement("x")


@pytest.mark.parametrize(
    "cells",
    [
        ["5.5", "high", *NUMBERS],
        ["1", "high", *["0", "1", "2"] * 4],
        ["5.5", "(4.9)", "6.1", "7.2", "(3.9)"],
        ["5.5", *["high"] * 90, *NUMBERS],
        [5.5, np.inf, *map(float, NUMBERS)],
    ],
)
def test_a_stray_word_among_numbers_is_refused_with_its_row(cells):
    with pytest.raises(InvalidInput, match=r"Row 3: 'x' takes a finite number.*`missing`") as error:
        infer(cells)
    assert not isinstance(error.value, UnusableColumn)
    assert infer(cells, missing=(str(cells[1]), "(3.9)")).name == "x"


@pytest.mark.parametrize(
    "spelling",
    [
        *["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%y", "%d%b%Y"],
        *["%B %d, %Y", "%a, %d %b %Y", "%Y-%m", "%b %Y", "%Y-%m-%dT%H:%M:%SZ", "%H:%M", "%I:%M %p"],
        *["%Y%m%d", "%d%m%Y", "%Y%m%d%H%M%S"],
    ],
)
@pytest.mark.parametrize("distinct", [3, 700])
def test_dates_and_times_are_not_findings(spelling, distinct):
    moments = pd.date_range("2021-01-05 09:30", periods=distinct, freq="103min").repeat(3)
    with pytest.raises(UnusableColumn, match="dates or times"):
        infer(moments.strftime(spelling).tolist())


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", pd.date_range("2024-01-01", periods=3).repeat(5).tolist()),
        ("x", [20240131, 20240201, 20231225] * 5),
        ("x", list(range(1_700_000_001, 1_700_900_000, 9001))),
        ("x", list(range(45_300, 45_400))),
        ("BirthDate", list(range(12_000, 30_000, 501))),
    ],
)
def test_dates_kept_as_numbers_are_findings_only_if_declared(name, cells):
    with pytest.raises(UnusableColumn, match="dates or times"):
        infer(cells, name)
    assert isinstance(infer(cells, name, kind="category"), Category)


@pytest.mark.parametrize("count", [6, 40, 3000])
def test_free_text_is_a_finding_only_if_declared(count):
    notes = [f"felt dizzy on day {day}" for day in range(count)] + [""] * 100
    with pytest.raises(UnusableColumn, match="free text"):
        infer(notes)
    assert len(infer(notes, kind="category").states) == count


def test_declarations_override_what_is_inferred():
    assert infer(["NA", "x", "?"], states=("x", "NA")).read("NA") == 1
    assert infer([1, 2, 3] * 3, missing=("3",)).states == ("1", "2")
    assert infer(["01", "02", "09"] * 3, missing=("9",)).states == ("01", "02")
    assert infer([1, 2] * 3, cuts=(1.5,)).states == ("<1.5", ">=1.5")
    with pytest.raises(UnusableColumn, match="no values"):
        infer(["?", "0"], kind="measurement", missing=("0",))
    with pytest.raises(InvalidInput, match="Row 4: 'c' is not a state"):
        infer(["a", "b", "c"], states=("a", "b"))


@pytest.mark.parametrize("dtype", ["str", float, object, "Float64"])
def test_missing_codes_and_implausible_values_become_unknown(dtype):
    cells = column([0, 2000.5, -7, None, *range(20, 50)], dtype=object).astype(dtype)
    values, invalid = read_column(cells, Measurement("x", limits=(10, 2000), missing=("0",)))
    np.testing.assert_array_equal(values, [np.nan] * 4 + list(range(20, 50)))
    assert (invalid.cells, invalid.row) == (2, 3)


def test_a_codebook_says_why_columns_go_unused_and_reads_by_name():
    frame = pd.DataFrame({"id": [1, 2], 7: ["b", "a"], "empty": ["", "?"], "y": ["sick", None]})
    codebook = infer_codebook(frame, "y", unused={"id": "It is the id."})
    assert codebook.unused == {"id": "It is the id.", "empty": "It has no values."}
    assert codebook.target.states == ("sick",)
    assert read_findings(frame.iloc[:, ::-1], codebook)[0].tolist() == [[1], [0]]
    assert np.isnan(read_findings(frame[["y"]], codebook)[0]).all()
    with pytest.raises(InvalidInput, match=r"no column 'Empty'. Did you mean 'empty'"):
        infer_codebook(frame, "Empty")


def test_columns_parsed_together_keep_their_own_numbers_and_invalid_cells():
    frame = pd.DataFrame(
        {"a": NUMBERS, "y": ["p", "q"] * 15, "b": ["?", *NUMBERS[:0:-1]]}, index=range(2, 32)
    )
    _, values, [invalid] = infer_and_read(frame, "y", {"b": Declaration(range=(0, 28))})
    np.testing.assert_array_equal(values[:, 0], np.arange(30) + 0.5)
    np.testing.assert_array_equal(values[:, 1], [np.nan] * 3 + [*np.arange(27.5, 1, -1)])
    assert (invalid.column, invalid.cells, invalid.row) == ("b", 2, 3)


def test_doubles_without_ties_keep_their_gaps_and_their_invalid_cells():
    numbers = np.arange(1000) + 0.5
    numbers[[0, 7, 500]] = np.nan
    values, invalid = read_column(column(numbers), Measurement("x", limits=(0, 998)))
    np.testing.assert_array_equal(values, [*numbers[:998], np.nan, np.nan])
    assert (invalid.cells, invalid.row) == (2, 1000)


def test_long_states_that_differ_only_in_the_middle_stay_apart():
    states = ("left upper lobe of lung", "left lower lobe of lung", "left_upper lobe of lung")
    values, _ = read_column(column([*states, states[0]]), Category("x", states))
    assert values.tolist() == [0, 1, 2, 0]


def test_a_column_is_read_afresh_after_an_edit():
    cells = column(NUMBERS)
    read_column(cells, Measurement("x"))[0][:] = -1
    assert read_column(cells, Measurement("x"))[0][0] == 0.5
    cells.iloc[0] = "7"
    assert read_column(cells, Measurement("x"))[0][0] == 7


def test_a_fhir_source_that_does_not_fit_the_states_is_refused_before_training():
    gender = FhirSource(patient="gender")
    frame = pd.DataFrame({"sex": [1, 2] * 3, "y": ["a", "b"] * 3})
    with pytest.raises(InvalidInput, match="which value of 'sex' is male"):
        infer_codebook(frame, "y", {"sex": Declaration(fhir=gender)})
    with pytest.raises(InvalidInput, match="is male"):
        Declaration(states=("1", "2"), fhir=gender)
    named = Declaration(states=("male", "female"), codes={"1": "male", "2": "female"}, fhir=gender)
    assert infer_codebook(frame, "y", {"sex": named}).findings[0].states == named.states


CELLS = st.one_of(
    st.text("0123456789.-+eE< ?x", max_size=9),
    st.floats().map(repr),
    st.decimals(-1000, 1000, places=13).map(str),
    st.integers().map(str),
)


@given(st.lists(CELLS, min_size=1, max_size=60), st.integers(0, 30), st.booleans())
def test_a_column_reads_as_its_cells_do_one_by_one(cells, cut, varied):
    cells = cells + NUMBERS * varied
    whole = column(["unread", *cells], dtype="str")
    chunked = pd.concat([whole.iloc[1 : cut + 1], whole.iloc[cut + 1 :]])
    for variable in (Measurement("x", missing=("1.5",)), Category("x", ("0", "01", "2.5"))):
        expected, refused = np.full(len(cells), np.nan), []
        for position, cell in enumerate(cells):
            try:
                expected[position] = variable.read(cell)
            except InvalidInput:
                refused += [position + 3] * (cell != "nan")
        values, invalid = read_column(chunked, variable)
        np.testing.assert_array_equal(values, expected)
        assert ((invalid.cells, [invalid.row]) if invalid else (0, [])) == (
            len(refused),
            refused[:1],
        )


@pytest.mark.parametrize(
    "declared",
    [
        {"states": ("a",), "cuts": (1.0,)},
        {"cuts": (2.0, 1.0)},
        {"states": ("1", "1.0")},
        {"states": ("a", "")},
        {"states": ("a", "b"), "missing": ("A",)},
        {"states": ("1", "2"), "codes": {"2": "1", "3": "2"}},
    ],
)
def test_a_declaration_that_contradicts_itself_is_refused(declared):
    with pytest.raises(InvalidInput):
        Declaration(**declared)

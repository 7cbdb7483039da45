import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priora.codebook import Category, Codebook, Measurement
from priora.errors import InvalidInput

SEX = Category("sex", ("Female", "Male"))
GRADE = Category("grade", ("1", "2", "3"))
AGE = Measurement("age", cuts=(36, 52.5), limits=(0, 120), missing=("999", "refused"), unit="a")


@pytest.mark.parametrize("raw", ["Male", "male.", " MALE\t", "Male\u00a0", "\uff2dale", "Male\0"])
def test_a_state_is_found_however_it_is_typed(raw):
    assert SEX.read(raw) == 1


@pytest.mark.parametrize("raw", [1, 1.0, "1", "1.0", " 1 ", "01", "+1", "1e0", np.int64(1)])
def test_a_code_is_found_as_any_kind_of_number(raw):
    assert GRADE.read(raw) == 0


@pytest.mark.parametrize(("variable", "raw"), [(GRADE, 0), (GRADE, 1.5), (SEX, 0), (SEX, 1)])
def test_a_code_is_never_an_index(variable, raw):
    with pytest.raises(InvalidInput, match="is not a state"):
        variable.read(raw)


def test_a_wrong_state_is_answered_with_the_allowed_ones():
    with pytest.raises(InvalidInput, match=r"Did you mean 'Male'\? Allowed: 'Female', 'Male'") as e:
        SEX.read("Mael")
    assert e.value.fields == ("sex",)


def test_states_that_differ_only_in_padding_or_case_stay_apart():
    assert [Category("c", ("01", "1")).read(raw) for raw in ("01", "1", 1, "1.0")] == [0, 1, 1, 1]
    genotype = Category("genotype", ("AA", "Aa", "aa"))
    assert genotype.read(" Aa") == 1
    with pytest.raises(InvalidInput):
        genotype.read("aA")


def test_long_codes_that_differ_in_their_last_digit_stay_apart():
    with pytest.raises(InvalidInput):
        Category("c", ("1" * 40,)).read("1" * 39 + "2")


@pytest.mark.parametrize("raw", [None, "", " ", "?", "NA", "n/a"])
@pytest.mark.parametrize("variable", [SEX, AGE])
def test_blanks_are_unknown(variable, raw):
    assert math.isnan(variable.read(raw))
    assert variable.allowed(raw) == range(len(variable.states))


def test_none_and_na_can_be_states():
    variable = Category("rash", ("None", "NA"))
    assert [variable.read(raw) for raw in ("None", "none", "NA", "na")] == [0, 0, 1, 1]
    assert math.isnan(variable.read(None))


def test_declared_codes_name_states_or_mean_unknown():
    codes = {"1": "positive", "2": "negative"}
    variable = Category("varicella", ("positive", "negative"), codes, missing=("3",))
    np.testing.assert_array_equal([variable.read(r) for r in (2, "Positive", 3.0)], [1, 0, np.nan])


def test_a_boolean_names_only_a_state_called_true_or_false():
    assert Category("smoker", ("FALSE", "TRUE")).read(True) == 1
    for variable in (Category("c", ("0", "1")), AGE):
        with pytest.raises(InvalidInput):
            variable.read(True)


@pytest.mark.parametrize(
    "raw", [[1], [], {"a": 1}, 10**5000, math.nan, math.inf, "NaN", "1e999", "1,234"], ids=type
)
@pytest.mark.parametrize("variable", [Category("c", ("1", "[1]", "inf")), Measurement("m")])
def test_what_is_no_value_is_refused_briefly(variable, raw):
    with pytest.raises(InvalidInput) as refusal:
        variable.read(raw)
    assert len(str(refusal.value)) < 200


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=3,
    )
)
def test_any_json_value_is_read_or_refused(raw):
    for variable in (GRADE, AGE):
        try:
            value = variable.read(raw)
        except InvalidInput:
            continue
        assert math.isnan(value) or 0 <= value <= 120


def test_a_value_on_a_cut_is_in_the_bin_above():
    assert AGE.states == ("<36", "36 to <52.5", ">=52.5")
    assert AGE.encode(np.array([-1e9, 35.9, 36, 52.5, np.nan])).tolist() == [0, 0, 1, 2, -1]


@pytest.mark.parametrize(
    ("raw", "bins"),
    [
        ("<36", [0]),
        ("<=36", [0, 1]),
        ("> 40", [1, 2]),
        ("≥52.5", [2]),
        ("36 to <52.5", [1]),
        (40, [1]),
    ],
)
def test_a_bound_allows_the_bins_that_it_reaches(raw, bins):
    assert list(AGE.allowed(raw)) == bins
    assert AGE.encode(np.array([AGE.read(raw)]))[0] in bins


@pytest.mark.parametrize("raw", [999, 999.0, "999.0", "0999", "Refused"])
def test_a_missing_code_is_unknown_even_outside_the_range(raw):
    assert math.isnan(AGE.read(raw))


@pytest.mark.parametrize("raw", [455, "-1", ">120"])
def test_an_implausible_value_is_refused_with_the_range(raw):
    with pytest.raises(InvalidInput, match="range of 'age', 0 to 120 in a"):
        AGE.read(raw)


def test_a_codebook_survives_json():
    coded, smooth = Category("c", ("a",), {"1": "a"}, ("9",)), Measurement("m").with_knots([1, 2.5])
    codebook = Codebook(SEX, (AGE, coded, smooth), {"id": "Why."})
    assert Codebook.from_json(json.loads(json.dumps(codebook.to_json()))) == codebook


def test_a_wrong_number_is_not_offered_the_code_that_it_looks_like():
    with pytest.raises(InvalidInput, match="Allowed") as refusal:
        Category("lesions", ("0", "1", "2")).read(12)
    assert "Did you mean" not in str(refusal.value)

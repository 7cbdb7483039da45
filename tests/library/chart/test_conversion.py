import pytest

from priora.chart.entries import Code, CodedValue, Quantity, Range
from priora.errors import InvalidInput
from tests.library.chart.charts import mapping_for, observation, observed, person, read, reasons

AGE = {"fhir": {"patient": "age"}}
SEROLOGY = {
    "states": {1: "positive", 2: "negative"},
    "missing": [3, "equivocal"],
    "fhir": observed(values={"urn:lab|R": 1, "Reactive": "positive", "urn:lab|X": None}),
}


def coded(code, display=None, **more):
    return CodedValue([Code("urn:lab", code, display)], **more)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Quantity(5, "mmol/L"), 90.078),
        (Quantity(1.1, "g/L"), 110),
        (Quantity(1.1, "g/L", ">"), ">110"),
        (Range(high=Quantity(99, "mg/dL")), "<=99"),
        (Range(Quantity(90, "mg/dL"), Quantity(100, "mg/dL")), "90 to <100.00000000000001"),
    ],
)
def test_a_quantity_is_read_in_the_cohorts_unit_and_a_bound_stays_a_bound(value, expected):
    assert read(observation(value)).record == {"glucose": expected}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Quantity(5, "mm[Hg]"), "something else"),
        (5.5, "plausible range"),
        (Quantity(90), "no unit"),
        ("90", "no unit"),
        ("haemolysed", "no value that the model knows"),
        (Range(Quantity(2, "g/L"), Quantity(1, "g/L")), "above its `high`"),
    ],
)
def test_a_value_that_cannot_be_converted_is_refused(value, message):
    with pytest.raises(InvalidInput, match=message):
        read(observation(value))


def test_moles_need_a_molar_mass_and_any_unit_needs_the_cohorts():
    with pytest.raises(InvalidInput, match="molar_mass"):
        read(observation(Quantity(5, "mmol/L")), x={"unit": "mg/dL", "fhir": observed()})
    with pytest.raises(InvalidInput, match="Give the variable its `unit`"):
        read(observation(90), x={"fhir": observed()})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (coded("R"), "positive"),
        (coded("260385009", "Negative"), "negative"),
        ("Reactive", "positive"),
        (False, "negative"),
        (coded("X"), None),
        (coded("error", is_null=True), None),
        ("Equivocal", None),
    ],
)
def test_a_coded_value_is_the_state_that_the_study_maps_it_to_or_that_it_names(value, expected):
    extraction = read(observation(value), x=SEROLOGY)

    assert extraction.record.get("x") == expected
    assert bool(extraction.warnings) == (expected is None)


@pytest.mark.parametrize("value", [Quantity(1), coded("1")])
def test_a_senders_number_is_not_taken_for_the_cohorts_code(value):
    with pytest.raises(InvalidInput, match="no value that the model knows"):
        read(observation(value), x=SEROLOGY)


def test_a_count_is_read_as_the_state_of_that_number():
    grade = {"states": [0, 1, 2], "fhir": observed()}

    assert read(observation(Quantity(2.0, "{score}")), x=grade).record == {"x": "2"}


def test_the_cohorts_number_for_missing_is_unknown():
    extraction = read(observation(0), x={"unit": "mg/dL", "missing": [0], "fhir": observed()})

    assert (extraction.record, reasons(extraction)) == ({}, ["its value means unknown"])


@pytest.mark.parametrize(
    ("born", "unit", "expected"),
    [
        ("1962-06-01", "a", 62),
        ("1962-06-02", None, 61),
        ("1962", "a", "61 to <63"),
        ("1962-05", "a", 62),
        ("2024", "a", 0),
        ("2023-06-02", "mo", 11),
        ("2024-05-01", "d", 31),
        ("2024-05-01", "wk", 4),
        ("2024-04", "d", "32 to <62"),
    ],
)
def test_age_is_in_completed_units_and_a_partial_birth_date_gives_a_range(born, unit, expected):
    age = AGE | ({"unit": unit} if unit else {})

    assert read(of=person(born), age=age).record == {"age": expected}


def test_a_year_of_birth_allows_only_the_bins_of_its_two_ages():
    age = AGE | {"cuts": [61.5, 62.5]}

    value = read(of=person("1962"), age=age).record["age"]

    assert mapping_for(age=age).findings["age"].finding.allowed(value) == range(2)


def test_a_patient_who_was_not_yet_born_is_refused():
    with pytest.raises(InvalidInput, match="born after"):
        read(of=person("2025-01-01"), age=AGE)


@pytest.mark.parametrize(
    ("states", "values", "expected"),
    [
        (["Male", "Female"], {}, "Female"),
        (["M", "F"], {}, "F"),
        ({1: "woman", 2: "man"}, {}, "woman"),
        ([1, 2], {"male": 1, "female": 2}, "2"),
    ],
)
def test_sex_is_the_state_that_names_it_or_that_the_study_maps_it_to(states, values, expected):
    sex = {"states": states, "fhir": {"patient": "gender", "values": values}}

    assert read(of=person(sex="female"), sex=sex).record == {"sex": expected}


@pytest.mark.parametrize("sex", ["other", "unknown"])
def test_a_sex_that_the_cohort_lacks_is_unknown_with_a_warning(sex):
    extraction = read(of=person(sex=sex), x={"states": ["F", "M"], "fhir": {"patient": "gender"}})

    assert extraction.record == {}
    assert f"no state for '{sex}'" in extraction.warnings[0]["message"]

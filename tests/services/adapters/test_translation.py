import json

import pytest

from priora.errors import InvalidInput
from tests.library.chart.charts import reasons
from tests.services.adapters.charts import (
    GLUCOSE,
    SMOKING,
    SNOMED,
    SYSTOLIC,
    concept,
    condition,
    observation,
    observed,
    patient,
    quantity,
)
from tests.services.adapters.reader import read, read_bundle

ABSENT = concept("error", "http://terminology.hl7.org/CodeSystem/data-absent-reason")


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"status": "entered-in-error"}, "entered-in-error"),
        ({"status": "cancelled"}, "cancelled"),
        ({"status": "registered"}, "registered"),
        ({"dataAbsentReason": ABSENT}, "dataAbsentReason"),
        ({"valueQuantity": None}, "no value"),
        ({"modifierExtension": [{"url": "urn:x:negated"}]}, "modifierExtension"),
        ({"focus": [{"display": "the fetus"}]}, "focus"),
        ({"subject": {"reference": "Device/meter"}}, "not a patient"),
    ],
)
def test_an_observation_that_is_no_result_gives_way_to_an_older_one(flaw, reason):
    extraction = read(observation(90, "2024-01-01"), observation(300, id="flawed", **flaw))

    assert extraction.record == {"glucose": 90}
    assert [origin.reference for origin in extraction.origins] == ["Observation/o1"]
    assert reason in reasons(extraction)[0]


def test_a_subject_that_a_later_entry_shows_to_be_no_patient_is_passed_over():
    device = {"fullUrl": "urn:uuid:9", "resource": {"resourceType": "Device"}}

    extraction = read(patient(), observation(90, subject={"reference": "urn:uuid:9"}), device)

    assert (extraction.record, reasons(extraction)) == ({}, ["its subject is not a patient"])


@pytest.mark.parametrize(
    "time",
    [
        {"issued": "2024-05-02T08:00:00.0Z"},
        {"effectiveInstant": "2024-05-02T23:59:60Z"},
        {"effectivePeriod": {"start": "2024-04-01", "end": "2024-05-02"}},
    ],
)
def test_other_times_stand_in_for_the_effective_date(time):
    assert read(observation(90), observation(120, None, **time)).record == {"glucose": 120}


@pytest.mark.parametrize("doubt", [{"status": "preliminary"}, {"when": None}])
def test_a_preliminary_or_undated_value_is_used_with_a_warning(doubt):
    extraction = read(observation(150, code=SYSTOLIC, unit="mm[Hg]", **doubt))

    assert extraction.record == {"systolic": 150}
    assert [warning["code"] for warning in extraction.warnings] == ["doubtful_value"]


@pytest.mark.parametrize("status", ["amended", "corrected"])
def test_a_correction_wins_over_a_result_of_the_same_time(status):
    assert read(observation(90), observation(190, status=status)).record == {"glucose": 190}


@pytest.mark.parametrize("panel", ["85354-9", "55284-4"])
def test_a_component_is_found_by_its_own_code(panel):
    parts = [
        {"code": concept("8462-4"), "valueQuantity": quantity(85, "mm[Hg]")},
        {"code": concept(SYSTOLIC), "valueQuantity": quantity(150, "mm[Hg]")},
    ]

    assert read(observation(code=panel, component=parts)).record == {"systolic": 150}


def test_a_code_of_another_system_is_not_the_code():
    assert read(observation(90) | {"code": concept(GLUCOSE, "urn:local")}).record == {}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"valueQuantity": quantity(5, "mmol/L")}, 90.078),
        ({"valueQuantity": {"value": 1.1, "unit": "g/L"}}, 110),
        ({"valueQuantity": quantity(1.1, "g/L", comparator=">")}, ">110"),
        ({"valueRange": {"high": quantity(99)}}, "<=99"),
        ({"valueRange": {"low": quantity(90), "high": quantity(100)}}, "90 to <100.00000000000001"),
    ],
)
def test_a_quantity_or_a_range_keeps_its_unit_and_its_comparator(value, expected):
    assert read(observation(**value)).record == {"glucose": expected}


@pytest.mark.parametrize(
    ("unreadable", "message"),
    [
        (observation(valueQuantity={"value": 90}), "no unit"),
        (observation(valueQuantity=quantity(90, system="urn:local")), "no unit"),
        (observation(valueInteger=90), "no unit"),
        (observation(valueString="90"), "no unit"),
        (observation(valueRatio={"numerator": {"value": 1}}), "needs one value"),
        (observation(90, valueString="high"), "needs one value"),
        (observation(code=SMOKING, valueCodeableConcept=concept("8517006", SNOMED)), "fhir.values"),
    ],
)
def test_an_unreadable_value_is_refused_and_no_older_one_is_used(unreadable, message):
    with pytest.raises(InvalidInput, match=message) as refusal:
        read(observation(90, "2024-01-01"), unreadable)

    assert refusal.value.fields == ("Bundle.entry[1].resource",)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"valueCodeableConcept": concept("R", "urn:lab")}, "positive"),
        ({"valueCodeableConcept": concept("260385009", SNOMED, display="Negative")}, "negative"),
        ({"valueCodeableConcept": {"text": "Negative"}}, "negative"),
        ({"valueCodeableConcept": ABSENT}, None),
        ({"valueString": "Positive"}, "positive"),
        ({"valueBoolean": False}, "negative"),
    ],
)
def test_a_concept_a_string_or_a_boolean_gives_a_state(value, expected):
    fhir = observed(GLUCOSE, values={"urn:lab|R": "positive"})

    extraction = read(observation(**value), x={"states": ["positive", "negative"], "fhir": fhir})

    assert extraction.record.get("x") == expected


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (condition(), "yes"),
        (condition(None), "yes"),
        (condition("refuted"), "no"),
        (condition("refuted", recordedDate="2024-07-01"), None),
        (condition("entered-in-error"), None),
        (condition("provisional"), None),
        (condition(onsetDateTime="2024-07-01"), None),
        (condition(onsetPeriod={"start": "2024-07-01"}), None),
        (condition(clinicalStatus=concept("resolved")), None),
        (condition(abatementString="in childhood"), None),
        (condition(abatementDateTime="2024-01-01"), None),
        (condition(abatementPeriod={"start": "2024-01-01", "end": "2024-07-01"}), "yes"),
    ],
)
def test_a_conditions_statuses_and_dates_are_read(resource, expected):
    extraction = read(resource)

    assert extraction.record.get("hypertension") == expected
    assert bool(extraction.warnings) == (expected is None)


def test_a_patient_gives_age_and_sex():
    extraction = read(patient(birthDate="1962-06-01", gender="female"))

    assert extraction.record == {"age": 62, "sex": "Female"}


def example(reference_data, pattern):
    return json.loads(next((reference_data / "fhir").glob(pattern)).read_text())


def test_hl7s_blood_pressure_has_a_systolic_and_no_diastolic(reference_data):
    codes = {"high": SYSTOLIC, "low": "8462-4"}
    variables = {name: {"unit": "mm[Hg]", "fhir": observed(code)} for name, code in codes.items()}

    extraction = read(example(reference_data, "*-dar.json"), **variables)

    assert (extraction.record, reasons(extraction)) == (
        {"high": 107},
        ["it has a dataAbsentReason"],
    )


def test_hl7s_filtration_rate_is_a_bound_dated_by_its_issue(reference_data):
    rate = {"unit": "mL/min/{1.73_m2}", "fhir": observed("48643-1", "48642-3")}
    resource = example(reference_data, "*f205.json")

    assert read(resource, as_of="2013-04-04", x=rate).record == {"x": ">60"}
    assert read(resource, as_of="2013-04-03", x=rate).record == {}


def test_a_synthea_patient_is_read_as_they_were_on_each_day(reference_data):
    whole = example(reference_data, "Louis*")

    then, earlier = (read_bundle(whole, as_of=day) for day in ("2021-01-15", "2020-10-08"))

    assert then.subject == "Patient/bae2bf00-eca1-47fb-bb43-272f8de1449c"
    assert then.record["glucose"] == 124.92583832205062
    assert [then.record[name] for name in ("age", "sex", "smoker")] == [44, "Male", "no"]
    assert then.used["systolic"].time.text.startswith("2020-10-09")
    assert earlier.used["systolic"].time.text.startswith("2020-01-31")
    assert "glucose" not in earlier.record

import subprocess
import sys

import pandas as pd
import pytest

from priora.codebook import Measurement
from priora.codebook.columns import infer_codebook
from priora.codebook.units import convert
from priora.errors import InvalidInput
from priora.study import load_study
from priora.study.fhir import FhirSource
from tests.services.fhir.charts import GLUCOSE, observed


def study_of(variable):
    return load_study({"model": "m", "target": "y", "variables": {"x": variable}})


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ({"fhir": {}}, "exactly one"),
        ({"fhir": observed(GLUCOSE, patient="age")}, "exactly one"),
        ({"fhir": {"observation": [GLUCOSE]}}, "a bar and the code"),
        ({"fhir": {"observation": ["loinc|2339-0"]}}, "a bar and the code"),
        ({"fhir": {"condition": ["http://snomed.info/sct|"]}}, "a bar and the code"),
        ({"fhir": {"patient": "age", "max_age_days": 3}}, "no meaning"),
        ({"fhir": {"patient": "gender", "values": {"man": 1}}}, "male, female"),
        ({"fhir": observed(GLUCOSE, molar_mass=0)}, "greater than 0"),
        ({"unit": "mmHg", "fhir": observed(GLUCOSE)}, "not a UCUM unit"),
        ({"unit": "kg", "fhir": {"patient": "age"}}, "cannot be converted"),
        ({"states": [1, 2], "fhir": {"patient": "gender"}}, "which value"),
        ({"states": [1, 2], "fhir": {"condition": ["urn:x|1"]}}, "which value"),
        ({"states": [0, 1, 2], "fhir": {"condition": ["urn:x|1"]}}, "which value"),
        ({"states": ["a", "b"], "fhir": observed(GLUCOSE, values={"x": "c"})}, "not a state"),
    ],
)
def test_a_bad_mapping_is_refused_with_the_study(variable, said):
    with pytest.raises(InvalidInput, match=said) as refusal:
        study_of(variable)

    assert refusal.value.fields[0].startswith("variables.x")


def test_a_cohort_whose_sex_is_coded_1_and_2_is_refused_until_the_study_says_which_is_which():
    cohort = pd.DataFrame({"x": ["1", "2"] * 10, "y": ["a"] * 10 + ["b"] * 10})
    vague, plain = {"patient": "gender"}, {"patient": "gender", "values": {"male": 2, "female": 1}}

    with pytest.raises(InvalidInput, match="is male and which female"):
        infer_codebook(cohort, "y", study_of({"fhir": vague}).variables)
    assert infer_codebook(cohort, "y", study_of({"fhir": plain}).variables).findings


def test_ages_in_the_thousands_are_not_taken_for_years():
    with pytest.raises(InvalidInput, match="cannot be an age in years"):
        FhirSource(patient="age").check(Measurement("age", seen=(10_798, 23_713)))


def test_importing_the_study_does_not_load_the_unit_library():
    check = "import sys, priora.study; sys.exit('pint' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ((1.2, "g/L", "mg/dL"), 120),
        ((98.6, "[degF]", "Cel"), 37),
        ((150, "[lb_av]", "kg"), 68.0388555),
        ((4.5, "10*3/uL", "10*9/L"), 4.5),
        ((2, "m[IU]/L", "u[iU]/mL"), 2),
        ((0.45, "L/L", "%"), 45),
        ((72, "{beats}/min", "/min"), 72),
        ((7.4, "[pH]", "[pH]"), 7.4),
        ((5, "mmol/L", "mg/dL", 180), 90),
        ((90, "mg/dL", "mmol/L", 180), 5),
        ((3, "mg/mmol", "mg/g", 120), 25),
        ((5, "meq/L", "mmol/L", None, 2), 2.5),
        ((5, "meq/L", "mg/dL", 40, 2), 10),
    ],
)
def test_a_conversion_is_exact_enough_to_land_on_a_cut(asked, expected):
    assert convert(*asked) == expected


@pytest.mark.parametrize(
    ("given", "wanted", "said"),
    [
        ("mmol/L", "mg/dL", "molar_mass"),
        ("meq/L", "mmol/L", "valence"),
        ("mmol/mol", "%", "another kind of ratio"),
        ("/[HPF]", "/[LPF]", "something else"),
        ("[IU]/L", "/L", "something else"),
        ("kg", "mg/dL", "something else"),
        ("[pH]", "mol/L", "cannot be converted"),
        ("10*999999999", "1", "not a UCUM unit"),
        ("((10*99)99)99", "1", "not a UCUM unit"),
    ],
)
def test_a_conversion_that_could_be_wrong_is_refused(given, wanted, said):
    with pytest.raises(InvalidInput, match=said):
        convert(1, given, wanted)

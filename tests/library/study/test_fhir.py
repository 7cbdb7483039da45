import subprocess
import sys

import pandas as pd
import pytest

from priora.codebook import Measurement
from priora.codebook.columns import infer_codebook
from priora.codebook.fhir_source import FhirSource
from priora.errors import InvalidInput
from priora.study import load_study

GLUCOSE = "2339-0"


def observed(code, **more):
    return {"observation": [f"http://loinc.org|{code}"], **more}


def study_of(variable):
    return load_study({"model": "m", "target": "y", "variables": {"x": variable}})


@pytest.mark.parametrize(
    ("variable", "message"),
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
def test_a_bad_mapping_is_refused_with_the_study(variable, message):
    with pytest.raises(InvalidInput, match=message) as refusal:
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

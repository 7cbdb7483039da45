"""Small charts of plain values, and a study to read them with."""

from priora.chart import Chart, ChartMapping, ChartTime, read_record
from priora.chart.entries import Condition, Demographics, Observation, Origin, Quantity
from priora.codebook import Category, Codebook, Measurement
from priora.study import load_study

SERUM, FINGERSTICK = "urn:lab|serum", "urn:lab|fingerstick"
ESSENTIAL, SECONDARY = "urn:disease|essential", "urn:disease|secondary"

GLUCOSE = {
    "range": [10, 2000],
    "unit": "mg/dL",
    "fhir": {"observation": [SERUM, FINGERSTICK], "max_age_days": 365, "molar_mass": 180.156},
}


def observed(**more):
    return {"observation": [SERUM], **more}


def _time(text):
    return text and ChartTime(text)


def observation(value, when="2024-05-01", code=SERUM, *, path="row", issued=None, **more):
    """A bare number is in mg/dL."""
    value = Quantity(value, "mg/dL") if type(value) in (int, float) else value
    invalid = more.pop("invalid", None)
    return Observation(Origin(path), invalid, code, value, _time(when), _time(issued), **more)


def condition(code=ESSENTIAL, invalid=None, refuted=False, inactive=False, **times):
    times = {name: ChartTime(text) for name, text in times.items()}
    return Condition(Origin("row"), invalid, code, refuted, inactive=inactive, **times)


def person(born=None, sex=None):
    return Demographics(Origin("header"), None, _time(born), sex)


def mapping_for(**variables):
    study = load_study({"model": "m", "target": "y", "variables": variables})
    findings = (
        Category(name, each.states, each.codes, each.missing, unit=each.unit)
        if each.states
        else Measurement(name, each.cuts, each.range, None, each.missing, each.unit)
        for name, each in study.variables.items()
    )
    return ChartMapping.of(study, Codebook(Category("y", ("ill", "well")), tuple(findings)))


def read(*entries, of=None, as_of="2024-06-01", **variables):
    """`of` is the patient. The variables are glucose alone, unless some are given."""
    mapping = mapping_for(**variables or {"glucose": GLUCOSE})
    return read_record(Chart(entries, of), mapping, ChartTime(as_of))


def reasons(extraction):
    return [each["reason"] for each in extraction.provenance()["passed_over"]]

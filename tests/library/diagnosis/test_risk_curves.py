"""Half of the patients are ill. A positive test has a likelihood ratio of 4, and a rash is seen
only in illness. At its knots, pressure gives risks of 1/2, 1/4, 1/2, 3/4 and 1/2."""

import numpy as np
import pytest

from priora import ImpossibleEvidence, InvalidInput, Network
from priora.codebook import Category, Codebook, Measurement
from priora.diagnosis.risk_curves import risk_curve
from priora.model import Model

TABLES = {
    "pressure": [[0.005, 0.1, 0.49, 0.3, 0.005, 0.1], [0.005, 0.3, 0.49, 0.1, 0.005, 0.1]],
    "test": [[0.2, 0.8], [0.8, 0.2]],
    "rash": [[0.5, 0.5], [1, 0]],
}


@pytest.fixture(scope="module")
def model():
    target = Category("diagnosis", ("ill", "well"))
    pressure = Measurement("pressure", blank="not taken").with_knots([90, 100, 120, 160, 16020])
    findings = pressure, Category("test", ("negative", "positive")), Category("rash", ("no", "yes"))
    states = {variable.name: variable.states for variable in (target, *findings)}
    tables = {name: np.array(rows) for name, rows in (TABLES | {"diagnosis": [0.5, 0.5]}).items()}
    network = Network(states, {name: ["diagnosis"] for name in TABLES}, tables)
    return Model(Codebook(target, findings), network)


def risks(curve, line=0):
    return dict(zip(curve["values"], curve["lines"][line]["probabilities"]["ill"], strict=True))


def test_a_curve_runs_through_the_knots_and_ends_with_the_blank(model):
    curve = risk_curve(model, "pressure", steps=2)

    numbers = {90: 0.5, 95: 0.375, 100: 0.25, 110: 0.375, 120: 0.5, 140: 0.625, 160: 0.75}
    assert risks(curve) == pytest.approx(numbers | {8090: 0.625, 16020: 0.5, "not taken": 0.5})
    assert curve["axis"] == (90, 160)


def test_other_findings_and_the_prevalence_count_but_not_its_own_value(model):
    record = {"pressure": 160, "test": "negative"}

    curve = risk_curve(model, "test", record=record, prevalence={"ill": 0.25})

    assert risks(curve) == pytest.approx({"negative": 0.2, "positive": 0.8})  # from even odds


def test_a_measurement_splits_a_curve_at_low_middle_high_and_blank(model):
    curve = risk_curve(model, "test", by="pressure")

    assert [line["given"] for line in curve["lines"]] == [100, 120, 160, "not taken"]
    assert risks(curve, 2)["positive"] == pytest.approx(12 / 13)


def test_an_impossible_value_has_no_probability():
    network = Network(
        {
            "diagnosis": ("ill", "well"),
            "rash": ("no", "yes"),
            "itch": ("no", "yes"),
            "sign": ("a", "b"),
        },
        {"rash": ["diagnosis"], "itch": ["rash"]},
        {"diagnosis": [0.5, 0.5], "rash": TABLES["rash"], "itch": np.eye(2), "sign": [0.5, 0.5]},
    )
    itchy = Model.of_network(network, "diagnosis")

    assert risks(risk_curve(itchy, "rash", record={"itch": "yes"})) == {"no": None, "yes": 1}
    with pytest.raises(ImpossibleEvidence):
        risk_curve(itchy, "sign", record={"itch": "yes", "rash": "no"})


@pytest.mark.parametrize(
    ("finding", "options", "field"),
    [
        ("diagnosis", {}, "finding"),
        ("test", {"by": "test"}, "by"),
        ("test", {"by": "presure"}, "by"),
        ("test", {"record": {"pressure": "high"}}, "pressure"),
    ],
)
def test_a_refusal_names_the_field(model, finding, options, field):
    with pytest.raises(InvalidInput) as refusal:
        risk_curve(model, finding, **options)
    assert list(refusal.value.fields) == [field]

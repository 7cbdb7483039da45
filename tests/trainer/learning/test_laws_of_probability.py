"""Every kind of model obeys the laws of probability, for any record and any prevalence."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from priora.codebook import Category
from priora.diagnosis import diagnose
from priora.model import load_model, model_files
from priora_inference.questions import probability, query
from priora_trainer.learning import expert_model
from tests.trainer.learning.examples import learn, study_of

BLANKS = {"lactate": {"blank": "not measured"}, "rash": {"blank": "none"}}
ARCS = [["age", "disease"], ["disease", "marker"], ["marker", "lactate"], ["disease", "rash"]]
PLANS = {
    "default": {},
    "interacting": {},
    "naive": {"structure": "naive"},
    "tan": {"structure": "tan"},
    "search": {"structure": "search"},
    "fixed": {"structure": "fixed", "arcs": ARCS},
}


def cohort(rng, classes, interacting):
    """Findings that repeat each other, and perhaps a product and an exclusive-or."""
    rows = 1500 if interacting else 400
    severity, age, dose = rng.normal(size=(3, rows))
    marker, echo, lactate = severity + 0.3 * rng.normal(size=(3, rows))
    left, right = rng.random((2, rows)) < 0.5
    risk = 1.5 * severity + 0.7 * age + interacting * (2 * age * dose + 3 * (left ^ right) - 1.5)
    chances = softmax(np.outer(risk, np.linspace(0, 1, classes)), axis=1)
    labels = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return pd.DataFrame(
        {"age": age, "dose": dose, "marker": marker, "echo": echo}
        | {"lactate": np.where(rng.random(rows) < 0.2 + 0.2 * labels, np.nan, lactate)}
        | {"left": np.where(left, "yes", "no"), "right": np.where(right, "yes", "no")}
        | {"rash": np.choose(np.digitize(severity + rng.normal(size=rows), [0, 1]), RASHES)}
        | {"disease": np.array(list("abc"))[labels]}
    ).round(3)


RASHES = np.array([None, "mild", "severe"], object)


def elicited(rng, classes):
    states = {
        "age": ["<-1", "-1 to <0.5", ">=0.5"],
        "disease": list("abc"[:classes]),
        "marker": ["<0", "0 to <1", ">=1"],
        "lactate": ["<0", ">=0", "not measured"],
        "rash": ["none", "mild", "severe"],
    }
    variables = {"age": {"cuts": [-1, 0.5]}, "marker": {"cuts": [0, 1]}}
    variables |= {name: {"states": states[name]} for name in ("disease", "rash")}
    variables["lactate"] = {"cuts": [0], "blank": "not measured"}

    def row(name):
        return dict(zip(states[name], rng.dirichlet([1] * len(states[name])), strict=True))

    tables = {"age": row("age")} | {
        child: [{"when": {parent: state}, "then": row(child)} for state in states[parent]]
        for parent, child in ARCS
    }
    return expert_model(study_of(variables=variables, arcs=ARCS, probabilities=tables))


@cache
def model_of(kind, seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 2
    if kind == "expert":
        model = elicited(rng, classes)
    else:
        model = learn(cohort(rng, classes, kind == "interacting"), variables=BLANKS, **PLANS[kind])
    return load_model(model_files(model).__getitem__)


NUMBERS = st.integers(-400, 400).map(lambda hundredths: hundredths / 100)


def values_of(finding):
    if isinstance(finding, Category):
        return st.sampled_from(finding.states)
    bounds = st.builds("{}{}".format, st.sampled_from(["<", "<=", ">", ">="]), NUMBERS)
    ranges = st.builds(lambda low, width: f"{low} to <{low + width}", NUMBERS, st.floats(0.01, 3))
    return NUMBERS | bounds | ranges | st.sampled_from(finding.states)


@st.composite
def cases(draw, kind):
    """A model, a record, and the keyword of a prevalence."""
    model = model_of(kind, draw(st.integers(0, 2)))
    fields = {finding.name: values_of(finding) for finding in model.codebook.findings}
    shares = st.dictionaries(st.sampled_from("ab"), st.floats(1e-5, 0.45), min_size=1, max_size=1)
    return model, draw(st.fixed_dictionaries({}, optional=fields)), draw(st.none() | shares)


def law(test):
    checked = settings(max_examples=30)(given(data=st.data())(test))
    return pytest.mark.parametrize("kind", [*PLANS, "expert"])(checked)


def numbers(by_class):
    return np.array(list(by_class.values()))


def answers(model, records, prevalence):
    replies = diagnose(model, records, prevalence=prevalence)
    return np.array([numbers(reply["probabilities"]) for reply in replies])


def extra(name, model, record, prevalence):
    return diagnose(model, [record], include=[name], prevalence=prevalence)[0][name]


@pytest.mark.parametrize("seed", range(3))
def test_the_models_have_what_the_laws_are_to_be_tried_on(seed):
    assert model_of("default", seed).subtype
    assert model_of("default", seed).codebook.findings[0].knots
    assert not model_of("default", seed).interactions
    assert model_of("interacting", seed).interactions
    assert model_of("naive", seed).power < 1


@law
def test_the_present_answer_is_the_mean_of_any_tests_results_by_their_chances(kind, data):
    model, record, prevalence = data.draw(cases(kind))
    [now] = answers(model, [record], prevalence)

    for test in extra("next_test", model, record, prevalence):
        if results := test["results"]:
            chances = np.array([result["chance"] for result in results])
            after = np.array([numbers(result["probabilities"]) for result in results])
            assert chances.sum() == pytest.approx(1, abs=1e-9)
            assert chances @ after == pytest.approx(now, abs=1e-9)


@law
def test_sending_a_listed_result_gives_the_listed_probabilities(kind, data):
    model, record, prevalence = data.draw(cases(kind))

    for test in extra("next_test", model, record, prevalence):
        sent = [record | {test["field"]: result["value"]} for result in test["results"]]
        listed = np.array([numbers(result["probabilities"]) for result in test["results"]])
        assert answers(model, sent, prevalence) == pytest.approx(listed, abs=1e-9)


@law
def test_complementary_bounds_average_to_the_answer_without_them(kind, data):
    """Bins can be divided only at a cut, and knots anywhere between the outer two."""
    model, record, prevalence = data.draw(cases(kind))
    name = data.draw(st.sampled_from(["age", "marker", "lactate"]))
    finding = model.codebook.findings[model.codebook.position[name]]
    if knots := finding.knots:
        limit = data.draw(st.floats(knots[0], knots[-1], exclude_min=True))
    else:
        limit = data.draw(st.sampled_from(finding.cuts))
    values = filter(None, [f"<{limit}", f">={limit}", finding.blank])
    records = [record | {name: value} for value in (None, *values)]

    whole, *parts = (
        probability(model, evidence=each, prevalence=prevalence)["probability"] for each in records
    )

    without, *within = answers(model, records, prevalence)
    assert sum(parts) == pytest.approx(whole, rel=1e-9, abs=0)
    assert np.array(parts) / whole @ within == pytest.approx(without, abs=1e-9)


@law
def test_the_order_of_the_findings_does_not_matter(kind, data):
    model, record, prevalence = data.draw(cases(kind))
    shuffled = {name: record[name] for name in data.draw(st.permutations(list(record)))}

    one, other = diagnose(
        model, [record, shuffled], include=["explanation", "next_test"], prevalence=prevalence
    )

    assert one | {"warnings": []} == other | {"warnings": []}
    assert sorted(map(str, one["warnings"])) == sorted(map(str, other["warnings"]))


@law
def test_pushes_are_shapley_values(kind, data):
    model, record, prevalence = data.draw(cases(kind))
    count = len(record)
    subsets = [frozenset(s) for size in range(count + 1) for s in combinations(record, size)]
    served = answers(model, [{name: record[name] for name in s} for s in subsets], prevalence)
    worth = dict(zip(subsets, served, strict=True))

    explained = extra("explanation", model, record, prevalence)["findings"]

    pushes = {finding["field"]: numbers(finding["pushes"]) for finding in explained}
    for name in record:
        expected = sum(
            (worth[others | {name}] - worth[others]) / (count * comb(count - 1, len(others)))
            for others in subsets
            if name not in others
        )
        assert pushes.get(name, 0 * expected) == pytest.approx(expected, abs=1e-9)


@law
def test_a_diagnosis_is_the_networks_own_posterior(kind, data):
    model, record, prevalence = data.draw(cases(kind))

    asked = query(model, ["disease"], evidence=record, prevalence=prevalence)["posteriors"]

    assert answers(model, [record], prevalence)[0] == pytest.approx(numbers(asked["disease"]))


@law
def test_an_interval_holds_its_probability(kind, data):
    model, record, prevalence = data.draw(cases(kind))
    [now] = answers(model, [record], prevalence)

    for served, ends in zip(
        now, extra("interval", model, record, prevalence).values(), strict=True
    ):
        assert 0 <= ends["low"] <= served <= ends["high"] <= 1

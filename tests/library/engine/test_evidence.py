import math

import numpy as np
import pytest

from priora import ImpossibleEvidence, InvalidInput, Network
from tests.library.engine.brute_force import cases, full_joint

CONTRADICTION = {"either": "yes", "lung": "no", "tub": "no"}


def lone(*states):
    return Network({"x": states}, {}, {"x": np.full(len(states), 1 / len(states))})


@pytest.mark.parametrize(
    ("states", "value", "meant"),
    [
        *((("1", "2", "3"), value, "1") for value in (1, 1.0, "1", "1.0", np.int8(1))),
        *((("Female", "Male"), value, "Male") for value in ("male", " Male ")),
        (("TRUE", "FALSE"), False, "FALSE"),
        (("01", "02"), 2, "02"),
        (("a", "A"), "A", "A"),
        (("None", "NA"), "None", "None"),
    ],
)
def test_a_state_is_found_however_it_is_spelt(states, value, meant):
    assert lone(*states).posterior("x", {"x": value})[meant] == 1


@pytest.mark.parametrize("value", [None, math.nan])
def test_none_is_unknown_even_beside_a_state_of_that_name(value):
    assert lone("None", "nan").posterior("x", {"x": value}) == {"None": 0.5, "nan": 0.5}


@pytest.mark.parametrize(
    ("states", "value", "message"),
    [
        (("1", "2", "3"), 0, "Its states are '1', '2', '3'"),
        (("yes", "no"), 1, "Its states are 'yes', 'no'"),
        (("0", "1"), True, "not a state"),
        (("Female", "Male"), "RANDOM", "Its states are 'Female', 'Male'"),
        (("Female", "Male"), "Femal", "Did you mean 'Female'"),
        (("ab", "AB"), "Ab", "could mean 'ab', 'AB'"),
        (("a", "b"), math.inf, "not a state"),
        (("a", "b"), {"a": 1}, "not a state"),
        (("a", "b"), [], "one or more states"),
        (("a", "b"), ["a", None], "one or more states"),
        (("a", "b"), ["a", "c"], "not a state"),
    ],
)
def test_a_value_that_is_no_state_is_refused(states, value, message):
    with pytest.raises(InvalidInput, match=message) as error:
        lone(*states).posterior("x", {"x": value})
    assert error.value.fields == ("x",)


@pytest.mark.parametrize("kind", ["evidence", "likelihoods", "do"])
def test_a_misspelt_variable_does_not_pass_for_a_missing_one(asia, kind):
    with pytest.raises(InvalidInput, match="Did you mean 'smoke'"):
        asia.posterior("lung", **{kind: {"smokee": None}})


@pytest.mark.parametrize(
    "weights",
    [
        {"a": 1},
        {"a": 1, "b": 1, "c": 1},
        {"a": 1, "A": 1},
        {"a": 0, "b": 0},
        *({"a": weight, "b": 1} for weight in (-1, math.nan, math.inf, "1", None)),
        [0.5, 0.5],
    ],
)
def test_a_bad_likelihood_is_refused(weights):
    with pytest.raises(InvalidInput) as error:
        lone("a", "b").posterior("x", likelihoods={"x": weights})
    assert error.value.fields == ("x",)


def test_a_variable_cannot_be_both_observed_and_set(asia):
    with pytest.raises(InvalidInput, match="both observed and set"):
        asia.posterior("lung", {"smoke": "yes"}, do={"smoke": "no"})


@pytest.mark.parametrize(
    "ask",
    [
        lambda net, given: net.posterior("dysp", given),
        lambda net, given: net.posterior("asia", given),
        lambda net, given: net.posterior("either", given),
        lambda net, given: net.marginals(given),
        lambda net, given: net.joint(["asia", "dysp"], given),
        lambda net, given: net.most_probable(given),
        lambda net, given: net.conflict(given),
        lambda net, given: net.value_of_information("dysp", given),
        lambda net, given: net.sensitivity("dysp", "yes", given),
    ],
)
def test_every_query_names_the_findings_that_contradict(asia, ask):
    with pytest.raises(ImpossibleEvidence, match="tub=no, lung=no, either=yes") as error:
        ask(asia, {"smoke": "yes", **CONTRADICTION, "xray": "no"})
    assert set(error.value.fields) == set(CONTRADICTION)


def test_impossible_evidence_is_caught_whatever_is_asked_and_the_named_findings_are_minimal():
    found = list(cases(600, possible=False))
    assert len(found) > 80
    for network, inputs, _ in found:
        for target in network.states:
            with pytest.raises(ImpossibleEvidence) as error:
                network.posterior(target, **inputs)
        culprits = set(error.value.fields)
        for spared in (None, *culprits):
            kept = {
                kind: {name: value for name, value in given.items() if name in culprits - {spared}}
                for kind, given in inputs.items()
            }
            assert full_joint(network, **kept).any() == (spared is not None)


def test_an_intervention_can_be_part_of_a_contradiction(asia):
    with pytest.raises(ImpossibleEvidence, match=r"do\(lung=yes\), either=no"):
        asia.posterior("asia", {"either": "no"}, do={"lung": "yes", "smoke": "no"})


def test_an_intervention_may_set_what_could_not_be_observed(asia):
    found = asia.posterior("xray", {"lung": "no", "tub": "no"}, do={"either": "yes"})
    assert found["yes"] == pytest.approx(0.98)

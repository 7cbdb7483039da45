import json
import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from priora import ImpossibleEvidence, InvalidInput, Network
from priora.diagnosis import EXTRAS, diagnose
from priora.model import Decision, Model, load_model, model_files
from tests.library.diagnosis.clinic import TEST, bayes, clinic, counted, ill, panel

MODEL = clinic()


def ask(record, model=MODEL, **options):
    return diagnose(model, [record], **options)[0]


def codes_of(reply):
    return [warning["code"] for warning in reply["warnings"]]


def test_two_like_tests_multiply_their_likelihood_ratios():
    reply = ask({"first": "pos", "second": "pos"})
    assert ill(reply) == pytest.approx(bayes(0.1, 4.5**2), abs=1e-9)
    assert reply["prediction"] == "ill"
    assert reply["missing"] == ["age", "copy", "ward"]
    assert reply["base_rate"] == pytest.approx({"ill": 0.1, "well": 0.9})


def test_nulls_the_target_and_unused_columns_have_no_effect():
    assert ask({"first": None, "second": "?", "disease": "ill", "id": 7}) == ask({})


@pytest.mark.parametrize("record", [{"first": " POS ", "ward": 1}, {"first": "Pos", "ward": 1.0}])
def test_spellings_of_a_state_get_one_answer(record):
    assert ask(record) == ask({"first": "pos", "ward": "1"})


@pytest.mark.parametrize(
    ("record", "told"),
    [
        ({"agee": 50}, "Did you mean 'age'"),
        ({"first": "RANDOM"}, "'pos', 'neg'"),
        ({"first": ["pos"]}, "not a state"),
        ({"ward": 0}, "not a state"),
        ({"age": math.nan}, "finite"),
        ({"age": math.inf}, "finite"),
    ],
)
def test_a_bad_field_is_named_with_its_remedy(record, told):
    error = ask(record)
    assert isinstance(error, InvalidInput)
    assert told in str(error)
    assert error.fields == tuple(record)


def test_contradictory_findings_are_named():
    error = ask({"first": "pos", "copy": "neg", "age": ">45"}, include=EXTRAS)
    assert isinstance(error, ImpossibleEvidence)
    assert set(error.fields) == {"first", "copy"}


def test_each_row_of_a_batch_is_answered_as_if_alone():
    records = [
        {"age": 500},
        {"x": 1},
        {"age": ">45"},
        {},
        {"first": "pos", "copy": "neg"},
        {"ward": 2},
    ]
    together = diagnose(MODEL, records, include=EXTRAS)
    assert list(map(repr, together)) == [repr(ask(record, include=EXTRAS)) for record in records]


@pytest.mark.parametrize(
    ("age", "ratio"),
    [(60, 6), (59.9, 0.75), (">60", 6), (">45", 0.9 / 0.5), ("39 to <41", 0.4 / 0.9), (">5", 1)],
)
def test_a_value_or_bound_is_evidence_over_the_bins_that_it_allows(age, ratio):
    assert ill(ask({"age": age})) == pytest.approx(bayes(0.1, ratio))


def test_a_bound_on_a_parent_of_other_findings_is_exact():
    network = MODEL.network
    second = [[[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]], [[0.1, 0.9], [0.2, 0.8], [0.6, 0.4]]]
    parents = {**network.parents, "second": ["disease", "age"]}
    model = clinic(network=Network(network.states, parents, {**network.tables, "second": second}))
    reply = ask({"age": ">45", "second": "pos"}, model, include=EXTRAS)
    assert ill(reply) == pytest.approx(
        bayes(0.1, (0.3 * 0.5 + 0.6 * 0.3) / (0.4 * 0.2 + 0.1 * 0.6))
    )
    assert "age" not in reply["missing"]
    assert {finding["value"] for finding in reply["explanation"]["findings"]} == {">45", "pos"}


def test_a_value_beyond_the_training_rows_is_binned_and_warned_of():
    reply = ask({"age": 455})
    assert ill(reply) == ill(ask({"age": 90}))
    assert [(w["code"], w["fields"]) for w in reply["warnings"]] == [
        ("outside_training_range", ["age"])
    ]
    assert not ask({"age": 90})["warnings"]


def test_strong_findings_on_both_sides_are_a_conflict():
    model = panel(2, lambda _: 0.999)
    [conflict] = ask({"t0": "pos", "t1": "neg"}, model)["warnings"]
    assert (conflict["code"], set(conflict["fields"])) == ("conflicting_findings", {"t0", "t1"})
    assert not ask({"t0": "pos", "t1": "pos"}, model)["warnings"]


def test_a_network_too_tangled_to_check_for_conflict_still_answers():
    roots = ["disease", *(f"r{at}" for at in range(15))]
    parents = {f"{one}+{other}": (one, other) for one, other in combinations(roots, 2)}
    for at, pair in enumerate(list(parents)):
        parents[f"chain{at}"] = (f"chain{at - 1}" if at else "disease", pair)
    tables = dict.fromkeys(roots, (0.1, 0.9)) | dict.fromkeys(parents, (TEST, TEST[::-1]))
    network = Network(dict.fromkeys(tables, ("ill", "well")), parents, tables, memory_budget=2**15)
    reply = ask({"r1": "ill"}, Model.of_network(network, "disease"))
    assert (ill(reply), codes_of(reply)) == (pytest.approx(0.1), ["conflict_not_checked"])


def test_ordinary_patients_are_seldom_in_conflict():
    model = panel(20)
    replies = diagnose(model, model.network.sample(1000, seed=0).to_dict("records"))
    assert np.mean([bool(reply["warnings"]) for reply in replies]) < 0.02


@pytest.mark.parametrize("prevalence", [0.02, {"ill": 0.02}, {"ill": 0.02, "well": 0.98}])
def test_a_prevalence_replaces_the_prior(prevalence):
    reply = ask({"first": "pos"}, prevalence=prevalence)
    assert ill(reply) == pytest.approx(bayes(0.02, 4.5))
    assert reply["base_rate"] == pytest.approx({"ill": 0.02, "well": 0.98})


@pytest.mark.parametrize(
    "prevalence",
    [0, 1, 2, -0.1, math.nan, True, "0.1", {}, {"sick": 0.1}, {"ill": 0.5, "well": 0.2}],
)
def test_a_senseless_prevalence_is_refused(prevalence):
    with pytest.raises(InvalidInput) as refusal:
        ask({}, prevalence=prevalence)
    assert refusal.value.fields == ("prevalence",)


def test_one_number_is_no_prevalence_without_a_positive_class():
    with pytest.raises(InvalidInput, match="name the class"):
        ask({}, clinic(decision=Decision()), prevalence=0.1)


def test_format_1s_tempering_raises_the_likelihood_ratio_to_its_power():
    model = counted(100, power=0.5)
    assert ill(ask({"first": "pos", "second": "pos"}, model)) == pytest.approx(bayes(0.1, 4.5))


def test_the_band_is_undecided_between_the_two_outcomes():
    model = clinic(decision=Decision("ill", threshold=0.5, undecided=(0.2, 0.5)))
    records = [{}, {"first": "pos"}, {"first": "pos", "second": "pos"}]
    outcomes = [reply["decision"]["outcome"] for reply in diagnose(model, records)]
    assert outcomes == ["negative", "undecided", "positive"]


@pytest.mark.parametrize("prevalence", [0.001, 0.013, 0.07, 0.3, 0.9])
def test_a_required_sensitivity_calls_the_same_patients_at_any_prevalence(prevalence):
    borderline = ill(ask({"first": "pos"}))
    model = clinic(decision=Decision("ill", threshold=borderline, sensitivity=0.9))
    replies = diagnose(model, [{"first": "pos"}, {}], prevalence=prevalence)
    assert [reply["decision"]["outcome"] for reply in replies] == ["positive", "negative"]


class ByAge:
    """The simplest of classifiers: the probability of illness is the age in hundreds."""

    def probabilities(self, values):
        risks = np.nan_to_num(values[:, 2], nan=10) / 100
        return np.column_stack([risks, 1 - risks])


def test_a_baseline_gets_exact_values_and_never_a_bound_as_a_number():
    exact, bounded = diagnose(MODEL, [{"age": 43}, {"age": ">45"}], baseline=ByAge())
    assert ill(exact) == pytest.approx(0.43)
    assert (ill(bounded), codes_of(bounded)) == (pytest.approx(0.1), ["bound_not_used"])


def test_a_baseline_does_not_borrow_the_networks_extras_or_sensitivity():
    with pytest.raises(InvalidInput, match="describe the network"):
        ask({}, baseline=ByAge(), include=["interval"])
    reply = ask({}, clinic(decision=Decision("ill", 0.3, sensitivity=0.9)), baseline=ByAge())
    assert "decision" not in reply
    assert codes_of(reply) == ["no_decision"]


def test_a_misspelt_extra_gets_a_suggestion():
    with pytest.raises(InvalidInput, match="Did you mean 'interval'"):
        ask({}, include=["intervals"])


def test_a_model_answers_alike_after_a_trip_through_its_files():
    decision = Decision("ill", 0.4, None, (0.2, 0.4), {"age": 2.0})
    model = replace(counted(50), rows_per_patient=2.0, power=0.7, decision=decision)
    copy = load_model(model_files(model).__getitem__)
    reply = ask({"first": "pos"}, copy, include=EXTRAS)
    assert json.loads(json.dumps(reply)) == ask({"first": "pos"}, model, include=EXTRAS)
    assert copy.decision == decision

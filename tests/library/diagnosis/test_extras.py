import json
import math
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import entropy

from priora.diagnosis import EXTRAS, diagnose, explanation
from priora.model import Decision
from tests.library.diagnosis.clinic import TEST, bayes, clinic, counted, ill, panel


def ask(model, record, extra, **options):
    return diagnose(model, [record], include=[extra], **options)[0][extra]


def pushes(explained):
    return {finding["field"]: finding["push"] for finding in explained["findings"]}


@pytest.mark.parametrize(("power", "prevalence"), [(1, None), (1, 0.02), (0.6, 0.02)])
def test_pushes_are_the_shapley_values_of_the_served_probability(power, prevalence):
    model = counted(100, power)
    record = {"first": "pos", "second": "neg", "age": ">45", "copy": "pos", "ward": 3}
    expected = dict.fromkeys(record, 0.0)
    for order in permutations(record):
        prefixes = [{name: record[name] for name in order[:size]} for size in range(6)]
        served = list(map(ill, diagnose(model, prefixes, prevalence=prevalence)))
        for name, gain in zip(order, np.diff(served), strict=True):
            expected[name] += gain / 120
    assert pushes(ask(model, record, "explanation", prevalence=prevalence)) == pytest.approx(
        expected
    )


def test_the_sentence_tells_both_sides():
    explained = ask(clinic(), {"first": "pos", "age": 30}, "explanation")
    assert explained["sentence"] == (
        "The findings take 'ill' from a base rate of 10.0% to 9.1%. "
        "For: first = pos (+15.1 points). Against: age = 30 (-16.0 points)."
    )


def test_sampled_orders_come_within_two_points_of_all_subsets(monkeypatch):
    model, record = panel(14), {f"t{at}": "pos" if at % 3 else "neg" for at in range(14)}
    sampled = ask(model, record, "explanation")
    monkeypatch.setattr(explanation, "MAX_EXACT", 14)
    exact = ask(model, record, "explanation")
    assert (sampled["exact"], exact["exact"]) == (False, True)
    assert pushes(sampled) == pytest.approx(pushes(exact), abs=0.02)
    assert sum(pushes(sampled).values()) == pytest.approx(sampled["probability"] - 0.3, abs=1e-12)


def test_a_thousand_findings_get_every_extra():
    record = {f"t{at}": "pos" if at % 3 else "neg" for at in range(800)}
    [reply] = diagnose(panel(1000, lambda _: 0.502), [record], include=EXTRAS)
    assert sum(pushes(reply["explanation"]).values()) == pytest.approx(ill(reply) - 0.3)
    assert len(reply["next_test"]) == 200
    json.dumps(reply, allow_nan=False)


def test_a_tests_information_is_its_mutual_information_with_the_diagnosis():
    tests = {test["field"]: test for test in ask(clinic(), {}, "next_test", prevalence=0.4)}
    joint = np.array([[0.4], [0.6]]) * TEST
    mutual = entropy(joint.ravel(), np.outer(joint.sum(1), joint.sum(0)).ravel(), base=2)
    assert tests["first"]["information"] == pytest.approx(mutual)
    positive = tests["first"]["results"][0]
    assert (positive["value"], positive["chance"]) == ("pos", pytest.approx(0.48))
    assert ill(positive) == pytest.approx(bayes(0.4, 4.5))


def test_tests_that_can_tell_nothing_and_impossible_results_are_left_out():
    tests = ask(clinic(), {"first": "pos"}, "next_test")
    assert {test["field"] for test in tests} == {"second", "age"}


def test_a_cheap_test_comes_before_a_better_dear_one():
    costs = {"first": 100.0, "second": 100.0, "copy": 50.0, "age": 1.0}
    assert ask(clinic(), {}, "next_test")[-1]["field"] == "age"
    ranked = ask(clinic(decision=Decision("ill", costs=costs)), {}, "next_test")
    assert [test["field"] for test in ranked] == ["age", "copy", "first", "second"]


@pytest.mark.parametrize("power", [1.0, 0.5])
def test_the_interval_matches_the_textbook_one_for_a_likelihood_ratio(power):
    model = counted(1000, power)
    reach = math.exp(1.645 * math.sqrt(1 / 900 - 1 / 1000 + 1 / 200 - 1 / 1000))
    ends = {"low": bayes(0.3, (4.5 / reach) ** power), "high": bayes(0.3, (4.5 * reach) ** power)}
    assert ask(model, {"first": "pos"}, "interval", prevalence=0.3)["ill"] == pytest.approx(
        ends, abs=1e-4
    )


def test_a_network_without_counts_says_that_it_has_no_interval():
    [reply] = diagnose(clinic(), [{}], include=["interval"])
    assert reply["interval"] is None
    assert [warning["code"] for warning in reply["warnings"]] == ["no_interval"]


def test_a_network_of_the_target_alone_has_nothing_to_explain_or_to_test():
    [reply] = diagnose(panel(0), [{}], include=EXTRAS)
    assert (ill(reply), reply["explanation"]["findings"], reply["next_test"]) == (0.3, [], [])

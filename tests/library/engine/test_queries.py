import json
import math
from dataclasses import asdict
from itertools import product

import numpy as np
import pytest

from priora import ImpossibleEvidence, InvalidInput, Network
from tests.library.engine.brute_force import cases, full_joint, network_of, summed_to


def close(expected):
    return pytest.approx(expected, abs=1e-12, rel=1e-10)


def entropy(table):
    p = table[table > 0] / table.sum()
    return -(p * np.log2(p)).sum()


def test_posteriors_and_marginals_equal_brute_force():
    for network, inputs, joint in cases(300):
        marginals = network.marginals(**inputs)
        assert list(marginals) == list(network.states)
        for name, labels in network.states.items():
            expected = summed_to(network, joint, [name]) / joint.sum()
            assert marginals[name] == close(dict(zip(labels, expected, strict=True)))
            assert network.posterior(name, **inputs) == close(marginals[name])


def test_the_probability_of_evidence_equals_brute_force():
    for network, inputs, joint in [*cases(200), *cases(200, possible=False)]:
        assert network.probability(**inputs) == pytest.approx(joint.sum(), rel=1e-12, abs=0)


def test_a_joint_equals_brute_force():
    targets = ["v5", "v0", "v3"]
    for network, inputs, joint in cases(200):
        found = network.joint(targets, **inputs)
        expected = summed_to(network, joint, targets).ravel() / joint.sum()
        assert [entry.probability for entry in found] == close(expected)
        combinations = product(*(network.states[name] for name in targets))
        assert [tuple(entry.states.values()) for entry in found] == list(combinations)


@pytest.mark.parametrize("targets", [None, ["v6"], ["v4", "v1", "v2"], []])
def test_the_most_probable_states_equal_brute_force(targets):
    for network, inputs, joint in cases(200):
        best = network.most_probable(targets=targets, **inputs)
        fixed = {*inputs["do"], *(k for k, v in inputs["evidence"].items() if isinstance(v, str))}
        unobserved = [name for name in network.states if name not in fixed]
        assert list(best.states) == (unobserved if targets is None else targets)
        table = summed_to(network, joint, best.states) / joint.sum()
        codes = tuple(network.states[name].index(state) for name, state in best.states.items())
        assert best.probability == close(table.max())
        assert table[codes] == close(table.max())


def test_tied_explanations_are_not_mixed():
    opposite = Network(
        {"a": ["0", "1"], "b": ["0", "1"]}, {"b": ["a"]}, {"a": [0.5, 0.5], "b": [[0, 1], [1, 0]]}
    )
    best = opposite.most_probable()
    assert best.states["a"] != best.states["b"]
    assert best.probability == close(0.5)


def test_conflict_equals_brute_force():
    for network, inputs, joint in cases(200):
        evidence, likelihoods, do = inputs.values()
        apart = 1.0
        for name in {*evidence, *likelihoods}:
            weights = {name: likelihoods[name]} if name in likelihoods else {}
            apart *= full_joint(network, {name: evidence.get(name)}, weights, do).sum()
        assert network.conflict(**inputs) == close(math.log(apart / joint.sum()))


def test_value_of_information_is_the_expected_fall_in_entropy():
    for network, inputs, joint in cases(150):
        values = network.value_of_information("v3", **inputs)
        assert list(values.values()) == sorted(values.values(), reverse=True)
        assert "v3" not in values
        for name, bits in values.items():
            pair = summed_to(network, joint, [name, "v3"]) / joint.sum()
            after = sum(row.sum() * entropy(row) for row in pair if row.any())
            assert bits == close(entropy(pair.sum(axis=0)) - after)


def test_value_of_information_skips_what_cannot_be_observed(asia):
    values = asia.value_of_information("lung", {"either": "no"})
    assert values == dict.fromkeys(["asia", "tub", "smoke", "bronc", "xray", "dysp"], 0.0)


def derivative(network, inputs, name, codes):
    """Of P(v3 = s0), by a complex step, which loses nothing to cancellation."""
    table = network.tables[name].astype(complex)
    rest = network.tables[name][codes[:-1]].copy()
    rest[codes[-1]] = 0
    direction = -rest / rest.sum() if rest.any() else np.full(len(rest), -1 / (len(rest) - 1))
    direction[codes[-1]] = 1
    table[codes[:-1]] += 1e-30j * direction
    joint = full_joint(network, **inputs, tables={**network.tables, name: table})
    return (summed_to(network, joint, ["v3"])[0] / joint.sum()).imag / 1e-30


def test_sensitivity_gives_the_derivative_by_every_entry_even_a_zero():
    zeros = 0
    for network, inputs, _ in cases(50):
        found = network.sensitivity("v3", "s0", **inputs, limit=10_000)
        assert network.sensitivity("v3", "s0", **inputs, limit=3) == found[:3]
        sizes = [abs(entry.derivative) for entry in found]
        assert sizes == sorted(sizes, reverse=True)
        zeros += sum(entry.value == 0 for entry in found)
        slopes = {(e.variable, *e.parents.values(), e.state): e.derivative for e in found}
        for name, table in network.tables.items():
            for codes in np.ndindex(table.shape) if table.shape[-1] > 1 else ():
                expected = derivative(network, inputs, name, codes)
                if table.shape[-1] == 2:
                    expected = max(expected, 0)
                slope = slopes.get((name, *(f"s{code}" for code in codes)), 0)
                assert slope == pytest.approx(expected, abs=1e-10, rel=1e-9)
    assert zeros > 20


def test_sensitivity_lists_nothing_that_is_separated_from_the_target(asia):
    found = asia.sensitivity("lung", "yes", {"smoke": "yes", "asia": "yes"})
    assert [(e.variable, e.state, e.parents, e.value) for e in found] == [
        ("lung", "yes", {"smoke": "yes"}, 0.1)
    ]
    assert found[0].derivative == close(1)


def test_two_tests_with_identical_tables_both_count():
    test = [[0.9, 0.1], [0.2, 0.8]]
    network = Network(
        dict.fromkeys(["disease", "a", "b"], ("yes", "no")),
        {"a": ["disease"], "b": ["disease"]},
        {"disease": [0.1, 0.9], "a": test, "b": test},
    )
    found = network.posterior("disease", {"a": "yes", "b": "yes"})
    assert found["yes"] == close(0.1 * 0.81 / (0.1 * 0.81 + 0.9 * 0.04))


@pytest.mark.parametrize("weight", [0.5, 1e-320, 1e308])
def test_a_uniform_likelihood_changes_nothing(weight):
    network = Network({"a": ["yes", "no"]}, {}, {"a": [0.1, 0.9]})
    found = network.posterior("a", likelihoods={"a": {"yes": weight, "no": weight}})
    assert found == close({"yes": 0.1, "no": 0.9})


def test_an_intervention_leaves_its_causes_unchanged(asia):
    assert asia.posterior("smoke", do={"lung": "yes"})["yes"] == close(0.5)
    assert asia.posterior("smoke", {"lung": "yes"})["yes"] == close(10 / 11)


def test_large_tables_equal_brute_force():
    rng = np.random.default_rng(0)
    network = network_of([rng.permutation(v)[:9] for v in range(17)])
    evidence = {"v16": "s0", "v15": "s1"}
    joint = full_joint(network, evidence)
    for name, found in network.marginals(evidence).items():
        assert found["s0"] == close(summed_to(network, joint, [name])[0] / joint.sum())
        assert network.posterior(name, evidence) == close(found)
    assert network.most_probable(evidence).probability == close(joint.max() / joint.sum())


@pytest.mark.parametrize("states", [9, 20])
def test_variables_of_many_states_equal_brute_force(states):
    network = network_of([[], [0], [0, 1], [2, 0]], states)
    joint = full_joint(network)
    for name, found in network.marginals().items():
        assert list(found.values()) == close(summed_to(network, joint, [name]))
    counts, _ = network.expected_counts(np.full((1, 4), -1))
    assert counts["v3"] == close(summed_to(network, joint, ["v2", "v0", "v3"]))


def test_a_variable_may_have_thousands_of_states():
    rng = np.random.default_rng(0)
    prior, table = rng.dirichlet(np.ones(5000)), rng.dirichlet(np.ones(70), 5000)
    table[:, 64], table[:, 65] = table[:, 64] + table[:, 65], 0
    states = {"a": [f"a{i}" for i in range(5000)], "b": [f"b{i}" for i in range(70)], "c": ["c"]}
    network = Network(states, {"b": ["a"]}, {"a": prior, "b": table, "c": [1]})
    assert list(network.posterior("b").values()) == close(prior @ table)
    with pytest.raises(ImpossibleEvidence):
        network.posterior("c", {"b": "b65"})


@pytest.mark.parametrize("name", ["alarm", "insurance", "win95pts", "andes"])
def test_public_networks_agree_with_pgmpy(reference_data, name):
    from pgmpy.inference import VariableElimination

    network = Network.load(reference_data / "networks" / f"{name}.bif")
    peer, rng = VariableElimination(network.to_pgmpy()), np.random.default_rng(0)
    for record in network.sample(5, seed=0).to_dict("records"):
        target, *seen = rng.permutation(list(record))[: len(record) // 3].tolist()
        evidence = {name: record[name] for name in seen}
        expected = peer.query([target], evidence, show_progress=False).values
        assert list(network.posterior(target, evidence).values()) == close(expected)
        assert list(network.marginals(evidence)[target].values()) == close(expected)


def test_answers_are_ready_for_json(asia):
    evidence = {"xray": "yes"}
    answers = [
        asia.marginals(evidence),
        [asdict(entry) for entry in asia.joint(["lung", "tub"], evidence)],
        asdict(asia.most_probable(evidence)),
        asia.value_of_information("lung", evidence),
        [asdict(entry) for entry in asia.sensitivity("lung", "yes", evidence)],
        [asia.conflict(evidence), asia.probability(evidence)],
    ]
    assert "np." not in repr(answers)
    assert json.loads(json.dumps(answers, allow_nan=False)) == answers


@pytest.mark.parametrize(
    "ask",
    [
        lambda net: net.posterior("lungs"),
        lambda net: net.marginals(targets=["lungs"]),
        lambda net: net.joint(["tub", "lungs"]),
        lambda net: net.most_probable(targets="lungs"),
        lambda net: net.value_of_information("lungs"),
        lambda net: net.sensitivity("lungs", "yes"),
        lambda net: net.markov_blanket("lungs"),
        lambda net: net.d_separated("tub", "asia", "lungs"),
        lambda net: net.adjustment_set("lungs", "dysp"),
    ],
)
def test_an_unknown_target_gets_a_suggestion(asia, ask):
    with pytest.raises(InvalidInput, match="Did you mean 'lung'") as error:
        ask(asia)
    assert error.value.fields == ("lungs",)

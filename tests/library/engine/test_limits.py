import math
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from priora import InvalidInput, Network, TooLarge
from tests.library.engine.brute_force import (
    cases,
    findings_of,
    network_of,
    random_codes,
)


def disease_with_tests(count, table):
    tests = [f"t{i}" for i in range(count)]
    return Network(
        dict.fromkeys(["disease", *tests], ("yes", "no")),
        dict.fromkeys(tests, ("disease",)),
        {"disease": [0.25, 0.75], **dict.fromkeys(tests, table)},
    )


def tangle(causes):
    """Causes, then a finding for each pair of them."""
    return network_of([[]] * causes + list(combinations(range(causes), 2)))


def test_a_thousand_findings_do_not_underflow():
    network = disease_with_tests(1002, [[0.999, 0.001], [0.001, 0.999]])
    evidence = {f"t{i}": "yes" if i < 500 else "no" for i in range(1000)}
    assert network.posterior("disease", evidence)["yes"] == pytest.approx(0.25, abs=1e-9)
    assert network.marginals(evidence)["t1001"]["yes"] == pytest.approx(0.2505, abs=1e-9)
    assert network.log_probability(evidence) == pytest.approx(500 * math.log(0.000999))
    assert network.most_probable(evidence).probability == pytest.approx(0.75 * 0.999**2)


def test_a_state_made_unlikely_by_a_thousand_findings_is_still_possible():
    network = disease_with_tests(1000, [[0.999, 0.001], [0.001, 0.999]])
    states = {**network.states, "copy": ("yes", "no"), "proof": ("yes", "no")}
    parents = {**network.parents, "copy": ["disease"], "proof": ["copy"]}
    network = Network(states, parents, {**network.tables, "copy": np.eye(2), "proof": np.eye(2)})
    evidence = {"proof": "yes", **{f"t{i}": "no" for i in range(1000)}}
    assert network.marginals(evidence)["copy"] == pytest.approx({"yes": 1, "no": 0})
    assert network.log_probability(evidence) == pytest.approx(math.log(0.25) - 3000 * math.log(10))


def test_the_conflict_of_findings_too_rare_for_a_float_is_finite():
    rare = [[1e-200, 1], [0, 1]]
    network = Network(
        dict.fromkeys("abcd", ("yes", "no")),
        {"b": ["a"], "c": ["b"], "d": ["b"]},
        {"a": rare[0], "b": rare, "c": np.eye(2), "d": np.eye(2)},
    )
    assert network.conflict({"c": "yes", "d": "yes"}) == pytest.approx(-400 * math.log(10))


def test_sensitivity_by_an_entry_that_is_almost_zero_keeps_its_digits():
    network = disease_with_tests(1, [[1e-322, 1], [0.5, 0.5]])
    found = network.sensitivity("disease", "yes", {"t0": "yes"}, limit=1)
    assert found[0].derivative == pytest.approx(0.25 / 0.375)


def test_a_long_chain_does_not_underflow():
    network = network_of([[], *([v - 2 + v % 2] for v in range(1, 4000))])
    evidence = {f"v{v}": "s0" for v in range(1, 4000, 2)}
    belief, log = network.tables["v0"], 0.0
    for v in range(1, 4000):
        table = network.tables[f"v{v}"]
        belief = belief * table[:, 0] if v % 2 else belief @ table
        belief, log = belief / belief.sum(), log + math.log(belief.sum())
    assert log < -1000
    assert network.log_probability(evidence) == pytest.approx(log, rel=1e-12)
    assert network.posterior("v3998", evidence)["s0"] == pytest.approx(belief[0], abs=1e-12)


def test_one_of_22_variables_is_answered_and_the_joint_of_the_rest_refused():
    network = network_of([[], *([v] for v in range(21))], states=5)
    evidence = {"v0": "s0", "v20": "s1"}
    found = network.posterior("v21", evidence)
    assert list(found.values()) == pytest.approx(network.tables["v21"][1])
    with pytest.raises(TooLarge, match=r"256 MB: the joint of 20 variables has 9.54e\+13 entries"):
        network.joint([name for name in network.states if name not in evidence], evidence)


@pytest.mark.parametrize("causes", [35, 70])
def test_a_query_past_the_budget_is_refused_with_its_cause(causes):
    network = tangle(causes)
    evidence = dict.fromkeys(list(network.states)[causes:], "s0")
    assert network.worst_case_bytes() > 2**37
    for ask in (network.marginals, network.most_probable, network.probability):
        with pytest.raises(TooLarge, match=r"summing over 'v\d+' ties \d+ other variables"):
            ask(evidence)


@pytest.mark.parametrize("causes", [20, 35])
def test_marginals_are_computed_separately_where_one_pass_would_be_too_large_or_slow(causes):
    network = tangle(causes)
    tables, last = network.tables, list(network.states)[-1]
    expected = np.einsum("a,b,abc", *(tables[v] for v in network.parents[last]), tables[last])
    assert list(network.marginals()[last].values()) == pytest.approx(expected)


def test_marginals_that_are_slow_alone_share_a_pass():
    network = tangle(19)
    evidence = dict.fromkeys(list(network.states)[19:-1], "s0")
    last = list(network.states)[-1]
    found = network.marginals(evidence, ["v3", "v30", last])
    for name, posterior in found.items():
        assert posterior == pytest.approx(network.posterior(name, evidence))


def test_each_network_has_its_own_budget():
    network = tangle(14)
    evidence = dict.fromkeys(list(network.states)[14:], "s0")
    with pytest.raises(TooLarge):
        network.with_memory_budget(10_000).with_tables({}).posterior("v0", evidence)
    assert sum(network.posterior("v0", evidence).values()) == pytest.approx(1)
    for budget in (0, 2**35 + 1):
        with pytest.raises(InvalidInput, match="up to 32 GB"):
            network.with_memory_budget(budget)


def test_sensitivity_by_a_variable_of_many_states_takes_little_memory():
    labels = list(map(str, range(4000)))
    network = Network({"a": labels}, {}, {"a": np.full(4000, 1 / 4000)})
    network.posterior("a")
    tracemalloc.start()
    first, second = network.sensitivity("a", "7", limit=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (first.state, first.derivative) == ("7", pytest.approx(1))
    assert second.derivative == pytest.approx(-1 / 3999)
    assert peak < 2**24


def test_nothing_is_refused_within_the_worst_case():
    for network, inputs, _ in cases(150):
        tight = network.with_memory_budget(network.worst_case_bytes())
        assert tight.most_probable(**inputs).probability == pytest.approx(
            network.most_probable(**inputs).probability
        )
        for name, expected in tight.marginals(**inputs).items():
            assert tight.posterior(name, **inputs) == pytest.approx(expected)


def test_threads_get_the_answers_that_one_would():
    rows = [findings_of(tangle(10), row) for row in random_codes(tangle(10), 10, seed=0)] * 20
    expected = list(map(tangle(10).marginals, rows))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tangle(10).marginals, rows)) == expected


def test_answering_imports_nothing_heavy():
    script = (
        "import sys, priora.network, priora.engine; priora.engine.warm();"
        "print({'pandas', 'pgmpy', 'sklearn', 'matplotlib', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

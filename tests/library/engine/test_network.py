import pickle

import numpy as np
import pytest

from priora import InvalidInput, Network

PARTS = {
    "states": {"a": ["x", "y"], "b": ["p", "q"]},
    "parents": {"b": ["a"]},
    "tables": {"a": [0.5, 0.5], "b": [[0.1, 0.9], [0.3, 0.7]]},
}


def build(**changes):
    return Network(**{key: {**part, **changes.get(key, {})} for key, part in PARTS.items()})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"states": {"b": []}}, "at least one state"),
        ({"states": {"b": "pq"}}, "a list"),
        ({"states": {"b": ["p", "p"]}}, "same state twice"),
        ({"states": {"b": [0, 1]}}, "must be text"),
        ({"parents": {"b": ["aa"]}}, "Did you mean 'a'"),
        ({"parents": {"b": ["a", "a"]}}, "same parent twice"),
        ({"parents": {"b": {"a"}}}, "as a list"),
        ({"parents": {"b": ["b"]}}, "cycle: b -> b"),
        ({"parents": {"a": ["b"]}}, "cycle: a -> b -> a"),
        ({"tables": {"b": [0.5, 0.5]}}, r"needs \(2, 2\)"),
        ({"tables": {"b": [[0.5, 0.5], [1]]}}, "not a rectangular array"),
        ({"tables": {"b": [[0.5, 0.5], [0.3, 0.69]]}}, "given a=y sum to 0.99"),
        ({"tables": {"b": [[0.5, 0.5], [-0.5, 1.5]]}}, "between 0 and 1"),
        ({"tables": {"b": [[0.5, 0.5], [np.nan, 1]]}}, "between 0 and 1"),
        ({"tables": {"b": [[0.5, 0.5], [np.inf, -np.inf]]}}, "between 0 and 1"),
    ],
)
def test_a_faulty_variable_is_refused_by_name(changes, message):
    with pytest.raises(InvalidInput, match=message) as error:
        build(**changes)
    assert "b" in error.value.fields


@pytest.mark.parametrize(
    "changes", [{"states": {"c": ["x"]}}, {"parents": {"c": []}}, {"tables": {"c": [1]}}]
)
def test_states_parents_and_tables_must_name_the_same_variables(changes):
    with pytest.raises(InvalidInput) as error:
        build(**changes)
    assert error.value.fields == ("c",)


def test_rounded_rows_are_made_to_sum_to_one_and_then_left_alone():
    network = build(tables={"a": [0.333333, 0.666666]})
    assert network.tables["a"] == pytest.approx([1 / 3, 2 / 3], abs=1e-15)
    assert network.with_tables({}).tables["a"].tolist() == network.tables["a"].tolist()


def test_tables_cannot_be_changed_in_place():
    table = np.array([0.5, 0.5])
    network = build(tables={"a": table})
    table[:] = [1, 0]
    assert network.posterior("a")["x"] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        network.tables["a"][0] = 1


def test_new_tables_make_a_new_network():
    network = build()
    assert network.with_tables({"a": [1, 0]}).posterior("b")["p"] == pytest.approx(0.1)
    assert network.posterior("b")["p"] == pytest.approx(0.2)


def test_a_network_can_be_sent_to_another_process(asia):
    small = asia.with_memory_budget(10_000)
    expected = small.marginals({"xray": "yes"})
    copy = pickle.loads(pickle.dumps(small))
    assert copy.marginals({"xray": "yes"}) == expected
    assert copy.memory_budget == 10_000

from itertools import product
from math import prod

import numpy as np
import pytest

from priora import InvalidInput
from priora.formats import load, loads
from tests.library.serialization.samples import XDSL, assert_same

# flu: yes, no. age, by strength: adult, old, young. Then the leak.
EFFECTS = [[0.5, 0.3, 0.2], [0, 0, 1], [0.1, 0.2, 0.7], [0.3, 0.3, 0.4], [0, 0, 1], [0, 0.1, 0.9]]
PARAMETERS = f"<parameters>{' '.join(map(str, np.ravel(EFFECTS)))}</parameters>"


def with_gate(kind, body):
    states = '<state id="high"/><state id="mild"/><state id="none"/>'
    gate = f'<{kind} id="pain">{states}<parents>flu age</parents>{body}</{kind}>'
    return loads(XDSL.replace("</nodes>", f"{gate}</nodes>").encode(), "xdsl")


@pytest.mark.parametrize(
    ("strengths", "age_rows"), [("<strengths>0 1 1 2 0</strengths>", [4, 2, 3]), ("", [2, 3, 4])]
)
def test_a_noisy_max_is_the_worst_of_independent_draws(strengths, age_rows):
    expected = np.zeros((2, 3, 3))
    for flu, age, *draws in product(range(2), *[range(3)] * 4):
        causes = zip((flu, age_rows[age], 5), draws, strict=True)
        expected[flu, age, min(draws)] += prod(EFFECTS[row][draw] for row, draw in causes)
    table = with_gate("noisymax", strengths + PARAMETERS).tables["pain"]
    np.testing.assert_allclose(table, expected, atol=1e-15)


def test_a_noisy_or_equals_the_table_that_genie_expanded(reference_data):
    folder = reference_data / "networks"
    twin = load(folder / "cancer_noisy_or_expanded.xdsl")
    assert_same(load(folder / "cancer_noisy_or.xdsl"), twin, 1e-12)


def test_a_deterministic_node_is_certain_of_each_resulting_state():
    results = "<resultingstates>high mild high none none mild</resultingstates>"
    table = with_gate("deterministic", results).tables["pain"]
    assert table.tolist() == np.eye(3)[[[0, 1, 0], [2, 2, 1]]].tolist()


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("noisymax", f"<strengths>0 1 0 0 2</strengths>{PARAMETERS}", "strengths of 'age'"),
        ("noisymax", f"<strengths>0 1</strengths>{PARAMETERS}", "5 strengths"),
        ("noisymax", PARAMETERS.replace("0.9", "0.8"), "the leak sums to 0.9"),
        ("deterministic", "<resultingstates>high</resultingstates>", "6 resulting states"),
        ("deterministic", f"<resultingstates>{'hihg ' * 6}</resultingstates>", "mean 'high'"),
    ],
)
def test_a_faulty_node_is_refused_by_name_and_line(kind, body, message):
    with pytest.raises(InvalidInput, match=f"Line 10, 'pain'.*{message}"):
        with_gate(kind, body)

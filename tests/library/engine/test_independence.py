import subprocess
import sys
from itertools import combinations, permutations

import networkx as nx

from tests.library.engine.brute_force import network_of, random_network


def test_the_markov_blanket_holds_parents_children_and_their_parents(asia):
    assert asia.markov_blanket("lung") == ["tub", "smoke", "either"]


def test_a_common_effect_connects_its_causes_once_it_is_known(asia):
    assert asia.d_separated(["asia", "tub"], "smoke")
    assert not asia.d_separated(["asia", "tub"], "smoke", given="xray")
    assert asia.d_separated("tub", ["smoke", "bronc"], given=["xray", "lung"])


def test_an_adjustment_set_is_minimal_and_found_whenever_one_exists():
    sizes = set()
    for seed in range(12):
        network = random_network(seed)
        graph = nx.DiGraph(network.arcs)
        graph.add_nodes_from(network.states)
        for treatment, outcome in permutations(["v3", "v4", "v6"], 2):
            cut = nx.restricted_view(graph, [], list(graph.out_edges(treatment)))
            free = set(graph) - nx.descendants(graph, treatment) - {treatment, outcome, "v1"}
            subsets = (set(z) for size in range(6) for z in combinations(free, size))
            valid = [z for z in subsets if nx.is_d_separator(cut, treatment, outcome, z)]
            found = network.adjustment_set(treatment, outcome, unmeasured=["v1"])
            sizes.add(None if found is None else len(found))
            if found is None:
                assert not valid
            else:
                assert set(found) in valid
                assert not any(z < set(found) for z in valid)
    assert sizes >= {None, 0, 1, 2}


def test_d_separation_agrees_with_networkx():
    for seed in range(12):
        network = random_network(seed)
        graph = nx.DiGraph(network.arcs)
        graph.add_nodes_from(network.states)
        for first, second, *given in permutations(["v1", "v3", "v4", "v5", "v6"], 4):
            expected = nx.is_d_separator(graph, first, second, set(given))
            assert network.d_separated(first, second, given) == expected


def test_a_variable_is_connected_to_itself_unless_it_is_given(asia):
    assert not asia.d_separated("lung", ["lung", "asia"])
    assert asia.d_separated("lung", ["lung", "smoke"], given="lung")
    assert asia.d_separated([], "lung")


def test_d_separation_copes_with_exponentially_many_paths():
    layers = [[], [], *([v // 2 * 2 - 2, v // 2 * 2 - 1] for v in range(2, 200))]
    ladder = network_of([*layers, []])
    assert ladder.d_separated("v0", "v200")
    assert ladder.d_separated("v0", "v199", given=["v150", "v151"])


def test_graph_queries_do_not_import_pgmpy():
    check = "import sys, priora.engine.independence; assert 'pgmpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0

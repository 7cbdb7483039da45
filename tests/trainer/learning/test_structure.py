import os
import subprocess
import sys
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy.structure_score import BIC
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from priora import Network
from priora.errors import InvalidInput, TooLarge
from priora.model import model_files
from priora_trainer.learning import learn_structure
from priora_trainer.learning.budget import prune
from priora_trainer.learning.constrained_graph import ConstrainedGraph
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.pc import p_value
from priora_trainer.learning.structure import MODEL_BUDGET
from tests.trainer.learning.examples import CLINIC, fingerprint, learn, links, patients, study_of

STRUCTURES = ["auto", "naive", "tan", "search", "pc"]


def bic(frame, arcs):
    score = BIC(frame.astype(str))
    return sum(score.local_score(v, tuple(p for p, c in arcs if c == v)) for v in frame)


@pytest.mark.parametrize("score", ["bic", "bdeu", "k2"])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_search_recovers_a_known_graph(score, missing):
    frame = patients(5000, seed=1, missing=missing).drop(columns="noise")
    assert set(learn_structure(frame, score=score)) == set(CLINIC.arcs)


@pytest.mark.parametrize("score", ["bic", "bdeu", "k2"])
@pytest.mark.parametrize("known", ["", "aaaa", "aba", "abbababa"])
def test_a_column_that_few_rows_know_leaves_the_graph_as_it_was(score, known):
    frame = patients(5000, seed=1).drop(columns="noise")
    frame["rare"] = pd.Series(list(known), dtype=object)
    assert set(learn_structure(frame, score=score)) == set(CLINIC.arcs)


def test_pc_recovers_a_known_graph_from_incomplete_rows():
    model = learn(patients(5000, missing=0.1), structure="pc", significance=1e-4, calibrate=False)
    assert set(model.network.arcs) == set(CLINIC.arcs)


@pytest.mark.parametrize("seed", range(3))
def test_tabu_finds_the_best_of_all_graphs_on_four_variables(seed):
    frame = patients(150, seed)[["smoker", "old", "disease", "cough"]]
    score = BIC(frame)
    local = {
        (child, frozenset(parents)): score.local_score(child, parents)
        for child in frame
        for size in range(4)
        for parents in combinations(frame.columns.drop(child), size)
    }
    best = max(
        sum(
            max(s for (c, parents), s in local.items() if c == v and parents <= {*order[:at]})
            for at, v in enumerate(order)
        )
        for order in permutations(frame)
    )
    assert bic(frame, learn_structure(frame)) == pytest.approx(best)


def test_tabu_scores_higher_than_pyagrum_on_alarm(reference_data):
    alarm = Network.load(reference_data / "networks" / "alarm.bif")
    frame = alarm.sample(2000, seed=0)[sorted(alarm.states)].astype(str)
    peer = pyagrum.BNLearner(frame)
    peer.useScoreBIC()
    peer.useNoPrior()
    peer.useLocalSearchWithTabuList()
    peer.setNumberOfThreads(1)
    arcs = [(peer.nameFromId(p), peer.nameFromId(c)) for p, c in peer.learnDAG().arcs()]
    assert bic(frame, learn_structure(frame)) > bic(frame, arcs)


def test_tan_adds_the_tree_of_most_information_given_the_class():
    frame = patients(1000)
    graph = nx.Graph()
    for one, other in combinations(frame.columns.drop("disease"), 2):
        classes = frame.groupby("disease")
        weight = sum(len(rows) * mutual_info_score(rows[one], rows[other]) for _, rows in classes)
        graph.add_edge(one, other, weight=weight)
    network = learn(frame, structure="tan", calibrate=False).network
    tree = [arc for arc in network.arcs if "disease" not in arc]
    assert links(tree) == links(nx.maximum_spanning_tree(graph).edges)
    assert all("disease" in network.parents[v] and len(network.parents[v]) <= 2 for v in graph)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_every_structure_keeps_to_required_arcs_forbidden_arcs_and_tiers(structure):
    tiers = [["smoker", "old"], ["disease"], ["cough", "sweats"], ["fever"]]
    arcs = learn(
        patients(1500),
        structure=structure,
        arcs=[["noise", "cough"]],
        forbidden=[["disease", "cough"]],
        tiers=tiers,
    ).network.arcs
    tier = {name: rank for rank, names in enumerate(tiers) for name in names}
    assert {("noise", "cough"), ("smoker", "disease"), ("old", "disease")} <= set(arcs)
    assert ("disease", "cough") not in arcs
    assert all(tier[p] <= tier[c] for p, c in arcs if "noise" not in (p, c))


def test_max_parents_holds():
    children = [child for _, child in learn_structure(patients(2000), max_parents=1)]
    assert len(children) == len(set(children)) == 5


@pytest.mark.parametrize("structure", ["tan", "search", "pc"])
def test_the_order_of_the_columns_changes_nothing(structure):
    frame = patients(300, missing=0.1)
    one, other = (learn(f, structure=structure) for f in (frame, frame[frame.columns[::-1]]))
    assert model_files(one)["arrays.npz"] == model_files(other)["arrays.npz"]
    assert (one.network.arcs, one.power) == (other.network.arcs, other.power)


def test_the_hash_seed_changes_nothing():
    script = "from tests.trainer.learning.examples import *; print(fingerprint())"
    other = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = os.environ | {"PYTHONHASHSEED": other}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == fingerprint()


@pytest.mark.parametrize("structure", STRUCTURES[1:])
def test_constant_empty_and_rare_columns_do_no_harm(structure):
    frame = patients(60).assign(constant="x", empty=None, rare=["a"] + ["b"] * 59)
    frame.loc[0, "disease"] = "other"
    model = learn(frame, structure=structure, variables={"empty": {"states": ["p", "q"]}})
    unseen = np.zeros((1, len(model.codebook.findings)), dtype=np.int32)
    assert (model.probabilities(unseen) > 0).all()


def grid(side):
    """The arcs of a square lattice, whose treewidth is its side."""
    steps = [((r, c), (r + 1, c)) for r, c in product(range(side - 1), range(side))]
    steps += [(one[::-1], other[::-1]) for one, other in steps]
    return [[f"v{r}_{c}" for r, c in step] for step in steps]


def noise(names, states):
    codes = np.random.default_rng(0).integers(states, size=(100, len(names)))
    return pd.DataFrame(codes, columns=sorted(names)).assign(disease=[0, 1] * 50)


def test_a_fixed_graph_that_could_not_be_served_is_refused_by_name():
    frame = noise({name for arc in grid(13) for name in arc}, 5)
    with pytest.raises(TooLarge, match="tie") as refusal:
        learn(frame, structure="fixed", arcs=grid(13))
    assert len(refusal.value.fields) > 13
    with pytest.raises(TooLarge, match="table of 'disease'"):
        learn(frame, structure="fixed", arcs=[[name, "disease"] for name in frame.columns[:40]])


def test_a_learned_lattice_is_thinned_until_it_can_be_served():
    random, side, columns = np.random.default_rng(0), 12, {}
    for r, c in product(range(side), repeat=2):
        fresh = random.integers(4, size=3000)
        sources = [columns.get(f"v{r - 1}_{c}", fresh), columns.get(f"v{r}_{c - 1}", fresh), fresh]
        columns[f"v{r}_{c}"] = np.choose(random.integers(3, size=3000), sources)
    frame = pd.DataFrame(columns).assign(disease=[0, 1] * 1500)
    network = learn(frame, structure="search", search="hill_climb", calibrate=False).network
    assert network.worst_case_bytes() <= MODEL_BUDGET
    assert side**2 < len(network.arcs) < len(grid(side))


def test_thinning_drops_the_weakest_learned_arc_and_never_a_required_one():
    a, noisy, c = np.random.default_rng(0).integers(9, size=(3, 5000))
    columns = {"a": a, "b": noisy, "c": c, "d": a}
    sample = DiscreteData.of_columns(dict.fromkeys("abcd", 9), columns, 5000)
    graph = ConstrainedGraph(sample, study_of(arcs=[["b", "c"]]).network)
    graph.add(0, 3)
    graph.add(2, 3)
    prune(graph, sample, budget=0)
    assert graph.parent_sets()[2] == [1]
    assert 2 not in graph.parent_sets()[3]


def test_a_frame_may_have_measurements_and_labels_that_are_not_text():
    x, jitter, unrelated = np.random.default_rng(0).normal(size=(3, 1000))
    frame = pd.DataFrame({0: x, 1: x + jitter / 2, 2: unrelated})
    assert links(learn_structure(frame)) == {frozenset({0, 1})}


@pytest.mark.parametrize(
    ("frame", "keys", "message"),
    [
        (patients(9), {"search": "taboo"}, "Did you mean 'tabu'"),
        (patients(9), {"required": [("smokr", "old")]}, "Did you mean 'smoker'"),
        (patients(0), {}, "needs rows"),
        (pd.DataFrame({"id": list(map(str, range(500)))}), {}, "'id' has 500 different values"),
    ],
)
def test_a_frame_that_cannot_be_searched_is_refused(frame, keys, message):
    with pytest.raises(InvalidInput, match=message):
        learn_structure(frame, **keys)


def test_pc_refuses_a_table_too_wide_to_test():
    with pytest.raises(TooLarge, match="structure: search"):
        learn(noise([f"x{n}" for n in range(640)], 2), structure="pc")


def test_the_independence_test_is_pearsons():
    codes = np.random.default_rng(0).integers(3, size=(2, 200))
    sample = DiscreteData.of_columns({"a": 3, "b": 4}, {"a": codes[0], "b": codes[1]}, 200)
    assert p_value(sample, 0, 1, []) == pytest.approx(chi2_contingency(pd.crosstab(*codes)).pvalue)

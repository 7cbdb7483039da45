"""Structure search and EM beside pyAgrum and pgmpy, and how learning grows with a table's size."""

import os
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BIC

from benchmarks.measure import Table, cpu_seconds
from priora import Network
from priora.codebook import Category, Codebook, Measurement
from priora.study.network import Arc, NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning import learn_model, learn_structure


def tables() -> Iterator[Table]:
    gum.setNumberOfThreads(1)
    folder = Path(os.environ["PRIORA_REFERENCE_DATA"]) / "networks"
    networks = {name: Network.load(folder / f"{name}.bif") for name in ("alarm", "hepar2")}
    yield _search(networks)
    yield _em(networks["alarm"])
    yield _growth()


def _search(networks: dict[str, Network]) -> Table:
    rows = []
    for name, network in networks.items():
        columns = np.random.default_rng(0).permutation(list(network.states))
        frame = network.sample(20_000, seed=0)[columns].astype(str)
        score = BIC(frame)
        ours = {
            "Priora, hill climbing": partial(learn_structure, frame, "hill_climb"),
            "Priora, tabu": partial(learn_structure, frame, "tabu"),
        }
        peers = {
            "pyAgrum, hill climbing": partial(_agrum_search, frame, tabu=False),
            "pyAgrum, tabu": partial(_agrum_search, frame, tabu=True),
        }
        if len(columns) < 50:
            peers["pgmpy, hill climbing"] = partial(_pgmpy_search, frame)
        results = {label: (call(), cpu_seconds(call)) for label, call in ours.items()}
        results |= {label: _once(call) for label, call in peers.items()}
        for label, (arcs, seconds) in results.items():
            bic = sum(score.local_score(c, tuple(p for p, to in arcs if to == c)) for c in columns)
            speed = results["pyAgrum, hill climbing"][1] / seconds
            rows.append([name, label, f"{seconds:.3f}", f"{speed:.1f}x", f"{bic:,.0f}"])
    return Table(
        "Structure search",
        "20,000 sampled rows in a DataFrame of text, with the columns shuffled; one thread. pgmpy "
        "scores every graph, and higher is better. Its own search is left out on hepar2, for time.",
        ["Network", "Search", "CPU seconds", "Speed beside pyAgrum's hill climbing", "BIC"],
        rows,
    )


def _agrum_search(frame: pd.DataFrame, *, tabu: bool) -> list[Arc]:
    learner = gum.BNLearner(frame)
    learner.setNumberOfThreads(1)
    learner.useScoreBIC()
    learner.useNoPrior()
    if tabu:
        learner.useLocalSearchWithTabuList(100, 20)
    else:
        learner.useGreedyHillClimbing()
    return [(learner.nameFromId(p), learner.nameFromId(c)) for p, c in learner.learnDAG().arcs()]


def _pgmpy_search(frame: pd.DataFrame) -> list[Arc]:
    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    return list(search.fit(frame).causal_graph_.edges())


def _em(truth: Network) -> Table:
    names = list(truth.states)
    codes, held_out = truth.sample_codes(5000, seed=0), truth.sample_codes(20_000, seed=1)
    codes = np.where(np.random.default_rng(0).random(codes.shape) < 0.1, -1, codes)
    # A cohort's diagnosis is always known, so one more variable, with no arcs, stands in for it.
    findings = tuple(Category(name, truth.states[name]) for name in names)
    codebook = Codebook(Category("target", ("only",)), findings)
    values, rows = np.where(codes < 0, np.nan, codes), np.arange(len(codes))
    cohort = Cohort(codebook, values, np.zeros_like(rows), rows)
    ours = partial(learn_model, cohort, NetworkPlan("fixed", arcs=tuple(truth.arcs)), 0)
    learned, seconds = ours().network.tables, cpu_seconds(ours)

    template = gum.BayesNet()
    for name in names:
        template.add(gum.LabelizedVariable(name, "", list(truth.states[name])))
    template.addArcs(truth.arcs)
    frame = pd.DataFrame(
        {n: np.array([*truth.states[n], "?"])[codes[:, at]] for at, n in enumerate(names)}
    )
    peer, peer_seconds = _once(partial(_agrum_em, frame, template))
    peer_tables = {
        name: peer.cpt(name).reorganize([name, *truth.parents[name][::-1]]).toarray()
        for name in names
    }

    def row(label: str, tables: Any, taken: float) -> list[str]:
        network = truth.with_tables({name: tables[name] for name in names})
        fit = network.log_probabilities_of_codes(held_out).mean()
        return [label, f"{taken:.3f}", f"{peer_seconds / taken:.0f}x", f"{fit:.4f}"]

    return Table(
        "Expectation maximisation",
        "The tables of alarm from 5,000 rows with 10% of the cells missing at random; one thread. "
        "pyAgrum stops at a relative change of 1e-4, sooner than Priora. The log likelihood is per "
        "row, on 20,000 others.",
        ["Learner", "CPU seconds", "Speed", "Held-out log likelihood"],
        [row("Priora", learned, seconds), row("pyAgrum", peer_tables, peer_seconds)],
    )


def _agrum_em(frame: pd.DataFrame, template: Any) -> Any:
    learner = gum.BNLearner(frame, template, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(0.25)
    learner.useEM(1e-4)
    return learner.learnParameters(template.dag())


def _growth() -> Table:
    rows = []
    cohorts = [_cohort(70_000, 12), _cohort(700_000, 12), _cohort(500, 1000)]
    for structure in ("naive", "tan", "search"):
        plan = NetworkPlan(structure, "hill_climb", calibrate=False)
        learn_model(_cohort(200, 5), plan, 0)
        costs = [_cost(partial(learn_model, cohort, plan, 0)) for cohort in cohorts]
        small, large, _ = costs
        ratios = f"{large[0] / small[0]:.1f}x, {large[1] / small[1]:.1f}x"
        cells = [f"{seconds:.2f} s, {size / 2**20:.0f} MiB" for seconds, size in costs]
        rows.append([structure, *cells[:2], ratios, cells[2]])
    return Table(
        "Learning from long and wide tables",
        "Cuts, graph and tables for synthetic measurements that come in correlated chains, with 2% "
        "of the cells missing. CPU time, and the peak memory allocated through Python and NumPy. "
        "The search is hill climbing.",
        ["Structure", "70,000 by 12", "700,000 by 12", "Growth", "500 by 1,000"],
        rows,
    )


def _cohort(rows: int, columns: int) -> Cohort:
    random = np.random.default_rng(0)
    labels = random.integers(2, size=rows)
    values = np.asfortranarray(random.normal(size=(rows, columns)))
    for column in range(columns):
        values[:, column] += values[:, column - 1] if column % 4 else labels * (column < 40)
    values[random.random(values.shape) < 0.02] = np.nan
    findings = tuple(Measurement(f"x{column}") for column in range(columns))
    codebook = Codebook(Category("class", ("well", "ill")), findings)
    return Cohort(codebook, values, labels, np.arange(rows))


def _cost(call: Callable[[], object]) -> Sequence[float]:
    seconds = cpu_seconds(call)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _once[Result](call: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return call(), time.process_time() - start

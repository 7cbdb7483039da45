"""Exact inference beside pyAgrum and pgmpy, from state names in to state names out."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from time import process_time
from tracemalloc import get_traced_memory, start, stop
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum
from pgmpy.inference import VariableElimination

from benchmarks.measure import Table, cpu_seconds
from priora import Network
from priora.engine import warm

NETWORKS = ("asia", "child", "alarm", "insurance", "hepar2", "win95pts", "andes", "pathfinder")
ENGINES = (gum.LazyPropagation, gum.ShaferShenoyInference, gum.VariableElimination)
HEADER = ("Network", "Priora", "pyAgrum", "pgmpy", "Against pyAgrum", "Against pgmpy")
ROWS = 10_000
DTYPES, SIZES = ("str", "category", "object"), (10, 100, 1000, ROWS)
PYAGRUM_METHOD = (
    "pyAgrum's time is the best of LazyPropagation, ShaferShenoyInference and "
    "VariableElimination, each made once and told its targets. One thread."
)

Query = tuple[tuple[str, ...], dict[str, str]]  # targets and findings
Answers = list[list[dict[str, float]]]
Times = tuple[float, float, float]  # seconds for Priora, pyAgrum and pgmpy


def tables() -> Iterator[Table]:
    gum.setNumberOfThreads(1)
    warm()
    folder = Path(os.environ["PRIORA_REFERENCE_DATA"]) / "networks"
    networks = {name: Network.load(folder / f"{name}.bif") for name in NETWORKS}
    yield compare(
        "One posterior",
        "Microseconds a query, over 8 random targets with 5 sampled patients each and 30-50% of "
        f"the variables observed. {PYAGRUM_METHOD}",
        {name: one_posterior(network) for name, network in networks.items()},
    )
    yield compare(
        "All marginals",
        "Microseconds for the posteriors of all unobserved variables, over 10 sampled patients "
        "with 30-50% observed; pgmpy is timed on the first.",
        {name: all_marginals(network) for name, network in networks.items()},
    )
    yield compare(
        "A table of patients",
        f"Microseconds a row, for a DataFrame of {ROWS:,} rows of state names with 20% of the "
        "cells unknown, over 3 random targets. The peers take a row at a time, and are timed on "
        "the first 20, already made into dicts.",
        {name: many_rows(network) for name, network in networks.items()},
    )
    yield column_types(networks)
    yield large_cliques()
    yield batch_memory(networks["alarm"])


def compare(title: str, method: str, times: dict[str, Times]) -> Table:
    rows = [
        [name, *(f"{t * 1e6:,.{2 * (t < 1e-4)}f}" for t in row)]
        + [f"{peer / row[0]:,.0f}x" for peer in row[1:]]
        for name, row in times.items()
    ]
    means = [geometric_mean(row[peer] / row[0] for row in times.values()) for peer in (1, 2)]
    rows.append(["Geometric mean", "", "", "", *(f"{mean:,.0f}x" for mean in means)])
    return Table(title, method, HEADER, rows)


def one_posterior(network: Network) -> Times:
    queries = random_queries(network, targets=8, patients=5, observed=(0.3, 0.5))
    ours = partial(ask_one, network, queries)
    return (
        cpu_seconds(ours, 0.1) / len(queries),
        pyagrum_seconds(network, queries, ours()),
        pgmpy_seconds(network, queries),
    )


def all_marginals(network: Network) -> Times:
    patients = [given for _, given in random_queries(network, 1, patients=10, observed=(0.3, 0.5))]
    queries = [(tuple(v for v in network.states if v not in given), given) for given in patients]
    expected = [list(network.marginals(given, targets).values()) for targets, given in queries]
    return (
        cpu_seconds(lambda: [network.marginals(given) for given in patients], 0.1) / len(queries),
        pyagrum_seconds(network, queries, expected),
        pgmpy_seconds(network, queries[:1]),
    )


def many_rows(network: Network) -> Times:
    frames, queries = batches(network)
    return (
        row_seconds(network, frames),
        pyagrum_seconds(network, queries, ask_one(network, queries)),
        pgmpy_seconds(network, queries[::4]),
    )


def column_types(networks: dict[str, Network]) -> Table:
    ratios = defaultdict(list)
    for network in networks.values():
        frames, queries = batches(network)
        theirs = pyagrum_seconds(network, queries, ask_one(network, queries))
        for dtype, count in product(DTYPES, SIZES):
            typed = {target: rows.head(count).astype(dtype) for target, rows in frames.items()}
            ratios[dtype, count].append(theirs / row_seconds(network, typed))
    return Table(
        "Types of column and sizes of table",
        "The same comparison with pyAgrum, as the geometric mean over the eight networks. Each "
        "column has a fixed cost, which matters in small tables.",
        ("Columns", *(f"{count:,} rows" for count in SIZES)),
        [
            [f"`{dtype}`", *(f"{geometric_mean(ratios[dtype, count]):,.0f}x" for count in SIZES)]
            for dtype in DTYPES
        ],
    )


def batches(network: Network) -> tuple[dict[str, pd.DataFrame], list[Query]]:
    """A table for each of three targets, and their first rows as queries for a peer."""
    rng = np.random.default_rng(0)
    frame = sample_with_missing(network, ROWS)
    frames = {str(t): frame.drop(columns=t) for t in rng.choice(frame.columns, 3, replace=False)}
    return frames, [
        ((target,), row.dropna().to_dict())
        for target, rows in frames.items()
        for _, row in rows.head(20).iterrows()
    ]


def row_seconds(network: Network, frames: dict[str, pd.DataFrame]) -> float:
    seconds = cpu_seconds(lambda: [network.posteriors(*pair) for pair in frames.items()], 0.2)
    return seconds / sum(map(len, frames.values()))


def large_cliques() -> Table:
    rows = []
    for name, network in generated_networks().items():
        graph = to_pyagrum(network)
        tree = gum.JunctionTreeGenerator().junctionTree(graph)
        clique = max(
            math.prod(graph.variable(v).domainSize() for v in tree.clique(c)) for c in tree.nodes()
        )
        for share in (0.0, 0.1, 0.4):
            queries = random_queries(network, targets=6, patients=1, observed=(share, share))
            run = partial(ask_one, network, queries)
            ours, theirs = (
                cpu_seconds(run, 0.1) / len(queries),
                pyagrum_seconds(network, queries, run()),
            )
            times = (f"{seconds * 1e3:,.3f}" for seconds in (ours, theirs))
            rows.append([name, f"{clique:,}", f"{share:.0%}", *times, f"{theirs / ours:,.1f}x"])
    return Table(
        "Large cliques",
        "Milliseconds a posterior on generated networks, over 6 random targets. The largest clique "
        "is that of pyAgrum's junction tree for the whole network. pgmpy is left out, as it has no "
        "bound on its memory. With nothing observed, pyAgrum reuses work from one target to the "
        "next.",
        ("Network", "Largest clique", "Observed", "Priora", "pyAgrum", "Against pyAgrum"),
        rows,
    )


def batch_memory(network: Network) -> Table:
    rows = []
    for count in (ROWS, 10 * ROWS, 100 * ROWS):
        frame = sample_with_missing(network, count)
        target = frame.pop(frame.columns[0]).name
        start()
        network.posteriors(str(target), frame)
        peak = get_traced_memory()[1]
        stop()
        rows.append([f"{count:,}", f"{peak / 2**20:,.1f}", f"{peak / count:,.0f}"])
    return Table(
        "Memory of a batch",
        "The peak that tracemalloc sees in `posteriors` on alarm.",
        ("Rows", "MB", "Bytes a row"),
        rows,
    )


def random_queries(
    network: Network, targets: int, patients: int, observed: tuple[float, float]
) -> list[Query]:
    rng = np.random.default_rng(0)
    records = iter(network.sample(targets * patients, seed=0).to_dict("records"))
    queries = []
    for target in rng.choice(list(network.states), targets, replace=False).tolist():
        others = [name for name in network.states if name != target]
        for _ in range(patients):
            record, count = next(records), round(rng.uniform(*observed) * len(network.states))
            seen = rng.choice(others, count, replace=False).tolist()
            queries.append(((target,), {name: record[name] for name in seen}))
    return queries


def sample_with_missing(network: Network, rows: int) -> pd.DataFrame:
    frame = network.sample(rows, seed=0)
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)


def generated_networks() -> dict[str, Network]:
    rng = np.random.default_rng(0)

    def network(parents: list[list[int]], states: int) -> Network:
        return Network(
            {f"v{v}": [f"s{s}" for s in range(states)] for v in range(len(parents))},
            {f"v{v}": [f"v{p}" for p in above] for v, above in enumerate(parents)},
            {
                f"v{v}": rng.dirichlet([1] * states, [states] * len(p))
                for v, p in enumerate(parents)
            },
        )

    def earlier(count: int, most: int) -> list[int]:
        return rng.permutation(count)[:most].tolist()

    side = 16
    grid = [[v - 1] * (v % side > 0) + [v - side] * (v >= side) for v in range(side * side)]
    layers = [[]] * 22 + [earlier(22, 4) for _ in range(100)]
    band = [[v - 1 - back for back in earlier(min(v, 9), 3)] for v in range(60)]
    return {
        "Band of 60 variables, 5 states": network(band, 5),
        "16 x 16 grid, 2 states": network(grid, 2),
        "80 variables, 3 parents, 2 states": network([earlier(v, 3) for v in range(80)], 2),
        "70 variables, 2 parents, 4 states": network([earlier(v, 2) for v in range(70)], 4),
        "22 diseases, 100 findings": network(layers, 2),
    }


def ask_one(network: Network, queries: Sequence[Query]) -> Answers:
    return [[network.posterior(targets[0], given)] for targets, given in queries]


def to_pyagrum(network: Network) -> Any:
    graph = gum.BayesNet()
    for name, labels in network.states.items():
        graph.add(gum.LabelizedVariable(name, name, list(labels)))
    for name, parents in network.parents.items():
        for parent in reversed(parents):  # pyAgrum's first axis varies fastest
            graph.addArc(parent, name)
        graph.cpt(name).fillWith(network.tables[name].ravel().tolist())
    return graph


def pyagrum_seconds(network: Network, queries: Sequence[Query], expected: Answers) -> float:
    """The best engine's time for a query, once it has agreed with Priora.

    Each run has a new engine, made off the clock, or it would only recall the last run's answers.
    """
    graph, best = to_pyagrum(network), math.inf
    for kind in ENGINES:
        deadline = process_time() + 0.15
        while process_time() < deadline:
            engine = kind(graph)
            began = process_time()
            answers = ask_pyagrum(engine, network, queries)
            best = min(best, process_time() - began)
        np.testing.assert_allclose(numbers(answers), numbers(expected), rtol=0, atol=1e-9)
    return best / len(queries)


def ask_pyagrum(engine: Any, network: Network, queries: Sequence[Query]) -> Answers:
    answers, previous = [], None
    for targets, given in queries:
        if len(targets) == 1 and targets != previous:  # by default it takes them all
            engine.setTargets(set(previous := targets))
        engine.setEvidence(given)
        engine.makeInference()
        found = [(network.states[v], engine.posterior(v).toarray().tolist()) for v in targets]
        answers.append([dict(zip(*pair, strict=True)) for pair in found])
    return answers


def pgmpy_seconds(network: Network, queries: Sequence[Query]) -> float:
    query: Callable[..., Any] = VariableElimination(network.to_pgmpy()).query

    def run() -> None:
        for targets, given in queries:
            for name in targets:
                factor = query([name], given, show_progress=False)
                dict(zip(factor.state_names[name], factor.values.tolist(), strict=True))

    return cpu_seconds(run, 0.1) / len(queries)


def numbers(answers: Answers) -> list[float]:
    return [p for answer in answers for posterior in answer for p in posterior.values()]

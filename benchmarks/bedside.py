"""A reply's extras: how often intervals cover, what the next test saves, and what they all cost."""

from collections.abc import Iterator
from functools import partial
from timeit import timeit

import numpy as np

from benchmarks.cohorts import real_cohorts
from benchmarks.measure import Table, cpu_seconds
from benchmarks.truths import (
    PLANTED,
    from_causes,
    from_network,
    from_normals,
    imported,
    naive,
    records_of,
)
from priora.diagnosis import EXTRAS, diagnose
from priora.diagnosis.next_test import next_tests
from priora.diagnosis.posterior import Diagnosis
from priora.model import RecordPosterior
from priora.numerics.arrays import normalised
from priora.scores import auc
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model

SIZES, PATIENTS = (200, 1000, 5000), 100
NETWORKS = (("asia", "bronc"), ("asia", "dysp"), ("child", "Disease"), ("alarm", "HYPOVOLEMIA"))
INTERACTING = ("A product beside main effects", "An exclusive-or of two signs")
SCREENING = "Default; normal measurements, at a prevalence of 0.1%"


def cover(draw, plan, rows, seed, patients=PATIENTS, prevalence=None):
    """The share of true probabilities inside their intervals, and the intervals' mean width.

    A `prevalence` is that of B, for a truth in which A and B are equally common.
    """
    model = learn_model(draw(rows, seed)[0], plan, seed)
    ends, truths = [], []
    for hidden in (0, 0.5):
        cohort, truth = draw(patients // 2, seed + 1000, hidden)
        site = prevalence and {"B": prevalence}
        replies = diagnose(model, records_of(cohort), include=["interval"], prevalence=site)
        if prevalence:
            truth = normalised(truth * [1 - prevalence, prevalence])
        ends += [[(end["low"], end["high"]) for end in r["interval"].values()] for r in replies]
        truths.append(truth)
    (low, high), truth = np.moveaxis(ends, 2, 0), np.vstack(truths)
    uncertain = (truth > 0) & (truth < 1)
    return ((low <= truth) & (truth <= high))[uncertain].mean(), (high - low).mean()


def coverage(repeats=20) -> Table:
    default, product, either = NetworkPlan(), *(PLANTED[name] for name in INTERACTING)
    alike = {
        "normal measurements": from_normals,
        "the same, correlated": partial(from_normals, correlation=0.5),
        "the same, 4% of them cases": partial(from_normals, share=0.04),
        "a product": partial(from_causes, product[0]),
        "an exclusive-or": partial(from_causes, either[0], binary=either[1]),
    }
    worlds = {
        "Default; naive, 2 classes": lambda seed: (partial(from_network, naive(seed)), default),
        "Default; naive, 4 classes": lambda s: (partial(from_network, naive(s, 10, 4)), default),
        **{f"Default; {name}": lambda _, d=draw: (d, default) for name, draw in alike.items()},
        SCREENING: lambda _: (from_normals, default),
        "Tree-augmented; naive": lambda s: (
            partial(from_network, naive(s)),
            NetworkPlan(structure="tan"),
        ),
    }
    for network, target in NETWORKS:
        truth, name = imported(network, target), f"{target} in {network}"
        draw = partial(from_network, truth)
        fixed = NetworkPlan(structure="fixed", arcs=tuple(truth.network.arcs))
        worlds[f"True graph; {name}"] = lambda _, world=(draw, fixed): world
        worlds[f"Default; {name}"] = lambda _, world=(draw, default): world
    rows = []
    for name, world in worlds.items():
        run = partial(cover, prevalence=0.001 if name == SCREENING else None)
        runs = [[run(*world(seed), size, seed) for seed in range(repeats)] for size in SIZES]
        rows.append([name, *(f"{share:.0%} ({width:.3f})" for share, width in np.mean(runs, 1))])
    return Table(
        "Coverage of the 90% interval",
        f"{repeats} cohorts from each known truth, and {PATIENTS} new patients for each, "
        "half of them with half their fields hidden. Mean widths are in brackets. "
        "With so few cohorts, a cell's standard error is up to 4 points.",
        ["Model; truth", *(f"{size:,} rows" for size in SIZES)],
        rows,
    )


def advised_order(model, values):
    """The step at which each finding is taken, if the next test is always the one advised."""
    known, steps = np.full_like(values, np.nan), np.full(len(values), len(values) - 1)
    untried, position = dict(model.codebook.position), model.codebook.position
    for step in range(len(values)):
        spans = model.spans(known[None])
        [posterior] = model.posteriors(spans)
        tests = next_tests(
            Diagnosis({}, RecordPosterior(model, spans[0], posterior), posterior, None)
        )
        advised = [test["field"] for test in tests if test["field"] in untried]
        column = position[name := next(iter(advised or untried))]
        known[column], steps[column] = values[column], step
        del untried[name]
    return steps


def findings_needed(cohort):
    """For the advised order, a fixed ranking, and the mean of ten random orders."""
    count, curves = len(cohort.codebook.findings), []
    for train, test in cohort.folds(5, 0):
        model = learn_model(cohort.take(train), NetworkPlan(), 0)
        values, labels = cohort.values[test], cohort.labels[test]
        information = np.zeros(count)
        for first in diagnose(model, [{}], include=["next_test"])[0]["next_test"]:
            information[model.codebook.position[first["field"]]] = first["information"]
        orders = [
            np.array([advised_order(model, row) for row in values]),
            np.argsort(np.argsort(-information, kind="stable")),
            *np.random.default_rng(0).random((10, *values.shape)).argsort(axis=2),
        ]
        revealed = [[np.where(o < k, values, np.nan) for k in range(count + 1)] for o in orders]
        curves.append([[auc(labels, model.probabilities(c)) for c in steps] for steps in revealed])
    advised, fixed, *random = np.mean(curves, axis=0)
    return [np.argmax(c >= c[-1] - 0.01) for c in (advised, fixed, np.mean(random, axis=0))]


def next_test(cohorts) -> Table:
    needed = {}
    for name, cohort in cohorts.items():
        sample = cohort.take(np.arange(min(len(cohort), 1000)))
        needed[name] = [len(cohort.codebook.findings), *findings_needed(sample)]
    needed["All"] = np.sum(list(needed.values()), axis=0)
    return Table(
        "Findings needed to come within 0.01 of full AUC",
        "Five folds, at most 1,000 rows. The fixed ranking is by each finding's own information.",
        ["Cohort", "Findings", "Next test", "Fixed ranking", "Random"],
        [[name, *map(str, counts)] for name, counts in needed.items()],
    )


def cost() -> Table:
    hepar2, rows = imported("hepar2", "Cirrhosis"), []
    cohort = from_network(hepar2, 256, 0, hidden=0.6)[0]
    engine = cpu_seconds(partial(hepar2.probabilities, cohort.values))
    reply = cpu_seconds(partial(diagnose, hepar2, records_of(cohort)))
    rows.append(
        [
            "hepar2, 40% known, in a batch",
            *(f"{t / 256e-6:.0f}" for t in (engine, reply)),
            "",
            "",
            "",
        ]
    )
    for findings, hidden in ((20, 0), (20, 0.5), (20, 0.9), (1000, 0.5)):
        model = learn_model(from_normals(500, 0, findings=findings)[0], NetworkPlan(), 0)
        patient = from_normals(1, 1, hidden, findings)[0]
        calls = [partial(model.probabilities, patient.values)]
        calls += [partial(diagnose, model, records_of(patient), include=i) for i in ((), EXTRAS)]
        [record] = records_of(patient)
        bounds = [(name, f">{value:.1f}") for name, value in record.items()]
        calls += [partial(diagnose, model, [record | dict(some)]) for some in (bounds[:1], bounds)]
        for call in calls:
            call()  # the first call may compile
        name = f"Default, {findings:,} measurements, {1 - hidden:.0%} known, alone"
        # One call is too short for the CPU clock.
        times = [cpu_seconds(partial(timeit, call, number=100)) / 100 for call in calls]
        rows.append([name, *(f"{seconds * 1e6:,.0f}" for seconds in times)])
    return Table(
        "Cost of a reply",
        "CPU microseconds for each record, without HTTP.",
        [
            "Model",
            "Probability",
            "Plain reply",
            "With all extras",
            "Plain, one bound",
            "Plain, all bounds",
        ],
        rows,
    )


def tables() -> Iterator[Table]:
    yield cost()
    yield coverage()
    yield next_test(dict(real_cohorts()))

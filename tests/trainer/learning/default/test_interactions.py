from dataclasses import replace

import numpy as np
import pytest

from benchmarks.truths import PLANTED, from_causes, from_network, from_normals, naive
from priora.codebook import Category
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.learning import arc_strengths
from tests.trainer.learning.default.fitting import fit


def pairs_of(model):
    return sorted(tuple(sorted(int(name[1:]) for name in arc)) for arc in model.interactions)


@pytest.mark.parametrize("name", PLANTED)
def test_just_the_planted_pairs_become_arcs_and_the_answers_are_near_the_truth(name):
    log_odds, binary, pairs = PLANTED[name]
    model = fit(from_causes(log_odds, 3000, 0, binary=binary)[0])
    assert pairs_of(model) == pairs
    new, truth = from_causes(log_odds, 5000, 1, binary=binary)
    assert log_loss(new.labels, model.probabilities(new.values)) < 1.03 * log_loss(
        new.labels, truth
    )
    new, truth = from_causes(log_odds, 200, 2, 0.4, binary=binary)
    assert np.abs(model.probabilities(new.values) - truth).mean() < 0.04


@pytest.mark.parametrize("seed", range(4))
def test_findings_that_only_go_together_get_no_arcs(seed):
    assert not fit(from_normals(3000, seed, 0.1, correlation=0.7)[0]).interactions
    assert not fit(from_network(naive(seed, classes=4), 3000, seed)[0]).interactions


def test_categories_with_no_order_interact_too():
    random = np.random.default_rng(0)
    cohort = from_causes(lambda x: x[0], 3000, 0, findings=6)[0]
    cohort.values[:, :3] = random.integers(3, size=(3000, 3))
    alike = cohort.values[:, 0] == cohort.values[:, 1]
    findings = (
        *(Category(f"m{at}", tuple("abc")) for at in range(3)),
        *cohort.codebook.findings[3:],
    )
    labels = (random.random(3000) < np.where(alike, 0.8, 0.2)).astype(np.intp)
    model = fit(
        replace(cohort, codebook=replace(cohort.codebook, findings=findings), labels=labels)
    )
    assert pairs_of(model) == [(0, 1)]
    assert (
        np.abs(model.probabilities(cohort.values)[:, 1] - np.where(alike, 0.8, 0.2)).mean() < 0.03
    )


def test_a_cycle_of_interactions_loses_its_weakest():
    cohort = from_causes(lambda x: x[0] * x[1] + x[1] * x[2] + 0.4 * x[0] * x[2], 5000, 0)[0]
    assert pairs_of(fit(cohort)) == [(0, 1), (1, 2)]


def test_copies_of_a_few_patients_make_no_arcs():
    cohort = from_normals(80, 0)[0].take(np.arange(80).repeat(25))
    assert not fit(cohort).interactions


def test_arcs_are_strong_where_the_truth_has_them_and_weak_elsewhere():
    cohort = from_causes(lambda x: x[0] * x[1] + x[2], 2000, 0, findings=6)[0]
    strengths = arc_strengths(cohort, NetworkPlan(), 0)
    [pair] = fit(cohort).interactions
    assert min(strengths[pair], *(strengths["class", f"m{at}"] for at in range(3))) > 0.95
    assert max(strengths["class", f"m{at}"] for at in range(3, 6)) < 0.5

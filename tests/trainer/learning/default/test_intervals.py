from functools import partial

import numpy as np
import pytest

from benchmarks.bedside import cover
from benchmarks.truths import (
    PLANTED,
    from_causes,
    from_network,
    from_normals,
    imported,
    measured,
    naive,
    records_of,
)
from priora.diagnosis import diagnose
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model
from tests.trainer.learning.default.fitting import fit


def ends(model, records, name="B", **options):
    replies = diagnose(model, records, include=["interval"], **options)
    return np.array([[*reply["interval"][name].values()] for reply in replies])


@pytest.mark.parametrize("structure", ["auto", "naive"])
def test_intervals_cover_the_truth_nine_times_in_ten_and_narrow_with_rows(structure):
    plan = NetworkPlan(structure=structure)
    few, many = (
        np.mean([cover(partial(from_network, naive(s)), plan, rows, s) for s in range(25)], axis=0)
        for rows in (200, 2000)
    )
    assert 0.85 <= few[0] <= 0.95
    assert 0.85 <= many[0] <= 0.95
    assert many[1] < few[1] / 2


@pytest.mark.parametrize(
    ("draw", "prevalence"),
    [
        (from_normals, None),
        (from_normals, 0.001),
        (partial(from_normals, correlation=0.5), None),
        (partial(from_causes, PLANTED["A product beside main effects"][0]), None),
    ],
    ids=["independent", "at low prevalence", "correlated", "interacting"],
)
def test_intervals_cover_the_truth_along_measurements(draw, prevalence):
    shares = [cover(draw, NetworkPlan(), 3000, seed, 60, prevalence)[0] for seed in range(15)]
    assert 0.85 <= np.mean(shares) <= 0.95


@pytest.mark.usefixtures("reference_data")
def test_intervals_cover_the_truth_where_subtypes_miss_some_dependence():
    draw = partial(from_network, imported("alarm", "HYPOVOLEMIA"))
    shares = [cover(draw, NetworkPlan(), 5000, seed, patients=60)[0] for seed in range(8)]
    assert 0.85 <= np.mean(shares) <= 0.95


def test_with_nothing_known_the_interval_is_about_the_base_rates_own():
    cohort = from_normals(400, 0, share=0.3)[0]
    share = cohort.labels.mean()
    reach = 1.645 * np.sqrt(share * (1 - share) / 400)
    assert ends(fit(cohort), [{}])[0] == pytest.approx([share - reach, share + reach], abs=0.01)


@pytest.mark.parametrize("prevalence", [None, {"B": 0.00005}])
def test_a_separable_cohort_gets_intervals_that_narrow_with_evidence(prevalence):
    labels = np.arange(2000) % 2
    values = np.random.default_rng(0).normal(size=(2000, 6)) + 6 * labels[:, None]
    records = [{f"m{at}": 6.5 for at in range(known)} for known in (1, 3, 6)]
    lows = ends(fit(measured(values, labels)), records, prevalence=prevalence)[:, 0]
    assert lows[0] < lows[1] < lows[2]
    assert lows[2] > 0.9


def test_repeated_rows_of_one_patient_do_not_add_confidence():
    cohort = from_normals(100, 0)[0]
    once, repeated = (
        np.diff(ends(learn_model(rows, NetworkPlan(bins=6), 0), records_of(cohort)[:20])).mean()
        for rows in (cohort, cohort.take(np.arange(100).repeat(8)))
    )
    assert repeated == pytest.approx(once, rel=0.15)


def test_a_prevalence_moves_the_ends_of_an_interval_by_bayes_rule():
    model, record = fit(from_normals(4000, 0)[0]), {"m6": 1.0, "m7": 0.1}
    [cohorts], [site] = (
        ends(model, [record], prevalence={"B": share})
        for share in (float(model.base_rate[1]), 0.02)
    )
    shift = 0.02 / 0.98 * model.base_rate[0] / model.base_rate[1]
    assert site == pytest.approx(cohorts * shift / (cohorts * shift + 1 - cohorts))

from functools import partial

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.truths import from_causes, from_normals, measured, records_of
from priora.diagnosis import diagnose
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model, update_model
from tests.trainer.learning.default.fitting import fit

correlated = partial(from_normals, correlation=0.5)


def error(model, draw, hidden):
    cohort, truth = draw(500, 99, hidden)
    return np.abs(model.probabilities(cohort.values) - truth).mean()


@pytest.mark.parametrize(
    "draw", [correlated, partial(from_causes, lambda x: 2 * x[0] * x[1] + x[2])]
)
def test_an_update_comes_close_to_a_refit_and_narrows_the_intervals(draw):
    cohort = draw(4000, 0)[0]
    first = fit(cohort.take(np.arange(400)))
    updated, refit = (
        update_model(first, cohort.take(np.arange(400, 4000)), NetworkPlan()),
        fit(cohort),
    )
    assert updated.base_rate == pytest.approx(refit.base_rate)
    assert updated.interactions == first.interactions
    for hidden in (0, 0.5):
        assert error(updated, draw, hidden) < min(
            error(first, draw, hidden), error(refit, draw, hidden) + 0.01
        )
    before, after = (
        np.mean([r["interval"]["B"]["high"] - r["interval"]["B"]["low"] for r in replies])
        for model in (first, updated)
        for replies in [diagnose(model, records_of(cohort)[:50], include=["interval"])]
    )
    assert after < 0.6 * before


def test_many_updates_of_one_row_do_not_wear_the_model_down():
    cohort = correlated(320, 0)[0]
    first = model = fit(cohort.take(np.arange(300)))
    for row in range(300, 320):
        model = update_model(model, cohort.take(np.array([row])), NetworkPlan())
    for hidden in (0, 0.5):
        assert error(model, correlated, hidden) < error(first, correlated, hidden) + 0.005


def test_an_idle_finding_stays_idle():
    cohort = from_normals(400, 0)[0]
    model = update_model(learn_model(cohort, NetworkPlan(), 0, ["m7"]), cohort, NetworkPlan())
    assert not [arc for arc in model.network.arcs if "m7" in arc]


@pytest.mark.parametrize("side", [1, -1])
def test_new_rows_beyond_the_knots_get_knots_of_their_own(side):
    def cohort(seed, highest):
        random = np.random.default_rng(seed)
        values = random.uniform(0, [highest, 1], (3000, 2))
        return measured(side * values, random.random(3000) < expit(values[:, 0] - 3))

    updated = update_model(fit(cohort(0, 2)), cohort(1, 8), NetworkPlan())
    sweep = np.array([0.5, 1.9, 2.1, 3, 5, 7])
    risks = updated.probabilities(np.column_stack([side * sweep, np.full(6, np.nan)]))[:, 1]
    assert risks == pytest.approx(expit(sweep - 3), abs=0.1)

"""Risk along one measurement: smooth, sharp where the truth is, and monotone on request."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from benchmarks.cohorts import real_cohorts
from benchmarks.truths import SMOOTH, from_causes, from_normals, measured
from priora.codebook import BLANK
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model, update_model
from tests.trainer.learning.default.fitting import fit


def along(model, values, others=np.nan, column=0, label=1):
    rows = np.full((len(values), len(model.codebook.findings)), others)
    rows[:, column] = values
    return model.probabilities(rows)[:, label]


def declared(cohort, column=0, **keys):
    findings = list(cohort.codebook.findings)
    findings[column] = replace(findings[column], **keys)
    return replace(cohort, codebook=replace(cohort.codebook, findings=tuple(findings)), positive=1)


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_truth_is_followed_into_its_tails_without_steps(name):
    sweep, truth = np.linspace(*norm.ppf([0.005, 0.995]), 1000), SMOOTH[name]
    cohorts = (from_causes(lambda x: truth(x[0]) + x[1], 3000, s, findings=4)[0] for s in range(7))
    risks = np.array([along(fit(cohort), sweep, others=0.0) for cohort in cohorts])
    assert np.abs(np.diff(risks)).max() < 0.01
    assert np.median(np.abs(risks - expit(truth(sweep))).max(axis=1)) < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_risk_goes_on_rising_in_the_long_tail_of_a_small_cohort(seed):
    cohort = from_causes(lambda x: x[0] + 0.5 * x[1] - 1, 300, seed, findings=4)[0]
    cohort.values[:, 0] = 1.1 * np.exp(0.6 * cohort.values[:, 0])
    high, highest = along(fit(cohort), [2.5, 10], others=0.0)
    assert highest > high + 0.05


def test_one_mistyped_value_does_not_bend_the_curve():
    cohort = from_causes(lambda x: x[0], 1000, 0, findings=2)[0]
    sweep, spoilt = np.linspace(-2, 2, 50), cohort.values.copy()
    spoilt[cohort.labels.argmin(), 0] = 1e6
    clean = along(fit(cohort), sweep)
    assert along(fit(replace(cohort, values=spoilt)), sweep) == pytest.approx(clean, abs=0.04)


def test_a_threshold_in_a_tail_stays_sharp():
    values = np.random.default_rng(0).uniform(0, 100, (1000, 1))
    model = fit(measured(values, values[:, 0] >= 97))
    assert along(model, [96.5, 97.5]) == pytest.approx([0, 1], abs=0.1)


def test_a_threshold_among_other_effects_stays_sharp():
    cohort = from_causes(lambda x: 2.5 * (x[0] > 0.6) + x[1] - 1.5, 3000, 0, findings=4)[0]
    risks = along(fit(cohort), [-1, 0.55, 0.65, 1.5], others=0.0)
    assert risks == pytest.approx(expit([-1.5, -1.5, 1, 1]), abs=0.07)


@pytest.mark.usefixtures("reference_data")
def test_tsh_has_its_threshold_and_glucose_has_none():
    cohorts = dict(real_cohorts())
    thyroid, pima = fit(cohorts["Hypothyroid"]), fit(cohorts["Pima"])
    well = along(thyroid, [5.9, 6.2], column=thyroid.codebook.position["TSH"], label=0)
    assert well[0] > 0.99 > 0.4 > well[1]
    steps = np.diff(along(pima, np.arange(80.0, 199), column=pima.codebook.position["plas"]))
    assert 0 < steps.min() < steps.max() < 0.015


@pytest.mark.parametrize(
    ("cuts", "plan", "states"), [((0.0, 1.0), NetworkPlan(), 3), (None, NetworkPlan(bins=4), 4)]
)
def test_a_study_that_asks_for_bins_gets_one_risk_for_each(cuts, plan, states):
    cohort = declared(from_causes(lambda x: x[0] + x[1], 1000, 0, findings=3)[0], cuts=cuts)
    risks = along(learn_model(cohort, plan, 0), np.linspace(-3, 3, 100))
    assert len(set(risks.tolist())) == states


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("classes", [2, 3])
def test_monotone_holds_whatever_else_is_known_and_after_an_update(direction, classes):
    def cohort(seed):
        """The truth is a bowl that a partner tilts, and the measurement follows another."""
        random = np.random.default_rng(seed)
        values = random.normal(size=(2000, 4))
        values[:, 0] = 0.7 * (values[:, 0] - values[:, 2])
        x = values.T
        ill = random.random(2000) < expit(x[0] ** 2 + x[0] * x[1] + 2 * x[2] - 1)
        labels = np.where(ill, 1, 2 * (classes > 2) * (x[0] + x[3] > 0))
        return declared(measured(values, labels, "ABC"[:classes]), monotone=direction)

    fitted, random = fit(cohort(0)), np.random.default_rng(0)
    for model in fitted, update_model(fitted, cohort(1), NetworkPlan()):
        for _ in range(100):
            others = np.where(random.random(4) < 0.5, np.nan, 1.5 * random.normal(size=4))
            risks = along(model, np.linspace(-4, 4, 200), others)
            assert (direction * np.diff(risks)).min() > -1e-12
        assert np.ptp(along(model, [-3, 3], 0.0)) > 0.1


def test_monotone_costs_little_where_it_is_true():
    cohort = from_causes(lambda x: x[0] + x[1], 2000, 0, findings=3)[0]
    new, truth = from_causes(lambda x: x[0] + x[1], 500, 1, 0.3, findings=3)
    assert np.abs(fit(declared(cohort, monotone=1)).probabilities(new.values) - truth).mean() < 0.03


def test_a_blank_has_its_own_risk_apart_from_the_scale():
    cohort = from_causes(lambda x: np.where(x[1] > 0, -3, 1.5 * x[0]), 4000, 0, findings=3)[0]
    cohort.values[cohort.values[:, 1] > 0, 0] = BLANK
    model = fit(declared(cohort, blank="not measured").narrowed(["m0", "m2"]))
    expected = [*expit([-3, -1.5, 1.5]), cohort.labels.mean()]
    assert along(model, [BLANK, -1, 1, np.nan]) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("columns", [[0], range(6)])
def test_a_monotone_finding_that_others_repeat_still_counts_in_full_alone(columns):
    cohort = from_normals(3000, 0, correlation=0.7, shifts=[1.5] * 6)[0]
    for column in columns:
        cohort = declared(cohort, column, monotone=1)
    values = np.array([-1.5, -0.5, 0.5, 1.5])
    assert along(fit(cohort), values) == pytest.approx(expit(1.5 * values), abs=0.06)


def test_a_partner_does_not_keep_a_slope_that_made_up_for_a_forbidden_one():
    cohort, new = (from_normals(3000, s, correlation=0.9, shifts=[0.3, 1.0])[0] for s in (0, 1))
    loss = log_loss(new.labels, fit(declared(cohort, monotone=1)).probabilities(new.values))
    partner_alone = expit(new.values[:, 1])
    assert loss < log_loss(new.labels, np.column_stack([1 - partner_alone, partner_alone])) + 0.015


def test_tests_that_are_left_out_together_count_once_and_each_alone_in_full():
    cohort = from_normals(3000, 0, shifts=[0.1] * 12)[0]
    skipped = np.random.default_rng(1).random(3000) < np.where(cohort.labels, 0.3, 0.7)
    cohort.values[skipped] = BLANK
    for column in range(12):
        cohort = declared(cohort, column, blank="not measured")
    model = fit(cohort)
    risks = [along(model, [BLANK], others)[0] for others in (np.nan, BLANK)]
    assert risks == pytest.approx([0.3, 0.3], abs=0.04)
    assert model.network.posterior("m1", {"m0": "not measured"})["not measured"] > 0.9

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

from benchmarks.truths import from_causes, from_network, from_normals, measured, naive, records_of
from priora.codebook import Category
from priora.diagnosis import EXTRAS, diagnose
from priora.model import load_model, model_files
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model
from priora_trainer.learning.default import training_set
from tests.trainer.learning.default.fitting import fit

contrasted = partial(from_normals, correlation=0.9, shifts=[0.5, -0.5, 0, 0, 0, 0])


def test_it_comes_close_to_the_true_posterior_on_whole_and_partial_records():
    model = fit(from_normals(2000, 0)[0])
    for hidden in (0, 0.6):
        cohort, truth = from_normals(1000, 1, hidden)
        assert np.abs(model.probabilities(cohort.values) - truth).mean() < 0.03


def copied(copies):
    truth = naive(3, findings=1)
    cohort, posteriors = from_network(truth, 3000, 0)
    findings = tuple(replace(truth.codebook.findings[0], name=f"c{at}") for at in range(copies))
    codebook = replace(cohort.codebook, findings=findings)
    return replace(cohort, codebook=codebook, values=cohort.values.repeat(copies, 1)), posteriors


def test_ten_copies_of_a_finding_count_as_one_and_each_alone_counts_in_full():
    cohort, posteriors = copied(10)
    model = fit(cohort)
    for known in (1, 4, 10):
        values = np.where(np.arange(10) < known, cohort.values, np.nan)
        assert model.probabilities(values) == pytest.approx(posteriors, abs=0.04)


def test_the_next_test_passes_over_a_finding_that_repeats_a_known_one():
    cohort = from_normals(2000, 0, shifts=[1.5, 1.5, 0.7])[0]
    cohort.values[:, 1] = cohort.values[:, 0] + np.random.default_rng(1).normal(0, 0.1, 2000)
    first, then = diagnose(fit(cohort), [{}, {"m0": 0.2}], include=["next_test"])
    assert first["next_test"][-1]["field"] == then["next_test"][0]["field"] == "m2"
    assert then["next_test"][1]["information"] < then["next_test"][0]["information"] / 4


@pytest.mark.parametrize(("hidden", "error"), [(0, 0.07), (0.4, 0.11)])
def test_a_contrast_between_correlated_measurements_is_found_and_survives_gaps(hidden, error):
    cohort, truth = contrasted(1000, 1, hidden)
    assert np.abs(fit(contrasted(300, 0)[0]).probabilities(cohort.values) - truth).mean() < error


def test_gaps_in_the_cohort_do_not_inflate_correlated_findings():
    draw = partial(from_normals, correlation=0.7, shifts=[1.2] * 6)
    cohort, truth = draw(1000, 1)
    assert np.abs(fit(draw(3000, 0, 0.4)[0]).probabilities(cohort.values) - truth).mean() < 0.035


@pytest.mark.parametrize("rows", [600, 30_000])
def test_the_tables_are_within_sampling_error_and_the_base_rate_is_exact(rows):
    cohort = from_normals(rows, 0, correlation=0.6, share=0.2)[0]
    model, inside = fit(cohort), []
    for finding, values in zip(model.codebook.findings, cohort.values.T, strict=True):
        for label, name in enumerate("AB"):
            nearest = np.abs(values[cohort.labels == label, None] - finding.knots).argmin(axis=1)
            table = list(model.network.posterior(finding.name, {"class": name}).values())
            low, high = binom.interval(0.95, len(nearest), table)
            counts = np.bincount(nearest, minlength=len(table))
            inside.extend((low <= counts) & (counts <= high))
    assert np.mean(inside) >= 0.95
    assert model.network.posterior("class")["B"] == pytest.approx(cohort.labels.mean(), abs=1e-12)


def test_pure_noise_stays_near_the_base_rate():
    random = np.random.default_rng(0)
    cohort = measured(random.normal(size=(1400, 10)), random.integers(2, size=1400))
    answers = fit(cohort.take(np.arange(400))).probabilities(cohort.values[400:])
    assert log_loss(cohort.labels[400:], answers) < np.log(2) + 0.025


def test_many_columns_of_noise_do_not_drown_the_few_that_matter():
    random = np.random.default_rng(1)
    values, labels = random.normal(size=(1300, 200)), random.integers(2, size=1300)
    values[:, :4] += labels[:, None]
    train = measured(values, labels).take(np.arange(300))
    wide, narrow = (
        log_loss(labels[300:], fit(cohort).probabilities(values[300:, : cohort.values.shape[1]]))
        for cohort in (train, train.narrowed(["m0", "m1", "m2", "m3"]))
    )
    assert wide < narrow + 0.03


def test_a_wide_table_of_findings_that_repeat_each_other_is_not_overconfident():
    draw = partial(from_normals, correlation=0.5, shifts=[1.0] * 400)
    model = fit(draw(500, 0)[0])
    for hidden in (0, 0.98):
        cohort, truth = draw(500, 1, hidden)
        assert np.abs(model.probabilities(cohort.values) - truth).mean() < 0.1


def test_a_differential_of_many_classes_comes_close_to_the_truth():
    random = np.random.default_rng(0)
    chances, labels = random.beta(0.5, 1.5, (60, 40)), random.integers(60, size=4000)
    signs = (random.random((4000, 40)) < chances[labels]).astype(float)
    cohort = measured(signs, labels, [f"d{at}" for at in range(60)])
    findings = tuple(Category(f"m{at}", ("no", "yes")) for at in range(40))
    cohort = replace(cohort, codebook=replace(cohort.codebook, findings=findings))
    odds = np.exp(signs @ np.log(chances.T) + (1 - signs) @ np.log1p(-chances.T))[3000:]
    best = log_loss(labels[3000:], odds / odds.sum(axis=1, keepdims=True))
    answers = fit(cohort.take(np.arange(3000))).probabilities(signs[3000:])
    assert log_loss(labels[3000:], answers) < best + 0.15


def test_a_cohort_too_large_to_keep_whole_keeps_its_rare_class_and_its_base_rate(monkeypatch):
    monkeypatch.setattr(training_set, "_MAX_ROWS", 2000)
    cohort, (new, truth) = (
        from_normals(20_000, 0, share=0.03)[0],
        from_normals(20_000, 1, share=0.03),
    )
    assert cohort.labels[training_set.kept_rows(cohort, 0)].sum() == cohort.labels.sum()
    answers = fit(cohort).probabilities(new.values)
    assert answers[:, 1].mean() == pytest.approx(truth[:, 1].mean(), rel=0.15)
    assert np.abs(answers - truth).mean() < 0.008


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize("columns", [0, 1, 2, 3, 4])
def test_constant_and_empty_columns_and_tiny_classes_give_finite_answers(rows, columns):
    steps = np.arange(rows)
    values = np.column_stack([np.ones(rows), np.full(rows, np.nan), steps, steps % 2])[:, :columns]
    cohort = measured(values, steps // 38, "ABC")
    for reply in diagnose(fit(cohort), records_of(cohort)[:2], include=EXTRAS):
        json.dumps(reply, allow_nan=False)
        assert min(reply["probabilities"].values()) > 0
        assert reply["prediction"] == "A"


@pytest.mark.parametrize("unit", [1e-200, 1e-7, 1e9, 1e290])
def test_a_measurements_unit_changes_next_to_nothing(unit):
    cohort = from_normals(500, 0, findings=3)[0]
    scaled = fit(replace(cohort, values=cohort.values * unit)).probabilities(cohort.values * unit)
    assert np.abs(scaled - fit(cohort).probabilities(cohort.values)).mean() < 0.01


def test_the_order_of_the_columns_changes_nothing():
    cohort = from_causes(lambda x: 2 * x[0] * x[1] + x[2], 1000, 0, 0.1, findings=25)[0]
    codebook = replace(cohort.codebook, findings=cohort.codebook.findings[::-1])
    one, other = fit(cohort), fit(replace(cohort, codebook=codebook, values=cohort.values[:, ::-1]))
    assert one.interactions == other.interactions != []
    answers = other.probabilities(cohort.values[:, ::-1])
    assert one.probabilities(cohort.values) == pytest.approx(answers, abs=1e-6)


def test_idle_findings_have_no_arcs_and_change_no_answer():
    cohort = from_normals(400, 0)[0]
    model = learn_model(cohort, NetworkPlan(), 0, unselected=["m7", "m0"])
    assert not [arc for arc in model.network.arcs if {"m7", "m0"} & {*arc}]
    without = np.where(np.isin(np.arange(8), [0, 7]), np.nan, cohort.values)
    assert model.probabilities(cohort.values) == pytest.approx(model.probabilities(without))


def test_a_column_called_subtype_keeps_its_name():
    cohort = from_normals(200, 0, findings=2, correlation=0.6)[0]
    findings = (replace(cohort.codebook.findings[0], name="subtype"), cohort.codebook.findings[1])
    model = fit(replace(cohort, codebook=replace(cohort.codebook, findings=findings)))
    assert model.network.parents["subtype"] == ("class", "subtype_")


def test_a_model_answers_alike_after_a_trip_through_its_files():
    fitted = fit(from_causes(lambda x: 2 * x[0] * x[1] + x[2], 1000, 0)[0])
    records = [{"m2": 1.0, "m1": ">0", "m0": -1.0}, {}]
    replies = diagnose(load_model(model_files(fitted).__getitem__), records, include=EXTRAS)
    assert replies == diagnose(fitted, records, include=EXTRAS)


def test_a_bound_alone_has_the_risk_of_the_patients_within_it():
    cohort = from_causes(lambda x: 1.5 * x[0] + x[1], 20_000, 0, findings=3)[0]
    model, values = fit(cohort), cohort.values[:, 0]
    for bound, within in (
        (">0.7", values > 0.7),
        ("<-1", values < -1),
        ("0 to <1", values // 1 == 0),
    ):
        [reply] = diagnose(model, [{"m0": bound}])
        assert reply["probabilities"]["B"] == pytest.approx(cohort.labels[within].mean(), abs=0.015)


def test_a_bound_above_a_heap_at_zero_leaves_the_heap_out():
    random = np.random.default_rng(0)
    values = random.exponential(size=(4000, 2)) * (random.random((4000, 2)) < 0.4)
    labels = random.random(4000) < expit(3 * (values[:, 0] > 0) - 2)
    [reply] = diagnose(fit(measured(values, labels)), [{"m0": ">0"}])
    assert reply["probabilities"]["B"] == pytest.approx(expit(1), abs=0.04)


def test_a_strict_bound_leaves_out_the_patients_on_it_and_an_inclusive_one_does_not():
    random = np.random.default_rng(0)
    values = random.choice(5, (8000, 2), p=[0.1, 0.1, 0.6, 0.1, 0.1]).astype(float)
    labels = random.random(8000) < expit(1.5 * values[:, 0] - 4)
    model, own = fit(measured(values, labels)), values[:, 0]
    for bound, within in (">2", own > 2), (">=2", own >= 2), ("<2", own < 2), ("<=2", own <= 2):
        [reply] = diagnose(model, [{"m0": bound}])
        assert reply["probabilities"]["B"] == pytest.approx(labels[within].mean(), abs=0.02)


@pytest.mark.parametrize("sites", [4, 8])
def test_a_finding_that_tells_the_sites_apart_does_no_harm(sites):
    def draw(seed):
        """Sites differ in their share of cases, in no order of their numbers."""
        cohort = from_normals(2000, seed, findings=5)[0]
        order = np.argsort(cohort.labels + np.random.default_rng(seed).normal(0, 1.5, 2000))
        cohort.values[order, 0] = np.arange(2000) * sites // 2000 * 3 % sites
        return cohort

    cohort, new = draw(0), draw(1)
    plain, grouped = (
        log_loss(new.labels, fit(rows).probabilities(new.values))
        for rows in (cohort, replace(cohort, groups=cohort.values[:, 0].astype(np.intp)))
    )
    assert grouped < plain + 0.01


def test_one_patient_copied_a_hundred_times_counts_once():
    cohort = from_normals(300, 0, share=0.3)[0]
    odd = np.where(cohort.labels, cohort.values.sum(axis=1), np.inf).argmin()
    copied = cohort.take(np.r_[np.arange(300), [odd] * 100])
    once, often = (
        diagnose(fit(rows), records_of(cohort), prevalence={"B": 0.3}) for rows in (cohort, copied)
    )
    risks = np.array([[reply["probabilities"]["B"] for reply in each] for each in (once, often)])
    assert np.abs(risks[0] - risks[1]).mean() < 0.04
    assert risks[1, odd] < risks[0, odd] + 0.1

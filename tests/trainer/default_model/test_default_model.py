import json
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.bedside import cover, from_network, from_normals, imported, naive, records_of
from priora.codebook import Category, Codebook, Measurement
from priora.diagnosis import EXTRAS, diagnose
from priora.model import load_model, model_files
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.default_model import fit_default_model, update_default_model


def fit(cohort):
    return fit_default_model(cohort, NetworkPlan(), 0)


def served(model, values):
    return model.probabilities(model.codebook.encode(values))


def measured(values, labels, classes="AB"):
    findings = tuple(Measurement(f"m{at}") for at in range(values.shape[1]))
    codebook = Codebook(Category("class", tuple(classes)), findings)
    return Cohort(codebook, values, np.asarray(labels), np.arange(len(labels)))


def test_it_comes_close_to_the_true_posterior_on_whole_and_partial_records():
    model = fit(from_normals(2000, 0)[0])
    for hidden in (0, 0.6):
        cohort, truth = from_normals(1000, 1, hidden)
        assert np.abs(served(model, cohort.values) - truth).mean() < 0.04


def test_ten_copies_of_a_finding_count_as_one_and_each_alone_counts_in_full():
    truth = naive(3, findings=1)
    cohort, posteriors = from_network(truth, 3000, 0)
    copies = tuple(replace(truth.codebook.findings[0], name=f"c{at}") for at in range(10))
    codebook = replace(cohort.codebook, findings=copies)
    model = fit(replace(cohort, codebook=codebook, values=cohort.values.repeat(10, axis=1)))
    assert model.calibration.redundancy > 5
    for known in (1, 4, 10):
        values = np.where(np.arange(10) < known, cohort.values, np.nan)
        assert served(model, values) == pytest.approx(posteriors, abs=0.04)


def sized(rows, seed, hidden=0.0):
    """Six measurements that follow body size, with the first raised in B and the second lowered.
    The true posterior is the linear discriminant of those that are known."""
    random, shifts = np.random.default_rng(seed), np.array([0.5, -0.5, 0, 0, 0, 0])
    labels, covariance = random.integers(2, size=rows), 0.9 + 0.1 * np.eye(6)
    values = random.multivariate_normal(np.zeros(6), covariance, rows)
    values += shifts * (labels[:, None] - 0.5)
    values[random.random(values.shape) < hidden] = np.nan
    odds = [
        row[known] @ np.linalg.solve(covariance[np.ix_(known, known)], shifts[known])
        for row, known in zip(values, ~np.isnan(values), strict=True)
    ]
    return measured(values, labels), expit(odds)


@pytest.mark.parametrize(("hidden", "error"), [(0, 0.1), (0.4, 0.14)])
def test_a_contrast_between_correlated_measurements_is_found_and_survives_gaps(hidden, error):
    cohort, truth = sized(1000, 1, hidden)
    assert np.abs(served(fit(sized(300, 0)[0]), cohort.values)[:, 1] - truth).mean() < error


def test_the_served_score_puts_unknown_findings_where_the_known_ones_predict_them():
    model = fit(sized(300, 0)[0])
    weighting, known = model.calibration, np.array([True, False, True, True, False, False])
    terms = [weighting.terms[name] for name in model.codebook.position]
    codes = np.where(known, [12, 0, 3, 9, 0, 0], -1).astype(np.int32)
    loadings, shares = np.array([t.loadings for t in terms]), np.array([t.share for t in terms])
    covariance = loadings @ loadings.T + np.diag([t.uniqueness for t in terms])
    places = np.array([term.positions[code] for term, code in zip(terms, codes, strict=True)])
    regression = np.linalg.solve(covariance[np.ix_(known, known)], places[known])
    places[~known] = covariance[np.ix_(~known, known)] @ regression

    lifts = model.lifts[model.cells.of(codes)]
    together = [t.weight for t in terms] @ lifts + places @ [t.slopes for t in terms]
    beyond = np.array([term.weight for term in terms]) - 1 / weighting.redundancy
    together += (~known * places * beyond) @ [term.trends for term in terms]
    own = shares[known]
    company = (own.sum() - own @ own / own.sum()) / (1 - shares @ shares)
    blend = weighting.redundancy * company / (1 + (weighting.redundancy - 1) * company)
    odds = model.base_rate * np.exp(
        (1 - blend) * lifts.sum(axis=0) + blend * (together + weighting.offsets)
    )
    assert model.probabilities(codes[None])[0] == pytest.approx(odds / odds.sum())


def test_pushes_are_shapley_values_when_findings_stand_in_for_each_other():
    model, record = fit(sized(300, 0)[0]), {"m0": 1.0, "m1": ">0", "m3": -0.5}
    pushes = dict.fromkeys(record, 0.0)
    for order in permutations(record):
        replies = diagnose(model, [{name: record[name] for name in order[:k]} for k in range(4)])
        gains = np.diff([reply["probabilities"]["B"] for reply in replies])
        for name, gain in zip(order, gains, strict=True):
            pushes[name] += gain / 6
    [reply] = diagnose(model, [record], include=["explanation"])
    found = {each["field"]: each["pushes"]["B"] for each in reply["explanation"]["findings"]}
    assert found == pytest.approx(pushes)


def test_the_tables_stay_within_sampling_error_of_the_frequencies():
    cohort = from_normals(600, 0)[0]
    model = fit(cohort)
    for finding, codes in zip(
        model.codebook.findings, model.codebook.encode(cohort.values).T, strict=True
    ):
        cases = codes[cohort.labels == 1]
        table = np.array(list(model.network.posterior(finding.name, {"class": "B"}).values()))
        errors = np.bincount(cases, minlength=len(table)) / len(cases) - table
        assert (np.abs(errors) < 3 * np.sqrt(table / len(cases))).all()


def test_a_sharp_threshold_in_a_tail_gets_its_own_cut():
    values = np.random.default_rng(0).uniform(0, 100, (1000, 1))
    model = fit(measured(values, (values[:, 0] >= 97).astype(int)))
    assert served(model, np.array([[96.0], [98.0]]))[:, 1] == pytest.approx([0, 1], abs=0.2)


def test_pure_noise_stays_near_the_base_rate():
    random = np.random.default_rng(0)
    cohort = measured(random.normal(size=(1400, 10)), random.integers(2, size=1400))
    model = fit(cohort.take(np.arange(400)))
    assert log_loss(cohort.labels[400:], served(model, cohort.values[400:])) < np.log(2) + 0.025


def test_many_columns_of_noise_do_not_drown_the_few_that_matter():
    random = np.random.default_rng(1)
    values, labels = random.normal(size=(1300, 200)), random.integers(2, size=1300)
    values[:, :4] += labels[:, None]
    train = measured(values, labels).take(np.arange(300))
    wide, narrow = (
        log_loss(labels[300:], served(fit(cohort), values[300:, : cohort.values.shape[1]]))
        for cohort in (train, train.narrowed(["m0", "m1", "m2", "m3"]))
    )
    assert wide < narrow + 0.03


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize("columns", [0, 1, 2, 3])
def test_constant_and_empty_columns_and_tiny_classes_give_finite_answers(rows, columns):
    values = np.column_stack([np.ones(rows), np.full(rows, np.nan), np.arange(rows)])[:, :columns]
    cohort = measured(values, np.arange(rows) // 38, "ABC")
    for reply in diagnose(fit(cohort), records_of(cohort)[:2], include=EXTRAS):
        json.dumps(reply, allow_nan=False)
        assert min(reply["probabilities"].values()) > 0
        assert reply["prediction"] == "A"


def test_the_order_of_the_columns_changes_nothing():
    cohort = from_normals(200, 0, hidden=0.1)[0]
    codebook = replace(cohort.codebook, findings=cohort.codebook.findings[::-1])
    backwards = replace(cohort, codebook=codebook, values=cohort.values[:, ::-1])
    assert fit(backwards).calibration == fit(cohort).calibration


def test_repeated_rows_of_one_patient_do_not_add_confidence():
    cohort = from_normals(100, 0)[0]
    repeated, records = cohort.take(np.arange(100).repeat(8)), records_of(cohort)[:20]

    def width(rows):
        model = fit_default_model(rows, NetworkPlan(bins=6), 0)
        ends = [reply["interval"]["A"] for reply in diagnose(model, records, include=["interval"])]
        return np.mean([end["high"] - end["low"] for end in ends])

    assert width(repeated) == pytest.approx(width(cohort), rel=0.15)


def test_an_update_gives_the_tables_of_a_refit():
    cohort = from_network(naive(0), 600, 0)[0]
    updated = update_default_model(
        fit(cohort.take(np.arange(300))), cohort.take(np.arange(300, 600))
    )
    for name, table in fit(cohort).network.tables.items():
        assert updated.network.tables[name] == pytest.approx(table)


def test_extras_describe_the_served_number_after_a_trip_through_files():
    fitted = fit(from_normals(300, 0)[0])
    model = load_model(model_files(fitted).__getitem__)
    record, site = {"m7": 1.0, "m6": ">0", "m2": -1.0}, {"B": 0.05}
    [reply] = diagnose(model, [record], include=EXTRAS, prevalence=site)
    assert [reply] == diagnose(fitted, [record], include=EXTRAS, prevalence=site)
    name = reply["explanation"]["class"]
    moved = sum(finding["push"] for finding in reply["explanation"]["findings"])
    assert reply["base_rate"][name] + moved == pytest.approx(reply["probabilities"][name])
    assert (
        reply["interval"]["B"]["low"] < reply["probabilities"]["B"] < reply["interval"]["B"]["high"]
    )
    test = reply["next_test"][0]
    for result in test["results"]:
        [after] = diagnose(model, [record | {test["field"]: result["value"]}], prevalence=site)
        assert result["probabilities"] == pytest.approx(after["probabilities"])


def test_intervals_allow_for_the_width_of_the_bins():
    shares = [cover(from_normals, NetworkPlan(), 4000, seed, patients=40)[0] for seed in range(10)]
    assert 0.85 <= np.mean(shares) <= 0.95


def test_a_bound_alone_is_the_networks_evidence_over_its_bins():
    model = fit(from_normals(300, 0)[0])
    age = model.codebook.findings[7]
    joint = model.base_rate * model.network.tables["m7"][:, age.allowed(">0")].sum(axis=1)
    assert diagnose(model, [{"m7": ">0"}])[0]["probabilities"]["B"] == pytest.approx(
        joint[1] / joint.sum()
    )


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


@pytest.mark.usefixtures("reference_data")
def test_classes_that_one_finding_separates_get_narrow_intervals():
    draw = partial(from_network, imported("win95pts", "Problem1"))
    replies = diagnose(fit(draw(2000, 0)[0]), records_of(draw(50, 1)[0]), include=["interval"])
    ends = [end for reply in replies for end in reply["interval"].values()]
    assert np.mean([end["high"] - end["low"] for end in ends]) < 0.1


def test_independent_findings_have_no_misfit():
    assert fit(from_network(naive(0), 2000, 0)[0]).calibration.misfit == 0


def test_a_diagnosis_that_no_sum_can_express_gets_an_interval_that_says_so():
    values = np.random.default_rng(0).integers(2, size=(3000, 2))
    model = fit(measured(values.astype(float), values[:, 0] ^ values[:, 1]))
    both, one = diagnose(model, [{"m0": 1, "m1": 0}, {"m0": 1}], include=["interval"])
    assert both["interval"]["B"]["high"] > 0.99
    assert one["interval"]["B"] == pytest.approx({"low": 0.5, "high": 0.5}, abs=0.05)


def test_a_prevalence_moves_the_ends_of_an_interval_by_bayes_rule():
    model = fit(from_normals(4000, 0)[0])
    model = replace(model, calibration=replace(model.calibration, misfit=0.1))
    cohorts, site = (
        diagnose(model, [{"m6": 0.1, "m7": 0.1}], include=["interval"], prevalence={"B": share})[0]
        for share in (float(model.base_rate[1]), 0.02)
    )
    shift = 0.02 / 0.98 * model.base_rate[0] / model.base_rate[1]
    for side, end in cohorts["interval"]["B"].items():
        assert site["interval"]["B"][side] == pytest.approx(end * shift / (end * shift + 1 - end))


@pytest.mark.usefixtures("reference_data")
def test_intervals_cover_the_truth_where_findings_depend_on_each_other():
    draw = partial(from_network, imported("alarm", "HYPOVOLEMIA"))
    shares = [cover(draw, NetworkPlan(), 5000, seed, patients=60)[0] for seed in range(8)]
    assert 0.85 <= np.mean(shares) <= 0.95


@pytest.mark.usefixtures("reference_data")
def test_dependent_findings_leave_a_misfit_even_where_the_rival_does_no_better():
    truth = imported("asia", "dysp")
    assert all(fit(from_network(truth, 5000, seed)[0]).calibration.misfit > 0 for seed in range(6))

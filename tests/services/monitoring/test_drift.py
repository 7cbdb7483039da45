import math

import numpy as np
import pytest

from priora.codebook import Category, Codebook, Measurement
from priora_api.monitoring.drift import Distribution, drift
from priora_api.monitoring.input_drift import field_figures
from priora_api.monitoring.reference import DriftReference


def alarms(reference_law, live_law, cohort, window, comparisons, trials=300):
    """How often one field alarms, when the cohort and the window are both drawn afresh."""
    rng = np.random.default_rng(0)

    def sample(patients, marginal):
        return Distribution.of(rng.multinomial(patients, marginal).tolist())

    drifts = (
        drift(sample(window, live_law), sample(cohort, reference_law), comparisons)
        for _ in range(trials)
    )
    return np.mean([each.drifted for each in drifts])


LAWS = [[0.5, 0.5], [0.98, 0.02], [0.2] * 5, [0.02] * 50]


@pytest.mark.parametrize("marginal", LAWS, ids=len)
@pytest.mark.parametrize(("cohort", "window"), [(15, 20), (15, 1000), (5000, 20), (200, 1000)])
def test_an_unshifted_field_does_not_alarm_however_small_the_samples(marginal, cohort, window):
    assert alarms(marginal, marginal, cohort, window, comparisons=1) <= 0.01


def test_a_shift_at_the_tolerance_alarms_no_more_often_than_promised():
    assert alarms([0.5, 0.5], [0.55, 0.45], 5000, 1000, comparisons=1, trials=2000) <= 0.01


def test_a_shift_of_one_standard_deviation_alarms_among_thirty_fields():
    quartiles_moved = [0.047, 0.112, 0.214, 0.627]  # N(1, 1) in the quartiles of N(0, 1)

    assert alarms([0.25] * 4, quartiles_moved, 200, 1000, comparisons=60) > 0.99


def test_the_margin_against_a_known_law_is_the_exact_binomial_one():
    found = drift(
        Distribution.of([20, 0]), Distribution(np.array([0.3, 0.7]), math.inf), comparisons=5
    )

    # Twenty of twenty has the chance p ** 20, and 1% is shared by 5 comparisons of 2 sets.
    assert (found.distance, found.at_least) == pytest.approx((0.7, 0.001 ** (1 / 20) - 0.3))


def test_a_rare_state_that_takes_over_is_seen_among_thousands():
    reference, live = [1] * 3000, [0] * 2999 + [500]

    assert drift(Distribution.of(live), Distribution.of(reference), comparisons=60).drifted


def test_a_cohort_of_repeated_visits_is_no_surer_than_its_patients():
    live = Distribution.of([750, 250])

    assert drift(live, Distribution.of([200, 200]), comparisons=10).drifted
    assert not drift(live, Distribution.of([200, 200], rows_per_patient=10), comparisons=10).drifted


def live_drift(fevers, groups):
    """The drift of `fever` from an even split. Its blank state is sent by name."""
    fever = Measurement("fever", cuts=(), blank="not measured")
    codebook = Codebook(Category("ill", ("no", "yes")), (fever,))
    reference = DriftReference("cohort", states={"fever": Distribution.of([5000, 5000])})
    records = [
        {"fever": 38 if high else "not measured", "group": int(group)}
        for high, group in zip(fevers, groups, strict=True)
    ]
    return field_figures(codebook, reference, records, "group")[0]["drift"]


def test_records_from_four_hospitals_are_worth_all_their_patients():
    rng = np.random.default_rng(0)
    fevers = rng.random(400) < 0.75

    by_hospital = live_drift(fevers, rng.integers(4, size=400))

    assert by_hospital.drifted
    assert by_hospital == live_drift(fevers, range(400))


def test_repeated_records_of_four_patients_are_worth_four():
    patients = np.arange(400) // 100

    assert not live_drift(patients > 0, patients).drifted

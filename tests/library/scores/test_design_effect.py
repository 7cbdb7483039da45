import numpy as np
import pytest

from priora.codebook import BLANK
from priora.scores.design_effect import row_weights, rows_per_patient


def visits(correlation, people=300, each=5):
    random, person = np.random.default_rng(0), np.arange(people).repeat(each)
    own, noise = random.normal(size=(people, 8))[person], random.normal(size=(len(person), 8))
    labels = person % 2
    return correlation**0.5 * own + (1 - correlation) ** 0.5 * noise + np.c_[labels], labels, person


@pytest.mark.parametrize("correlation", [0, 0.5, 0.8, 1])
def test_visits_have_about_kishs_design_effect(correlation):
    assert rows_per_patient(*visits(correlation)) == pytest.approx(1 + 4 * correlation, abs=0.35)


def test_exact_copies_count_once_however_many_there_are():
    values, labels, _ = visits(0, people=4, each=1)
    rows = np.repeat([0, 1, 2, 3], [1, 2, 1, 50])

    weights = row_weights(values[rows], labels[rows], rows)

    assert np.bincount(rows, weights) == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize("rows", [400, 40_000])
def test_hospitals_that_differ_in_prevalence_and_case_mix_count_as_their_rows(rows):
    random = np.random.default_rng(0)
    site = random.integers(4, size=rows)
    labels = (random.random(rows) < np.array([0.36, 0.46, 0.75, 0.93])[site]).astype(int)
    values = random.normal(size=(rows, 8)) + 0.5 * random.normal(size=(4, 8))[site] + np.c_[labels]

    assert rows_per_patient(values, labels, site) < 1.1
    assert rows_per_patient(values, None, site) < 1.1


def test_unknowns_blanks_and_the_order_of_columns_do_not_matter():
    values, labels, person = visits(0.8)
    gaps = np.random.default_rng(1).random(values.shape)
    values[gaps < 0.2], values[gaps > 0.8], values[:, 0] = np.nan, BLANK, np.nan

    found = rows_per_patient(values, labels, person)

    assert found == pytest.approx(4.2, abs=0.35)
    assert found == pytest.approx(rows_per_patient(values[:, ::-1], labels, person))

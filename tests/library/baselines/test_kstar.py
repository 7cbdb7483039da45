import numpy as np
import pytest
from scipy.optimize import brentq

from priora.baselines.kstar import KStar


def transformation_probabilities(column, value, nominal, blend):
    known = column[~np.isnan(column)]
    gaps = known != value if nominal else np.abs(known - value)
    gaps = gaps * 1.0 - np.min(gaps * 1.0)
    nearest = np.sum(gaps == 0)
    if np.isnan(value) or nearest == len(known):
        return np.ones(len(column))

    def excess(rate):
        chances = np.exp(-rate * gaps)
        return chances.sum() ** 2 / (chances**2).sum() - nearest - blend * (len(known) - nearest)

    chances = np.exp(-brentq(excess, 0, 1e6) * gaps)
    probabilities = np.full(len(column), chances.mean())
    probabilities[~np.isnan(column)] = chances
    return probabilities


@pytest.mark.parametrize("blend", [0.05, 0.2, 0.9])
def test_kstar_is_the_papers_formula_by_brute_force(blend):
    random, states = np.random.default_rng(0), [0, 0, 4, 2]
    table = np.c_[random.lognormal(size=80), random.integers([9, 3, 2], size=(80, 3))]
    table[random.random(table.shape) < 0.15] = np.nan
    train, labels = table[:60], np.arange(60) % 3
    records = np.r_[table[60:], [[500, -4, 3, 0], [1, 2.5, 0, 1]]]
    scores = [
        np.bincount(
            labels,
            np.prod(
                [
                    *map(
                        transformation_probabilities,
                        train.T,
                        each,
                        states,
                        [blend] * 4,
                        strict=True,
                    )
                ],
                axis=0,
            ),
        )
        for each in records
    ]
    found = KStar(blend, states).fit(train, labels).predict_proba(records)
    np.testing.assert_allclose(found, scores / np.sum(scores, axis=1, keepdims=True), atol=1e-6)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priora_trainer.cohort import Cohort


def folds(labels, groups, count, seed=0):
    cohort = Cohort(None, np.zeros((len(labels), 0)), np.array(labels), np.array(groups))
    return cohort.folds(count, seed)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=2, max_size=60).filter(
        lambda rows: len({group for _, group in rows}) > 1
    ),
    st.integers(2, 8),
)
def test_every_row_is_held_out_once_and_no_group_is_split(rows, count):
    labels, groups = np.array(rows).T
    found = folds(labels, groups, count)
    assert len(found) == min(count, len(set(groups)))
    assert sorted(np.concatenate([test for _, test in found])) == list(range(len(rows)))
    for training, test in found:
        assert len(test) > 0
        assert len(training) + len(test) == len(rows)
        assert not set(groups[training]) & set(groups[test])


@pytest.mark.parametrize("each", [1, 3])
def test_each_class_is_spread_evenly_even_if_it_is_smaller_than_the_folds(each):
    labels = np.repeat([0] * 53 + [1] * 21 + [2] * 2, each)
    found = folds(labels, np.arange(len(labels)) // each, 5)
    counts = np.array([np.bincount(labels[test], minlength=3) for _, test in found])
    assert (np.ptp(counts, axis=0) <= each).all()


def test_groups_of_very_different_sizes_give_folds_of_about_one_size():
    sizes = np.random.default_rng(0).geometric(0.1, 200)
    groups = np.repeat(np.arange(200), sizes)
    lengths = [len(test) for _, test in folds(groups % 2, groups, 5)]
    assert max(lengths) < 1.25 * min(lengths)


def test_the_seed_decides_the_folds():
    def first(seed):
        return folds(np.arange(50) % 2, np.arange(50), 5, seed)[0][1].tolist()

    assert first(0) == first(0) != first(1)

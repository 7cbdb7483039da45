import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from priora_trainer.estimators.fitting import single_threaded, stratified_sample
from tests.trainer.baselines.cohorts import cohort_of


def test_a_sample_keeps_proportions_and_the_rarest_class():
    cohort = cohort_of([0] * 750 + [1] * 249 + [2])
    assert np.bincount(stratified_sample(cohort, 100, seed=0).labels).tolist() == [75, 24, 1]


def test_fitting_holds_every_library_to_one_thread():
    with threadpool_limits(2), single_threaded():
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}

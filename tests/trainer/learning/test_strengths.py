from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from priora.model import model_files
from priora_trainer.learning import arc_strengths, learn_model
from priora_trainer.learning.strengths import learn_with_strengths
from tests.trainer.learning.examples import CLINIC, cohort_of, learn, patients, study_of


@pytest.mark.parametrize("structure", ["auto", "tan", "search", "pc"])
def test_true_arcs_are_strong_and_an_arc_imposed_on_noise_is_weak(structure):
    frame, keys = patients(2000), {"structure": structure, "bootstrap": 20}
    if structure in ("search", "pc"):
        keys["arcs"] = [["disease", "noise"]]
    strengths = arc_strengths(cohort_of(frame), study_of(**keys).network, seed=0)
    arcs = {arc for arc in learn(frame, **keys).network.arcs if "subtype" not in arc}
    assert strengths.keys() == arcs
    assert strengths["disease", "noise"] < 0.3
    true = [share for arc, share in strengths.items() if {arc, arc[::-1]} & {*CLINIC.arcs}]
    assert len(true) >= 4
    assert min(true) > 0.9


def test_repeated_rows_of_few_patients_are_resampled_as_patients():
    few = pd.DataFrame({"disease": list("00001111"), "sign": list("aaabbbba")})
    cohort = cohort_of(few.loc[few.index.repeat(50)])
    with_sites_ungrouped = replace(cohort, groups=np.arange(400) // 50)
    plan = study_of().network
    assert arc_strengths(cohort, plan, 0)["disease", "sign"] == pytest.approx(1)
    assert arc_strengths(with_sites_ungrouped, plan, 0)["disease", "sign"] < 0.97


def test_the_bootstrap_can_be_turned_off():
    assert arc_strengths(cohort_of(patients(50)), study_of(bootstrap=0).network, 0) == {}


@pytest.mark.parametrize("unselected", [[], ["noise"]])
@pytest.mark.parametrize("keys", [{}, {"bootstrap": 0}, {"structure": "tan", "bootstrap": 3}])
def test_learning_a_model_and_its_strengths_together_equals_learning_them_apart(keys, unselected):
    cohort, plan = cohort_of(patients(300)), study_of(**keys).network
    model, strengths = learn_with_strengths(cohort, plan, 0, unselected)
    assert model_files(model) == model_files(learn_model(cohort, plan, 0, unselected))
    active = cohort.narrowed([name for name in cohort.codebook.position if name not in unselected])
    assert strengths == arc_strengths(active, plan, 0)

import numpy as np
import pandas as pd
import pytest

from tests.trainer.learning.examples import ARCS, CLINIC, learn, patients


def test_em_reaches_the_closed_form_for_a_parent_missing_at_random():
    # P(disease) comes from all rows and P(x | disease) from those that have x: Anderson (1957).
    rows = [("a", "0")] * 30 + [("b", "0")] * 10 + [("a", "1")] * 5 + [("b", "1")] * 15
    frame = pd.DataFrame(rows + [(None, "1")] * 40, columns=["x", "disease"])
    model = learn(frame, structure="fixed", arcs=[["x", "disease"]], smoothing="none")
    assert model.network.tables["x"] == pytest.approx([0.45, 0.55], abs=1e-3)
    assert model.counts["disease"].sum() == pytest.approx(100)


def test_em_learns_when_no_row_is_complete():
    frame = patients(9000)
    for turn, name in enumerate(["smoker", "old", "fever"]):
        frame.loc[turn::3, name] = None
    network = learn(frame, structure="fixed", arcs=ARCS).network
    for truth in ({"smoker": "yes", "old": "no"}, {"sweats": "yes", "cough": "no"}):
        expected = CLINIC.posterior("disease", truth)
        assert network.posterior("disease", truth) == pytest.approx(expected, abs=0.03)


def test_rows_that_lack_a_childless_finding_do_not_count_as_having_shown_it():
    frame = patients(500, missing=0.3)
    model = learn(frame, structure="fixed", arcs=ARCS)
    assert model.counts["sweats"].sum() == pytest.approx(frame.sweats.count())


@pytest.mark.parametrize("structure", ["naive", "tan", "search"])
def test_a_finding_that_one_class_never_has_says_little_about_it(structure):
    frame = patients(2000)
    frame.loc[frame.disease == "yes", "noise"] = None
    network = learn(frame, structure=structure).network
    for state in ("no", "yes"):
        after = network.posterior("disease", {"noise": state})
        assert after == pytest.approx(network.posterior("disease"), abs=0.05)


def test_a_latent_cause_is_found_behind_its_effects():
    random = np.random.default_rng(0)
    cause = random.random(4000) < 0.3
    names = ["a", "b", "c", "disease"]
    frame = pd.DataFrame({name: cause ^ (random.random(4000) < 0.1) for name in names})
    model = learn(frame, structure="fixed", latent={"h": [1, 2]}, arcs=[["h", n] for n in names])
    assert sorted(model.network.tables["h"]) == pytest.approx([0.3, 0.7], abs=0.03)
    assert sorted(model.network.tables["a"][:, 1]) == pytest.approx([0.1, 0.9], abs=0.03)
    assert "h" not in model.codebook.position

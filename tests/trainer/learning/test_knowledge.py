import re
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from priora.diagnosis import diagnose
from priora.errors import ImpossibleEvidence, InvalidInput
from priora.model import load_model, model_files
from priora.study import load_study
from priora_trainer.learning import expert_model, update_model
from tests.trainer.learning.examples import cohort_of, learn, patients, study_of

YES_NO = {"states": ["no", "yes"]}
TEST = {
    "variables": {"disease": YES_NO, "test": YES_NO},
    "arcs": [["disease", "test"]],
    "probabilities": {
        "disease": {"yes": 0.1},
        "test": [
            {"when": {"disease": "yes"}, "then": {"yes": 0.9}, "equivalent_sample_size": 50},
            {"then": {"yes": 0.2}},
        ],
    },
}
ROWS = pd.DataFrame({"disease": ["yes"] * 10, "test": ["no"] * 10})


def test_elicited_figures_alone_make_a_model_that_can_be_stored_and_served():
    model = load_model(model_files(expert_model(study_of(**TEST))).__getitem__)
    [answer] = diagnose(model, [{"test": "yes"}])
    assert answer["probabilities"]["yes"] == pytest.approx(0.09 / (0.09 + 0.18))


def test_data_refines_each_row_by_its_equivalent_sample_size():
    study = study_of(**TEST)
    expert = expert_model(study)
    for model in learn(ROWS, **TEST), update_model(expert, cohort_of(ROWS, study), study.network):
        assert model.network.tables["disease"][1] == pytest.approx((1 + 10) / (10 + 10))
        assert model.network.tables["test"][:, 1] == pytest.approx([0.2, 45 / 60])


def test_a_column_that_the_expert_left_out_joins_as_a_finding():
    model = learn(ROWS.assign(rash=["a", "b"] * 5), **TEST)
    assert set(model.network.arcs) == {("disease", "test"), ("disease", "rash")}


def test_the_documented_study_gives_its_documented_answer():
    page = (Path(__file__).parents[3] / "docs" / "learning.md").read_text()
    [text] = [block for block in re.findall(r"```yaml\n(.*?)```", page, re.S) if "latent" in block]
    network = expert_model(load_study(YAML(typ="safe", pure=True).load(text))).network
    evidence = {"age": ">=60", "smoking": "current", "exertional_pain": "yes"}
    expected = 0.3 * 0.7 / (0.3 * 0.7 + 0.7 * 0.1)
    assert network.posterior("coronary_disease", evidence)["yes"] == pytest.approx(expected)


@pytest.mark.parametrize("smoothing", ["backoff", "bdeu", "none"])
def test_an_impossible_combination_stays_impossible_through_smoothing_and_em(smoothing):
    frame = patients(400, missing=0.2)
    frame = frame[(frame.fever != "no") | (frame.sweats != "yes")]
    rule = {"fever": "no", "sweats": "yes"}
    model = learn(frame, arcs=[["fever", "sweats"]], impossible=[rule], smoothing=smoothing)
    with pytest.raises(ImpossibleEvidence):
        model.network.posterior("disease", rule)


def test_an_impossible_state_gives_its_probability_to_the_others():
    keys = TEST | {
        "variables": {"disease": YES_NO, "test": {"states": ["low", "mid", "high"]}},
        "impossible": [{"disease": "no", "test": "high"}],
        "probabilities": {"disease": {"yes": 0.1}, "test": {"low": 0.6}},
    }
    table = expert_model(study_of(**keys)).network.tables["test"]
    assert table.ravel() == pytest.approx([0.75, 0.25, 0, 0.6, 0.2, 0.2])


def chances(**tables):
    return {"probabilities": TEST["probabilities"] | tables}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"structure": "serch"}, "Did you mean 'search'"),
        ({"arcs": [["disease", "test"], ["test", "disease"]]}, "form a cycle"),
        ({"forbidden": [["disease", "test"]]}, "also under `forbidden`"),
        ({"tiers": ["test", "disease"]}, "later tier"),
        ({"tiers": ["disease", ["test", "disease"]]}, "listed twice"),
        ({"arcs": []}, r"add \[disease, test\]"),
        ({"forbidden": [["tset", "disease"]]}, "Did you mean 'test'"),
        ({"latent": {"disease": ["a", "b"]}}, "is a column"),
        ({"latent": {"h": ["a", "b"]}}, "has no child"),
        ({"latent": {"h": 3}}, "two or more states"),
        ({"latent": {"h": ["a", "b"]}, "structure": "pc"}, "never observed"),
        ({"impossible": [{"test": ["no", "yes"], "disease": "no"}]}, "Every state of 'test'"),
        ({"impossible": [{"test": "?"}]}, "being unknown"),
        (chances(disease={"yess": 0.1}), "Did you mean 'yes'"),
        (chances(disease={"yes": 0.6, "no": 0.6}), "add up to 1.2"),
        (chances(disease={"yes": 0.2, "no": 0.6}), "add up to 0.8"),
        (chances(disease={"yes": 0.2, "YES": 0.6}), "twice"),
        (chances(disease={"yes": 10}), "less than or equal to 1"),
        (chances(test=TEST["probabilities"]["test"][:1]), "no probabilities when disease = no"),
        ({"variables": {"disease": YES_NO, "test": {"unit": "g"}}}, "`states` or its `cuts`"),
    ],
)
def test_knowledge_that_cannot_hold_is_refused_with_the_reason(change, message):
    with pytest.raises(InvalidInput, match=message):
        expert_model(study_of(**TEST | change))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arcs": [["fevr", "sweats"]]}, "Did you mean 'fever'"),
        ({"tiers": [["blank"], ["disease"]]}, "left out of the model. It has no values"),
        ({"impossible": [{"fever": "no", "disease": "yes"}]}, r"but \d+ of the rows have it"),
        ({"impossible": [{"fever": "no", "twin": "yes"}]}, r"Add arcs such as \[fever, twin\]"),
        ({"probabilities": {"level": {"<5": 0.5}}}, "Give it `cuts`"),
    ],
)
def test_knowledge_that_does_not_fit_the_cohort_is_refused(keys, message):
    frame = patients(100)
    with pytest.raises(InvalidInput, match=message):
        learn(frame.assign(twin=frame.fever, blank=None, level=range(100)), **keys)

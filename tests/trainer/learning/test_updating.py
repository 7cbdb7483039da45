import numpy as np
import pandas as pd
import pytest

from priora.errors import InvalidInput
from priora.model import Model, load_model, model_files
from priora_trainer.learning import update_model
from priora_trainer.learning.tempering import tempered
from tests.trainer.learning.examples import ARCS, CLINIC, cohort_of, learn, patients, study_of


def update(model, frame, **keys):
    stored = load_model(model_files(model).__getitem__)
    return update_model(
        stored, cohort_of(frame, codebook=stored.codebook), study_of(**keys).network
    )


@pytest.mark.parametrize("smoothing", ["backoff", "bdeu", "none"])
@pytest.mark.parametrize(
    "probabilities", [{}, {"fever": [{"when": {"disease": "no"}, "then": {"yes": 0.3}}]}]
)
def test_updating_twice_equals_refitting_on_all_rows(smoothing, probabilities):
    frame = patients(90)
    keys = {
        "structure": "fixed",
        "arcs": ARCS,
        "smoothing": smoothing,
        "probabilities": probabilities,
    }
    updated = update(update(learn(frame[:20], **keys), frame[20:50], **keys), frame[50:], **keys)
    for name, table in learn(frame, **keys).network.tables.items():
        assert updated.network.tables[name] == pytest.approx(table, abs=1e-12)


def test_updating_with_incomplete_rows_comes_close_to_refitting():
    frame, keys = patients(3000, missing=0.2), {"structure": "fixed", "arcs": ARCS}
    updated = update(learn(frame[:1000], **keys), frame[1000:], **keys)
    for name, table in learn(frame, **keys).network.tables.items():
        assert updated.network.tables[name] == pytest.approx(table, abs=0.01)


def test_each_row_of_an_imported_table_is_worth_the_equivalent_sample_size():
    model, frame = Model.of_network(CLINIC, "disease"), patients(30).assign(smoker="yes", old="no")
    model = update(update(model, frame[:10], equivalent_sample_size=20), frame[10:])
    assert model.network.tables["smoker"][1] == pytest.approx((20 * 0.4 + 30) / 50)
    assert model.network.tables["disease"][0] == pytest.approx(CLINIC.tables["disease"][0])


def test_an_imported_zero_survives_incomplete_rows():
    network = CLINIC.with_tables({"sweats": [[1, 0], [0.2, 0.8]]})
    frame = network.sample(200, seed=0).astype(object)
    frame.loc[::2, "fever"] = None
    assert update(Model.of_network(network, "disease"), frame).network.tables["sweats"][0, 1] == 0


def test_a_default_model_keeps_its_knots_and_terms_and_follows_the_new_rows():
    frame = patients(400).assign(level=np.arange(400.0))
    model = learn(frame[:100])
    updated = update(model, frame[100:].assign(disease="yes"))
    ill = (frame.disease[:100] == "yes").sum() + 300
    assert updated.base_rate[1] == pytest.approx(ill / 400)
    assert updated.regression.factors.tolist() == model.regression.factors.tolist()
    before, after = model.codebook.findings[-1], updated.codebook.findings[-1]
    assert after.knots[: len(before.knots)] == before.knots
    assert (after.knots[-1] > 390, after.seen) == (True, (0, 399))


def test_a_tempered_model_takes_new_rows_in_its_counts_and_is_tempered_again():
    frame = patients(600)
    frame = frame.assign(**{f"copy{n}": frame.cough for n in range(5)})
    keys = {"structure": "naive"}
    model = learn(frame[:200], **keys)

    updated = update(update(model, frame[200:400], **keys), frame[400:], **keys)

    expected = tempered(learn(frame, calibrate=False, **keys), model.power)
    assert updated.power == model.power < 0.5
    for name, table in expected.network.tables.items():
        assert updated.network.tables[name] == pytest.approx(table, abs=1e-9)


def test_a_latent_variable_keeps_its_meaning():
    keys = {"structure": "fixed", "latent": {"h": ["a", "b"]}}
    keys["arcs"] = [["h", name] for name in ("disease", "fever", "sweats")]
    frame = patients(2000)
    model = learn(frame[:1500], **keys)
    updated = update(model, frame[1500:], **keys)
    assert updated.counts["h"].sum() == pytest.approx(2000)
    assert updated.network.tables["fever"] == pytest.approx(model.network.tables["fever"], abs=0.03)


def test_rows_read_through_another_codebook_are_refused():
    other = cohort_of(pd.DataFrame({"disease": ["no", "yes"], "cough": ["dry", "wet"]}))
    with pytest.raises(InvalidInput, match="own codebook"):
        update_model(learn(patients(50)), other, study_of().network)

"""What holds for every classifier in the catalogue."""

from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from priora import scores
from priora.baselines import CLASSIFIERS, Baseline
from priora.baselines.catalogue import Span
from priora.baselines.predictors import LabelledFeatures
from priora.codebook import Category
from priora.study.baselines import Selection, Tuning
from priora_trainer.baselines import Candidate
from priora_trainer.estimators.fitting import fit_encoding, fit_predictor, single_threaded
from tests.library.baselines.samples import modules_after_serving
from tests.trainer.baselines.cohorts import clinic, cohort_of, reversed_columns

TRAIN, TEST = clinic(), clinic(400, seed=1)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(params=CLASSIFIERS)
def name(request):
    package = CLASSIFIERS[request.param].package
    if package and not find_spec(package):
        pytest.skip(f"{package} comes with the `boosters` extra")
    return request.param


def fit(name, cohort):
    brief = Tuning(trials=0, fixed={name: CLASSIFIERS[name].wrapper_settings})
    return Candidate(name, name, tuning=brief).fit(cohort, seed=0)


@cache
def fitted(name):
    return fit(name, TRAIN)


def assert_probabilities(probabilities, rows, classes):
    assert probabilities.shape == (rows, classes)
    assert (probabilities > 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_serving_imports_no_scikit_learn(tmp_path):
    """XGBoost and LightGBM import it by themselves, so the optional boosters are left out."""
    baselines = {name: fitted(name) for name, spec in CLASSIFIERS.items() if not spec.package}
    baselines["components"] = Candidate("mlp", "mlp", Selection("pca")).fit(TRAIN, seed=0)
    baselines["one class"] = fit("knn", TRAIN.take(np.flatnonzero(TRAIN.labels)))
    for name, baseline in baselines.items():
        (tmp_path / name).write_bytes(baseline.to_bytes())

    assert "sklearn" not in modules_after_serving(list(tmp_path.iterdir()), TEST.values)


def test_it_learns_and_beats_the_class_prior_on_new_rows(name):
    probabilities = fitted(name).probabilities(TEST.values)
    assert scores.auc(TEST.labels, probabilities) > 0.87
    assert scores.log_loss(TEST.labels, probabilities) < 0.5  # the prior's is 0.69


def test_it_answers_the_same_once_stored_and_loaded(name):
    before = fitted(name)
    expected = before.probabilities(TEST.values)
    after = Baseline.from_bytes(before.to_bytes())
    np.testing.assert_array_equal(after.probabilities(TEST.values), expected)
    assert (after.findings, after.parameters) == (before.findings, before.parameters)


def test_storing_it_again_gives_the_same_bytes(name):
    stored = fitted(name).to_bytes()
    assert Baseline.from_bytes(stored).to_bytes() == stored


def test_a_record_gets_the_same_answer_alone_as_in_a_batch(name):
    alone = [fitted(name).probabilities(TEST.values[[row]])[0] for row in range(8)]
    np.testing.assert_allclose(alone, fitted(name).probabilities(TEST.values)[:8], rtol=1e-6)
    assert fitted(name).probabilities(TEST.values[:0]).shape == (0, 2)


def test_the_same_seed_gives_the_same_model_in_any_column_order(name):
    arrange = (lambda cohort: cohort) if CLASSIFIERS[name].table_order else reversed_columns
    again = fit(name, arrange(TRAIN)).probabilities(arrange(TEST).values)
    np.testing.assert_array_equal(again, fitted(name).probabilities(TEST.values))


def test_constant_and_empty_columns_have_no_effect(name):
    changed = TEST.values.copy()
    changed[:, 3] = np.where(np.isnan(changed[:, 3]), np.nan, 7.0)
    changed[:, 4] = -3.0
    np.testing.assert_allclose(
        fitted(name).probabilities(changed), fitted(name).probabilities(TEST.values), rtol=1e-9
    )


def test_it_survives_tiny_and_absent_classes_unseen_states_and_extreme_values(name):
    labels = np.r_[1, 1, 4, 2 + TRAIN.labels[3:]]
    marker, _, *others = TRAIN.codebook.findings
    codebook = replace(
        TRAIN.codebook,
        target=Category("class", tuple("abcde")),
        findings=(marker, Category("sign", tuple("pqrst")), *others),
    )
    values = TRAIN.values.copy()
    values[7, 1:3] = 3, 1e299  # a state in one row only, and a typing error
    baseline = fit(name, replace(TRAIN, codebook=codebook, labels=labels, values=values))
    records = np.array(
        [[-1, 0, 0, 0, 0], [4, 1, 0, 0, 0], [1, 4, 0, 0, 0], [np.nan] * 5, [-1e299, 3, 1e299, 0, 0]]
    )
    probabilities = baseline.probabilities(records)
    assert_probabilities(probabilities, 5, 5)
    assert probabilities[:2].argmax(axis=1).tolist() == [2, 3]
    assert (probabilities[:, 0] < 0.01).all()


@pytest.mark.parametrize(
    "cohort",
    [
        cohort_of([1] * 4, x=[0.1, 0.2, 0.3, 0.4]),
        cohort_of([1, 1, 1, 0], x=[5.0] * 4),
        cohort_of([1, 1, 1, 0]),
        cohort_of([1, 0], x=[0.0, 1.0]),
        cohort_of([1, 0] * 4, x=[0, 0, 1, 1] * 2),
    ],
    ids=["one class", "a constant", "no findings", "two rows", "contradicting rows"],
)
def test_it_copes_with_nothing_to_learn(name, cohort):
    assert_probabilities(fit(name, cohort).probabilities(cohort.values), len(cohort), 2)


def test_the_low_end_of_its_search_space_is_another_model_that_fits(name):
    space = CLASSIFIERS[name].space
    lowest = {key: each.low if isinstance(each, Span) else each[0] for key, each in space.items()}
    encoding = fit_encoding(name, TRAIN, fitted(name).findings)
    features = encoding.features(TRAIN.values)
    with single_threaded():
        predictor = fit_predictor(
            name, lowest, LabelledFeatures.of(features, TRAIN.labels, encoding.states)
        )
    default = fitted(name).predictor.probabilities(features)
    assert not np.allclose(predictor.probabilities(features), default)

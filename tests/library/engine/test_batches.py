import io

import numpy as np
import pandas as pd
import pytest

from priora import ImpossibleEvidence, InvalidInput, Network
from tests.library.engine.brute_force import (
    findings_of,
    full_joint,
    random_codes,
    random_network,
    summed_to,
)


def same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_rows_of_codes_equal_brute_force_and_impossible_ones_are_nan():
    for seed in range(60):
        network = random_network(seed)
        codes = random_codes(network, 8, seed)
        rows = [findings_of(network, row) for row in codes]
        joints = [full_joint(network, row) for row in rows]
        totals = np.array([joint.sum() for joint in joints])
        apart = [np.prod([full_joint(network, {k: r[k]}).sum() for k in r]) for r in rows]
        with np.errstate(all="ignore"):
            logs = np.log(totals)
            conflicts = np.where(totals > 0, np.log(apart) - logs, np.nan)
            marginals = {
                name: [summed_to(network, joint, [name]) / joint.sum() for joint in joints]
                for name in network.states
            }
        same(network.log_probabilities_of_codes(codes), logs)
        same(network.conflicts_of_codes(codes), conflicts)
        same(network.posteriors_of_codes("v2", codes), marginals["v2"])
        same(network.marginals_of_codes(codes), np.hstack(list(marginals.values())))


def test_expected_counts_equal_brute_force_and_leave_out_impossible_rows():
    for seed in range(80):
        network = random_network(seed, zeros=0.1)
        codes, weights = random_codes(network, 6, seed), np.array([1, 2.5, 0, 1, 0.1, 3])
        joints = [full_joint(network, findings_of(network, row)) for row in codes]
        pairs = [(w, joint) for w, joint in zip(weights, joints, strict=True) if w]
        pooled = sum(w * joint / (joint.sum() or 1) for w, joint in pairs)
        counts, log_likelihood = network.expected_counts(codes, weights)
        for name, parents in network.parents.items():
            same(counts[name], summed_to(network, pooled, [*parents, name]))
        with np.errstate(divide="ignore"):
            same(log_likelihood, sum(w * np.log(joint.sum()) for w, joint in pairs))


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [[1, 1]]])
def test_bad_weights_are_refused(asia, weights):
    with pytest.raises(InvalidInput, match="weight"):
        asia.expected_counts(asia.sample_codes(2), weights)


@pytest.mark.parametrize(
    "codes",
    [*(np.full((2, 8), code) for code in (2, -2, 2**32, 0.0)), np.zeros((2, 7), int), [0] * 8],
)
def test_bad_codes_are_refused(asia, codes):
    with pytest.raises(InvalidInput) as error:
        asia.posteriors_of_codes("lung", codes)
    assert error.value.fields == ("codes",)


def test_codes_may_be_any_integers_in_any_layout(asia):
    codes = random_codes(asia, 20, seed=0)
    expected = asia.posteriors_of_codes("lung", codes)
    for other in (np.asfortranarray(codes), codes.astype(np.int8), codes.astype(">i4")):
        same(asia.posteriors_of_codes("lung", other), expected)
    same(asia.posteriors_of_codes("lung", codes[::-2]), expected[::-2])


@pytest.mark.parametrize("dtype", ["str", "object", "category", "string[python]"])
def test_each_row_of_a_frame_is_answered_as_if_alone(asia, dtype):
    frame = asia.sample(200, seed=1)[["xray", "smoke", "either", "asia"]].iloc[::-1]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.4).astype(dtype)
    alone = [asia.posterior("lung", row.dropna().to_dict()) for _, row in frame.iterrows()]
    same(asia.posteriors("lung", frame), [list(answer.values()) for answer in alone])


def test_columns_that_pandas_read_as_booleans_or_numbers_find_their_states():
    states = {"flag": ["TRUE", "FALSE"], "grade": ["2", "1", "0"]}
    network = Network(states, {}, {"flag": [0.5, 0.5], "grade": [0.2, 0.3, 0.5]})
    frame = pd.read_csv(io.StringIO("flag,grade\nFALSE,0\nTRUE,\n,2\n"))
    same(network.posteriors("flag", frame), [[0, 1], [1, 0], [0.5, 0.5]])
    same(network.posteriors("flag", frame.dropna().astype({"flag": bool})), [[0, 1]])
    same(network.posteriors("grade", frame), [[0, 0, 1], [0.2, 0.3, 0.5], [1, 0, 0]])


@pytest.mark.parametrize("dtype", ["str", "object", "category", "string[python]"])
def test_frames_that_were_joined_or_filtered_are_read_as_they_stand(asia, dtype):
    parts = [pd.DataFrame({"smoke": cells}) for cells in (["no", "often"], [None, "yes", "no"])]
    frame = pd.concat([part.astype("str") for part in parts]).astype(dtype)
    found = asia.posteriors("lung", frame[(frame["smoke"] != "often").fillna(True)])
    same(found[:, 0], [0.01, 0.055, 0.1, 0.01])
    same(asia.posteriors("lung", frame.iloc[2:3])[:, 0], [0.055])
    assert asia.posteriors("lung", frame.head(0)).shape == (0, 2)


@pytest.mark.parametrize("dtype", ["int8", "Int64", "float32", "int64[pyarrow]", "category"])
def test_a_number_in_any_type_of_column_is_a_name_and_no_index(dtype):
    labels = [str(number) for number in range(126, -2, -1)]
    network = Network({"grade": labels}, {}, {"grade": np.full(128, 1 / 128)})
    frame = pd.DataFrame({"grade": list(map(int, labels))}).astype(dtype)
    same(network.posteriors("grade", frame), np.eye(128))


def test_no_rows_give_no_answers(asia):
    assert asia.posteriors("lung", asia.sample(0)).shape == (0, 2)
    assert asia.expected_counts(asia.sample_codes(0)).counts["lung"].sum() == 0


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"smokes": ["yes"]}), "Did you mean 'smoke'"),
        (pd.DataFrame({"smoke": ["yes", "often"]}), "'often' is not a state"),
        (pd.DataFrame({"smoke": [0, 1]}), "0 is not a state"),
        (pd.DataFrame({"smoke": [["yes", "no"]]}), "must be one state"),
        (pd.DataFrame([["yes", "no"]], columns=["smoke", "smoke"]), "twice"),
        ({"smoke": "yes"}, "DataFrame"),
    ],
)
def test_a_bad_frame_is_refused(asia, frame, message):
    with pytest.raises(InvalidInput, match=message):
        asia.posteriors("lung", frame)


@pytest.mark.parametrize("seed", range(10))
def test_each_row_has_its_own_likelihoods(seed):
    network, rng = random_network(seed), np.random.default_rng(seed)
    codes, weights = random_codes(network, 12, seed, unknown=0.85), {}
    for name, labels in network.states.items():
        own = rng.choice([0, 0.4, 1, 3], (12, len(labels)))
        weights[name] = np.where(rng.random((12, 1)) < 0.3, own, 1)
    likelihoods, joints = np.hstack(list(weights.values())), []
    for row in range(12):
        named = {v: dict(zip(network.states[v], w[row], strict=True)) for v, w in weights.items()}
        joint = full_joint(network, findings_of(network, codes[row]), named)
        joints.append(summed_to(network, joint, ["v0"]))
    totals = np.sum(joints, axis=1)

    expected = np.array(joints)[totals > 0] / totals[totals > 0, None]
    assert np.exp(network.log_probabilities_of_codes(codes, likelihoods)) == pytest.approx(totals)
    answers = network.posteriors_of_codes("v0", codes, likelihoods)
    assert answers[totals > 0] == pytest.approx(expected)
    counts = network.expected_counts(codes, likelihoods=likelihoods).counts
    assert counts["v0"] == pytest.approx(expected.sum(axis=0))


@pytest.mark.parametrize(
    "weights", [np.ones(16), *np.full((3, 1, 16), [[[-1]], [[np.inf]], [[np.nan]]])]
)
def test_likelihoods_that_are_no_rows_of_weights_are_refused(asia, weights):
    with pytest.raises(InvalidInput, match="finite weight"):
        asia.posteriors_of_codes("lung", np.full((1, 8), -1), weights)


def test_an_impossible_row_of_a_frame_is_named(asia):
    frame = pd.DataFrame({"lung": "yes", "either": ["yes", "no"], "smoke": "no"}, index=[7, 9])
    with pytest.raises(ImpossibleEvidence, match="in row 9") as error:
        asia.posteriors("asia", frame)
    assert error.value.fields == ("lung", "either")


@pytest.mark.parametrize("do", [None, {"v2": "s0"}])
def test_samples_follow_the_joint_distribution(do):
    for seed in range(10):
        network, rows = random_network(seed, size=5), 40_000
        joint = full_joint(network, do=do)
        counts = np.zeros(joint.shape)
        np.add.at(counts, tuple(network.sample_codes(rows, seed, do).T), 1)
        assert not counts[joint == 0].any()
        assert (np.abs(counts - rows * joint) <= 4.5 * np.sqrt(rows * joint) + 2).all()


def test_a_sample_depends_on_the_seed_and_not_on_the_order_of_variables(asia):
    backwards = Network(dict(reversed(asia.states.items())), asia.parents, asia.tables)
    sample = asia.sample(100, seed=3)
    assert sample.equals(backwards.sample(100, seed=3)[list(asia.states)])
    assert not sample.equals(asia.sample(100, seed=4))


@pytest.mark.parametrize("arguments", [{"n": -1}, {"n": 1.5}, {"n": 1, "seed": -1}])
def test_a_bad_size_or_seed_is_refused(asia, arguments):
    with pytest.raises(InvalidInput, match="whole number"):
        asia.sample(**arguments)

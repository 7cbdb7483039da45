"""The mixture's kernels, against the full joint table and against the general engine."""

import numpy as np
import pytest

from priora import Network
from priora.engine.mixture import MAX_ARCS, Mixture
from tests.library.engine.brute_force import full_joint, summed_to


def random_forest(seed, findings=6, arcs=4, sharpness=1.0):
    """The same distribution as a mixture and as a network. A parent may come after its child."""
    rng = np.random.default_rng(seed)
    shape, sizes = (rng.integers(2, 4), rng.integers(1, 4)), rng.integers(1, 5, findings)
    order = rng.permutation(findings)
    above = {
        order[at]: order[rng.integers(at)] for at in rng.permutation(range(1, findings))[:arcs]
    }

    def table(states, *parents):
        entries = np.maximum(rng.dirichlet([1 / sharpness] * states, parents), 1e-12)
        return entries / entries.sum(axis=-1, keepdims=True)

    states = {"class": shape[0], "subtype": shape[1]}
    tables = {"class": rng.dirichlet([3] * shape[0]), "subtype": table(shape[1], shape[0])}
    parents, roots, linked = {"subtype": ["class"]}, [], {}
    for column, size in enumerate(sizes):
        name, parent = f"f{column}", [above[column]] if column in above else []
        states[name], tables[name] = size, table(size, *sizes[parent], *shape)
        parents[name] = [*(f"f{p}" for p in parent), "class", "subtype"]
        by_state = np.moveaxis(tables[name], -1, -3)
        roots.append(np.zeros((size, *shape)) if parent else by_state)
        if parent:
            linked[column] = parent[0], by_state
    prior = tables["class"][:, None] * tables["subtype"]
    labels = {name: list("abcd"[:size]) for name, size in states.items()}
    return Mixture(prior, sizes, np.concatenate(roots), linked), Network(labels, parents, tables)


def random_spans(network, rows, seed):
    """Each finding is unknown, in one state, between two, or anywhere within a bound."""
    rng = np.random.default_rng([seed, 1])
    sizes = np.array([len(labels) for labels in network.states.values()][2:])
    kinds = rng.integers(4, size=(rows, len(sizes)))
    starts = rng.random(kinds.shape) * (sizes - 1)
    starts = np.where(kinds == 1, starts.round(), starts)
    stops = starts + 1 + (kinds == 3) * rng.random(kinds.shape) * (sizes - 1 - starts)
    return np.where(kinds[:, :, None] == 0, -1.0, np.stack([starts, stops], axis=-1))


def likelihoods_of(network, spans):
    return {
        f"f{column}": {
            label: np.clip(stop - code, 0, 1) - np.clip(start - code, 0, 1)
            for code, label in enumerate(network.states[f"f{column}"])
        }
        for column, (start, stop) in enumerate(spans)
        if stop > 0
    }


def posterior(network, spans):
    return list(network.posterior("class", likelihoods=likelihoods_of(network, spans)).values())


def assert_agrees_with_the_engine(mixture, network, rows, moves):
    answers = zip(rows, mixture.posteriors(rows), mixture.log_probabilities(rows), strict=True)
    for spans, answer, logarithm in answers:
        assert answer == pytest.approx(posterior(network, spans), rel=1e-8, abs=1e-100)
        expected = network.log_probability(likelihoods=likelihoods_of(network, spans))
        assert logarithm == pytest.approx(expected, abs=1e-8)
    first, *later = mixture.posteriors_after_toggles(rows[0], moves)
    assert first == pytest.approx(posterior(network, rows[0]), rel=1e-8, abs=1e-100)
    hidden = np.zeros((rows.shape[1], 1), bool)
    for move, answer in zip(moves, later, strict=True):
        hidden[move] ^= True
        expected = posterior(network, np.where(hidden, -1, rows[0]))
        assert answer == pytest.approx(expected, rel=1e-8, abs=1e-100)


@pytest.mark.parametrize("seed", range(24))
def test_a_forest_gives_what_the_full_joint_table_does(seed):
    mixture, network = random_forest(seed, arcs=seed % 6)
    rows = random_spans(network, 8, seed)

    joints = [full_joint(network, likelihoods=likelihoods_of(network, spans)) for spans in rows]

    causes = np.array([summed_to(network, joint, ["class", "subtype"]) for joint in joints])
    totals = causes.sum(axis=(1, 2), keepdims=True)
    assert mixture.posteriors(rows) == pytest.approx((causes / totals).sum(axis=2), abs=1e-12)
    assert mixture.log_probabilities(rows) == pytest.approx(np.log(totals.ravel()), abs=1e-12)


@pytest.mark.parametrize("sharpness", [1, 100])
@pytest.mark.parametrize("seed", range(8))
def test_larger_forests_agree_with_the_general_engine_after_every_move(seed, sharpness):
    mixture, network = random_forest(seed, 14 + 3 * seed, MAX_ARCS, sharpness)
    rows = random_spans(network, 6, seed)
    moves = np.random.default_rng(seed).integers(rows.shape[1], size=40)
    assert_agrees_with_the_engine(mixture, network, rows, moves)
    findings = [name for name in network.states if name.startswith("f")]
    for label, state in enumerate(network.states["class"]):
        given = network.marginals({"class": state}, sorted(findings, key=lambda f: int(f[1:])))
        expected = [chance for table in given.values() for chance in table.values()]
        assert mixture.marginals()[:, label] == pytest.approx(expected)


def test_a_thousand_findings_do_not_underflow():
    mixture, network = random_forest(0, 1000, MAX_ARCS, sharpness=3)
    rows = np.floor(random_spans(network, 2, 0))
    rows[:, :, 0] = np.maximum(rows[:, :, 0], 0)
    rows[:, :, 1] = rows[:, :, 0] + 1

    assert mixture.log_probabilities(rows).max() < np.log(np.finfo(float).tiny)
    assert_agrees_with_the_engine(mixture, network, rows, np.array([3, 999, 3, 500]))


def test_a_few_findings_with_extreme_tables_do_not_underflow():
    test = np.array([[1, 1e-100], [1e-100, 1]])[:, :, None]
    mixture = Mixture(np.array([[0.3], [0.7]]), np.full(8, 2), np.tile(test, (8, 1, 1)), {})
    spans = np.repeat([[0.0, 1.0], [1.0, 2.0]], 4, axis=0)

    assert mixture.posteriors(spans[None])[0] == pytest.approx([0.3, 0.7])


def test_a_class_that_five_hundred_findings_all_but_rule_out_is_brought_back_by_the_rest():
    test = np.array([[0.999, 0.001], [0.001, 0.999]])[:, :, None]
    mixture = Mixture(np.array([[0.3], [0.7]]), np.full(1000, 2), np.tile(test, (1000, 1, 1)), {})
    spans = np.repeat([[0.0, 1.0], [1.0, 2.0]], 500, axis=0)

    assert mixture.posteriors(spans[None])[0] == pytest.approx([0.3, 0.7])
    assert mixture.log_probabilities(spans[None]) == pytest.approx([500 * np.log(0.999 * 0.001)])
    along = mixture.posteriors_after_toggles(spans, np.arange(1000))
    assert along[1, 0] == pytest.approx(0.3 / (0.3 + 0.7 * 999))
    assert 0 < along[500, 0] < 1e-300
    assert along[1000] == pytest.approx([0.3, 0.7])


def test_spans_of_other_findings_are_refused():
    mixture, _ = random_forest(0)
    with pytest.raises(ValueError, match="these findings"):
        mixture.posteriors(np.zeros((1, 5, 2)))

"""Counts for every table, with what rows leave unknown filled in by expectation maximisation."""

from collections.abc import Mapping, Sequence

import numpy as np

from priora.errors import InvalidInput
from priora.network import Network
from priora.numerics.arrays import Floats
from priora_trainer.learning.counts import Parents, Sample
from priora_trainer.learning.tables import Prior

Tables = dict[str, Floats]

_TOLERANCE = 1e-6
"""EM stops when the log likelihood moves by less than this for each row."""

_MOST_STEPS = 300
_STARTS = 5
_TRIAL_STEPS = 15
"""With latent variables, each random start gets this many steps, and only the best goes on."""


def fit_counts(sample: Sample, parents: Parents, priors: Mapping[str, Prior], seed: int) -> Tables:
    """The priors' counts plus the sample's. Values are taken to be missing at random."""
    families = {n: [sample.position[v] for v in (*parents[n], n)] for n in sample.names}

    def counted(rows: Sample) -> Tables:
        return {name: priors[name].counts + rows.count(families[name]) for name in families}

    # An unknown value with no children tells nothing, and so leaves its row easy to count.
    causes = sorted({parent for family in families.values() for parent in family[:-1]})
    hard = (sample.codes[causes] < 0).any(axis=0)
    available = counted(sample)
    if not hard.any():
        return available
    rest = counted(sample.take(np.flatnonzero(~hard)))
    fitting = _Fitting(sample.take(np.flatnonzero(hard)), families, priors, available, rest)

    latent = sample.codes.max(axis=1) < 0
    blind = [
        name
        for name, family in families.items()
        if latent[family[:-1]].any() and not priors[name].counts.any()
    ]
    counts = available
    if blind:
        random = np.random.default_rng(seed)
        guesses = [{n: _guess(sample, families[n], random) for n in blind} for _ in range(_STARTS)]
        trials = [fitting.run(available | guess, _TRIAL_STEPS) for guess in guesses]
        counts = max(trials, key=lambda trial: trial[1])[0]
    return fitting.run(counts, _MOST_STEPS)[0]


def _guess(sample: Sample, family: Sequence[int], random: np.random.Generator) -> Floats:
    """The child's own counts, shaken in each row so that a latent parent's states can part."""
    shaken = random.uniform(0.2, 1.8, sample.sizes[list(family)])
    return np.asarray((sample.count(family[-1:]) + 1) * shaken)


class _Fitting:
    """EM over the `hard` rows. `rest` holds the counts of the priors and of all other rows.

    Smoothing is settled once, on the `available` counts, so that every step has the same goal.
    A childless variable gets one more state, for unknown, which keeps the rows that lack it from
    being counted as if they had shown what the table already says.
    """

    def __init__(
        self,
        hard: Sample,
        families: Mapping[str, Sequence[int]],
        priors: Mapping[str, Prior],
        available: Tables,
        rest: Tables,
    ) -> None:
        self._priors, self._rest = priors, rest
        self._borrowed = {name: prior.borrowed(available[name]) for name, prior in priors.items()}
        parents = {name: [hard.names[v] for v in family[:-1]] for name, family in families.items()}
        self._leaves = parents.keys() - {name for names in parents.values() for name in names}
        leaves = np.array([name in self._leaves for name in hard.names])
        codes = np.where(leaves & (hard.codes.T < 0), hard.sizes.astype(np.int32), hard.codes.T)
        whole_rows = np.ascontiguousarray(codes).view(f"V{codes.itemsize * len(leaves)}")
        distinct, self._weights = np.unique(whole_rows, return_counts=True)
        self._codes = distinct.view(np.int32).reshape(len(distinct), -1)
        sizes = zip(hard.names, hard.sizes + leaves, strict=True)
        states = {name: list(map(str, range(size))) for name, size in sizes}
        self._network = Network(states, parents, self._tables(available))

    def run(self, counts: Tables, steps: int) -> tuple[Tables, float]:
        """The counts that EM comes to from these, and the hard rows' log likelihood."""
        # A zero would stay a zero for ever, so only an expert's may be there at the start.
        counts = {
            name: counts[name] + 0.01 * (prior.possible & ~prior.elicited)
            for name, prior in self._priors.items()
        }
        before = -np.inf
        for _ in range(steps):
            network = self._network.with_tables(self._tables(counts))
            expected, likelihood = network.expected_counts(self._codes, self._weights)
            if likelihood == -np.inf:
                raise InvalidInput(
                    "Some rows are impossible whatever their unknown values are, given the zeros "
                    "in the elicited or imported tables. Correct the rows, or soften the zeros.",
                    fields=["network"],
                )
            counts = {
                n: rest + expected[n][..., : rest.shape[-1]] for n, rest in self._rest.items()
            }
            if abs(likelihood - before) < _TOLERANCE * self._weights.sum():
                break
            before = likelihood
        return counts, likelihood

    def _tables(self, counts: Tables) -> Tables:
        tables = {n: p.normalise(counts[n] + self._borrowed[n]) for n, p in self._priors.items()}
        for name in self._leaves:
            unknown = np.ones((*tables[name].shape[:-1], 1))
            tables[name] = np.concatenate([tables[name], unknown], axis=-1) / 2
        return tables

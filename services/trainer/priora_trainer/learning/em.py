"""Expectation maximisation (EM) of the tables' counts, for values that are missing at random."""

from collections.abc import Mapping, Sequence

import numpy as np

from priora.errors import InvalidInput
from priora.network import Network
from priora.numerics.arrays import Floats
from priora_trainer.learning.discrete_data import DiscreteData, Parents
from priora_trainer.learning.smoothing import TablePrior

type Tables = dict[str, Floats]

_TOLERANCE = 1e-6  # in log likelihood per row
_MAX_STEPS = 300  # bounds the time where the likelihood is flat
_STARTS, _TRIAL_STEPS = 5, 15
"""Latent variables make local optima, so the best of several short runs is continued."""


def fit_counts(
    data: DiscreteData, parents: Parents, priors: Mapping[str, TablePrior], seed: int
) -> Tables:
    """The priors' counts plus the data's expected counts."""
    families = {n: [data.position[v] for v in (*parents[n], n)] for n in data.names}

    def counted(rows: DiscreteData) -> Tables:
        return {name: priors[name].counts + rows.count(families[name]) for name in families}

    # An unknown leaf sums out, so only rows with an unknown parent need inference.
    non_leaves = sorted({parent for family in families.values() for parent in family[:-1]})
    incomplete = (data.codes[non_leaves] < 0).any(axis=0)
    available = counted(data)
    if not incomplete.any():
        return available
    rest = counted(data.take(np.flatnonzero(~incomplete)))
    em = _EM(data.take(np.flatnonzero(incomplete)), families, priors, available, rest)

    latent = data.codes.max(axis=1) < 0
    symmetric = [
        name
        for name, family in families.items()
        if latent[family[:-1]].any() and not priors[name].counts.any()
    ]
    counts = available
    if symmetric:
        random = np.random.default_rng(seed)
        starts = [
            {n: _perturbed(data, families[n], random) for n in symmetric} for _ in range(_STARTS)
        ]
        trials = [em.run(available | start, _TRIAL_STEPS) for start in starts]
        counts = max(trials, key=lambda trial: trial[1])[0]
    return em.run(counts, _MAX_STEPS)[0]


def _perturbed(data: DiscreteData, family: Sequence[int], random: np.random.Generator) -> Floats:
    """The child's marginal counts, perturbed to break the symmetry of a latent parent's states."""
    noise = random.uniform(0.2, 1.8, data.sizes[list(family)])
    return np.asarray((data.count(family[-1:]) + 1) * noise)


class _EM:
    """EM over the rows in `data`. `rest` holds the counts of the priors and of all other rows.

    Pseudo-counts are fixed from the `available` cases, so that every step has the same objective.
    Each leaf gets an extra state for unknown, so that rows that lack it add no counts to its table.
    """

    def __init__(
        self,
        data: DiscreteData,
        families: Mapping[str, Sequence[int]],
        priors: Mapping[str, TablePrior],
        available: Tables,
        rest: Tables,
    ) -> None:
        self._priors, self._rest = priors, rest
        self._pseudo = {
            name: prior.pseudo_counts(available[name]) for name, prior in priors.items()
        }
        parents = {name: [data.names[v] for v in family[:-1]] for name, family in families.items()}
        self._leaves = parents.keys() - {name for names in parents.values() for name in names}
        leaves = np.array([name in self._leaves for name in data.names])
        codes = np.where(leaves & (data.codes.T < 0), data.sizes.astype(np.int32), data.codes.T)
        whole_rows = np.ascontiguousarray(codes).view(f"V{codes.itemsize * len(leaves)}")
        distinct, self._weights = np.unique(whole_rows, return_counts=True)
        self._codes = distinct.view(np.int32).reshape(len(distinct), -1)
        sizes = zip(data.names, data.sizes + leaves, strict=True)
        states = {name: list(map(str, range(size))) for name, size in sizes}
        self._network = Network(states, parents, self._tables(available))

    def run(self, counts: Tables, steps: int) -> tuple[Tables, float]:
        """The counts that EM reaches from these, and the incomplete rows' log likelihood."""
        # EM never leaves a zero, so only an expert's zeros are kept at the start.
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
        tables = {n: p.normalise(counts[n] + self._pseudo[n]) for n, p in self._priors.items()}
        for name in self._leaves:
            unknown = np.ones((*tables[name].shape[:-1], 1))
            tables[name] = np.concatenate([tables[name], unknown], axis=-1) / 2
        return tables

"""Imputes unknown values, so that whole graphs can be scored on the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from priora.numerics.arrays import normalised
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.smoothing import backoff

_SWEEPS = 8  # mixing against time; the draws only guide a search


def gibbs_impute(
    data: DiscreteData, parents: Sequence[Sequence[int]], random: np.random.Generator
) -> DiscreteData:
    """The data, with unknown values drawn from their posterior by Gibbs sampling."""
    families = [[*family, child] for child, family in enumerate(parents)]
    members: list[list[int]] = [[] for _ in families]
    logs = []
    for child, family in enumerate(families):
        counts = data.count(family)
        logs.append(np.log(normalised(counts + backoff(counts))))
        for member in family:
            members[member].append(child)

    codes = data.codes.copy()
    unknown = {v: np.flatnonzero(codes[v] < 0) for v in np.flatnonzero(~data.complete).tolist()}
    for variable, rows in unknown.items():
        seen = data.count([variable]) + 1 / data.sizes[variable]
        codes[variable, rows] = random.choice(len(seen), len(rows), p=normalised(seen))
    for _ in range(_SWEEPS):
        for variable, rows in unknown.items():
            states = np.arange(data.sizes[variable])[:, None]
            logits = random.gumbel(size=(len(states), len(rows)))  # the Gumbel-max trick
            for child in members[variable]:
                cells = (states if v == variable else codes[v, rows] for v in families[child])
                logits += logs[child][tuple(cells)]
            codes[variable, rows] = logits.argmax(axis=0)
    return replace(data, codes=codes)

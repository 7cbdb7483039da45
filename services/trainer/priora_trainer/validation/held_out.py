"""How one classifier does on patients that it has not seen: whole, and with findings withheld."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from priora.model import Model
from priora.numerics.arrays import Floats
from priora.scores.summary import surprises
from priora_trainer.cohort import Cohort

WITHHELD = (0.0, 0.2, 0.4, 0.6, 0.8)
"""The shares of findings that are made unknown, at random."""

_MOST_PROBED_ROWS = 1000
_MOST_PROBED_CELLS = 100_000


@dataclass(frozen=True)
class Examination:
    """`probabilities` is rows by classes. The rest concerns a sample of rows, with `probed_labels`.

    `thinned` is their probabilities for each share in `WITHHELD`. `importance` has a row for each
    finding: the log loss added by withholding it alone, and that saved by knowing it alone, both
    summed over the sample. `refused` counts rows that the classifier holds to be impossible.
    """

    probabilities: Floats
    probed_labels: NDArray[np.intp]
    thinned: Floats
    importance: Floats
    refused: int = 0

    @classmethod
    def joined(cls, folds: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([fold.probabilities for fold in folds]),
            np.concatenate([fold.probed_labels for fold in folds]),
            np.concatenate([fold.thinned for fold in folds], axis=1),
            np.sum([fold.importance for fold in folds], axis=0),
            sum(int(fold.refused) for fold in folds),
        )


def examine(predict: Callable[[Floats], Floats], cohort: Cohort, seed: int) -> Examination:
    """With one seed, every classifier loses the same findings of the same rows."""
    probed = _sample(cohort, seed)
    alphabetical = np.argsort(np.argsort(list(cohort.codebook.position)))
    luck = np.random.default_rng(seed).random(probed.values.shape)[:, alphabetical]
    thinned = [np.where(luck < share, np.nan, probed.values) for share in WITHHELD]
    return Examination(
        predict(cohort.values),
        probed.labels,
        predict(np.concatenate(thinned)).reshape(len(WITHHELD), len(probed), -1),
        importance=np.zeros((0, 2)),
    )


def examine_network(model: Model, cohort: Cohort, seed: int) -> Examination:
    """Scores by the serving code. A row that the service would refuse gets the base rate."""
    found = examine(model.probabilities, cohort, seed)
    return replace(
        found,
        probabilities=_or_base_rate(model, found.probabilities),
        thinned=_or_base_rate(model, found.thinned),
        importance=_importance(model, _sample(cohort, seed)),
        refused=int(np.isnan(found.probabilities).any(axis=1).sum()),
    )


def _importance(model: Model, cohort: Cohort, most: int = 50) -> Floats:
    """Only the `most` findings that the model itself holds most telling are tried."""

    def loss(known: NDArray[np.bool_]) -> float:
        answers = model.probabilities(np.where(known, cohort.values, np.nan))
        return float(surprises(cohort.labels, _or_base_rate(model, answers)).sum())

    columns, likelihoods = np.arange(cohort.values.shape[1]), model.likelihoods
    divergences = rel_entr(likelihoods, (likelihoods @ model.base_rate)[:, None] + 1e-300)
    information = model.states.by_finding(divergences @ model.base_rate)
    with_all, with_none = loss(columns >= 0), loss(columns < 0)
    importance = np.zeros((len(columns), 2))
    names = np.array(list(model.codebook.position))
    for column in np.lexsort((names, -information.round(12)))[:most]:
        importance[column] = loss(columns != column) - with_all, with_none - loss(columns == column)
    return importance


def _sample(cohort: Cohort, seed: int) -> Cohort:
    size = min(_MOST_PROBED_ROWS, _MOST_PROBED_CELLS // max(cohort.values.shape[1], 1))
    return cohort.take(np.random.default_rng(seed).permutation(len(cohort))[:size])


def _or_base_rate(model: Model, probabilities: Floats) -> Floats:
    return np.where(np.isnan(probabilities), model.base_rate, probabilities)

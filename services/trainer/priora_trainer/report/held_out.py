"""One classifier's predictions for held-out rows: complete, and with findings masked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from priora.baselines import Baseline
from priora.model import Model
from priora.numerics.arrays import Floats, Indices
from priora.scores.summary import log_losses
from priora_trainer.cohort import Cohort

MASKING_RATES = (0.0, 0.2, 0.4, 0.6, 0.8)
"""The shares of findings that are made missing completely at random."""

# Masking predicts each row many times, so these limits trade its precision for time.
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS, _MAX_RANKED_FINDINGS = 1000, 100_000, 50


@dataclass(frozen=True)
class HeldOutPredictions:
    """`probabilities` is rows by classes. `impossible` counts rows whose findings have P = 0.

    The rest describes a sample of rows. `masked` is masking rates by rows by classes. `importance`
    has two sums of log loss for each finding: added by masking it, and saved by knowing only it.
    """

    probabilities: Floats
    sample_labels: Indices
    masked: Floats
    importance: Floats
    impossible: int = 0

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([fold.probabilities for fold in folds]),
            np.concatenate([fold.sample_labels for fold in folds]),
            np.concatenate([fold.masked for fold in folds], axis=1),
            np.sum([fold.importance for fold in folds], axis=0),
            sum(int(fold.impossible) for fold in folds),
        )


def predict_held_out(classifier: Baseline | Model, cohort: Cohort, seed: int) -> HeldOutPredictions:
    """The masked cells depend on the seed, and not on the classifier or the column order."""
    sample = _sample(cohort, seed)
    alphabetical = np.argsort(np.argsort(list(cohort.codebook.position)))
    uniform = np.random.default_rng(seed).random(sample.values.shape)[:, alphabetical]
    masked = [np.where(uniform < rate, np.nan, sample.values) for rate in MASKING_RATES]
    return HeldOutPredictions(
        classifier.probabilities(cohort.values),
        sample.labels,
        classifier.probabilities(np.concatenate(masked)).reshape(len(masked), len(sample), -1),
        importance=np.zeros((0, 2)),
    )


def predict_network(model: Model, cohort: Cohort, seed: int) -> HeldOutPredictions:
    """Adds importance. A row that the service would refuse as impossible gets the base rate."""
    raw = predict_held_out(model, cohort, seed)
    return replace(
        raw,
        probabilities=_or_base_rate(model, raw.probabilities),
        masked=_or_base_rate(model, raw.masked),
        importance=_importance(model, _sample(cohort, seed)),
        impossible=int(np.isnan(raw.probabilities).any(axis=1).sum()),
    )


def _importance(model: Model, cohort: Cohort) -> Floats:
    """Only the findings of highest mutual information with the class are tried. Others get 0."""

    def loss(known: NDArray[np.bool_]) -> float:
        probabilities = model.probabilities(np.where(known, cohort.values, np.nan))
        return float(log_losses(cohort.labels, _or_base_rate(model, probabilities)).sum())

    columns, likelihoods = np.arange(cohort.values.shape[1]), model.likelihoods
    marginals = (likelihoods @ model.base_rate)[:, None] + 1e-300  # keeps the logarithm finite
    information = model.states.by_finding(rel_entr(likelihoods, marginals) @ model.base_rate)
    with_all, with_none = loss(columns >= 0), loss(columns < 0)
    importance = np.zeros((len(columns), 2))
    names = np.array(list(model.codebook.position))  # break ties, whatever the rounding
    for column in np.lexsort((names, -information.round(12)))[:_MAX_RANKED_FINDINGS]:
        importance[column] = loss(columns != column) - with_all, with_none - loss(columns == column)
    return importance


def _sample(cohort: Cohort, seed: int) -> Cohort:
    size = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // max(cohort.values.shape[1], 1))
    return cohort.take(np.random.default_rng(seed).permutation(len(cohort))[:size])


def _or_base_rate(model: Model, probabilities: Floats) -> Floats:
    return np.where(np.isnan(probabilities), model.base_rate, probabilities)

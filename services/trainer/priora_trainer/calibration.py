"""The out-of-fold step that corrects a learned network's confidence."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from priora.calibration import Floats, Tempering
from priora.diagnosis.warnings import conflict
from priora.model import CONFLICT_LIMIT, Codes, Model
from priora_trainer.cohort import Cohort

_FOLDS = 5
_FEWEST_PATIENTS = 20
_MOST_ROWS = 2000
"""Held-out rows are enough at this many, so a large cohort pays for one refit and not five."""

_POWERS = np.geomspace(1 / 64, 2, 85)
_SURE = 1.0
"""The standard errors by which tempering must beat the network as it is."""

_FLOOR = 1e-12


def calibrate(model: Model, cohort: Cohort, refit: Callable[[Cohort], Model], seed: int) -> Model:
    """The model, tempered if that clearly helps what `refit` learns on rows that it has not seen.

    Each held-out row is judged twice: as it is, and with a random part of it hidden.
    """
    model = replace(model, calibration=None, rows_per_patient=cohort.rows_per_patient)
    limit = conflict_limit(model, model.codebook.encode(cohort.values))
    model = replace(model, conflict_limit=limit)
    if len(cohort) / model.rows_per_patient < _FEWEST_PATIENTS:
        return model
    random = np.random.default_rng(seed)
    ranks = np.argsort(np.argsort(list(model.codebook.position)))
    gains, groups = [], []
    for train, test in cohort.folds(_FOLDS, seed):
        inner, rows = refit(cohort.take(train)), random.permutation(test)[: 5 * _MOST_ROWS]
        codes = inner.codebook.encode(cohort.values[rows])
        shown = random.random(codes.shape)[:, ranks] < random.random((len(rows), 1))
        versions = codes, np.where(shown, codes, -1)
        gains.append(sum(_gains(inner, version, cohort.labels[rows]) for version in versions))
        groups.append(cohort.groups[rows])
        if sum(map(len, groups)) >= _MOST_ROWS:
            break
    by_row = np.hstack(gains)
    best = by_row.sum(axis=1).argmax()
    patients = np.unique(np.concatenate(groups), return_inverse=True)[1]
    by_patient = np.bincount(patients, by_row[best])
    if by_patient.mean() <= _SURE * by_patient.std() / np.sqrt(len(by_patient)) + _FLOOR:
        return model
    return replace(model, calibration=Tempering(float(_POWERS[best])))


def conflict_limit(model: Model, codes: Codes) -> float:
    """The conflict that only one in a hundred of the cohort's own patients passes."""
    measures = conflict(model, codes[:: len(codes) // _MOST_ROWS + 1])
    possible = measures[np.isfinite(measures)]
    usual = np.quantile(possible, 0.99, method="higher") if len(possible) else 0
    return max(round(float(usual), 6), CONFLICT_LIMIT)


def _gains(model: Model, codes: Codes, labels: NDArray[np.intp]) -> Floats:
    """The log likelihood that each power gains on each row. An impossible row gains nothing."""
    posteriors = model.posteriors(codes)
    answers = [posteriors, *(Tempering(p).apply(posteriors, model.base_rate) for p in _POWERS)]
    logs = np.log([np.fmax(answer[np.arange(len(labels)), labels], _FLOOR) for answer in answers])
    gains: Floats = logs[1:] - logs[0]
    return gains

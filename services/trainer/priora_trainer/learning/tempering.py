"""Calibrates an overconfident network by tempering its likelihood:

    P(class | findings) is proportional to P(class) * P(findings | class)^power

The power is chosen by cross-validation and built into the tables, so inference stays as it is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priora.model import CountedModel, Model
from priora.numerics.arrays import Floats, Indices, normalised
from priora_trainer.cohort import Cohort

_FOLDS = 5
_MIN_PATIENTS = 20  # with fewer, the choice of power is noise
_ENOUGH_ROWS = 2000  # held out, so that a large cohort needs one refit and not five
_POWERS = np.geomspace(1 / 64, 2, 85)  # twelve to each doubling, including 1
_STANDARD_ERRORS = 1.0  # by which tempering must improve the held-out log likelihood
_ROUNDS = 20  # of each fixed-point iteration
_FLOOR = 1e-12  # keeps logarithms finite


def calibrate(
    model: CountedModel, cohort: Cohort, refit: Callable[[Cohort], CountedModel], seed: int
) -> CountedModel:
    """The model, tempered if that improves the held-out log likelihood of what `refit` learns.

    Each held-out row is scored twice: as it is, and with a random part of it hidden.
    """
    if len(cohort) / cohort.rows_per_patient < _MIN_PATIENTS:
        return model
    random = np.random.default_rng(seed)
    ranks = np.argsort(np.argsort(list(model.codebook.position)))
    trials, scored, by_power = [], 0, np.zeros(len(_POWERS))
    for train, test in cohort.with_sites_ungrouped.folds(_FOLDS, seed):
        inner, rows = refit(cohort.take(train)), random.permutation(test)[: 5 * _ENOUGH_ROWS]
        values, labels = cohort.values[rows], np.tile(cohort.labels[rows], 2)
        shown = random.random(values.shape)[:, ranks] < random.random((len(rows), 1))
        values = np.vstack([values, np.where(shown, values, np.nan)])
        plain, prior = inner.probabilities(values), inner.base_rate
        ratios = plain / np.where(prior > 0, prior, 1)
        by_power += [
            _log_likelihoods(normalised(prior * ratios**power), labels).sum() for power in _POWERS
        ]
        trials.append((inner, values, labels, _log_likelihoods(plain, labels)))
        if (scored := scored + len(rows)) >= _ENOUGH_ROWS:
            break
    # Tempered tables only approximate the tempered likelihood, so the gain is measured on them.
    power = float(_POWERS[by_power.argmax()])
    by_fold = (
        _log_likelihoods(tempered(inner, power).probabilities(values), labels) - plain
        for inner, values, labels, plain in trials
    )
    gains = np.concatenate([both.reshape(2, -1).sum(axis=0) for both in by_fold])
    error = gains.std() * np.sqrt(cohort.rows_per_patient / len(gains))
    return tempered(model, power) if gains.mean() > _STANDARD_ERRORS * error + _FLOOR else model


def tempered(model: CountedModel, power: float) -> CountedModel:
    """Raises the likelihood ratios to about `power`, and keeps the base rate and every zero."""
    if power == 1:
        return model
    network, target, prior = model.network, model.codebook.target.name, model.base_rate
    tables = _tempered_children(model, power)
    if network.parents[target]:
        own = normalised(prior * (network.tables[target] / np.where(prior > 0, prior, 1)) ** power)
        for _ in range(_ROUNDS):
            now = Model(model.codebook, network.with_tables({target: own})).base_rate
            own = normalised(own * prior / np.where(now > 0, now, 1))
        tables[target] = own
    return replace(model, network=network.with_tables(tables), power=power)


def _tempered_children(model: CountedModel, power: float) -> dict[str, Floats]:
    """Each row becomes centre * (row / centre)^power, where the centre is a mixture of the classes'
    rows.

    Normalising would favour the class furthest from the centre, once for each finding. So the
    mixture weights are iterated until the classes' normalising constants are equal.
    """
    network, target = model.network, model.codebook.target.name
    axes = {v: parents.index(target) for v, parents in network.parents.items() if target in parents}
    if not axes:
        return {}
    by_class = [np.moveaxis(network.tables[v], axis, -1) for v, axis in axes.items()]
    entries = np.concatenate([table.reshape(-1, table.shape[-1]) for table in by_class])
    widths = np.concatenate([np.full(table[..., 0, 0].size, table.shape[-2]) for table in by_class])
    rows = [model.counts[v].sum(axis=(axis, -1)).ravel() + 1e-9 for v, axis in axes.items()]
    frequencies, starts = np.concatenate([*map(normalised, rows)]), np.cumsum(widths) - widths
    mixture = np.full(entries.shape[1], 1 / entries.shape[1])
    for _ in range(_ROUNDS):
        centre = np.maximum(entries @ mixture, 1e-300)[:, None]
        weights = centre * (entries / centre) ** power
        totals = np.add.reduceat(weights, starts)
        offsets = frequencies @ np.log(totals)
        mixture = normalised(mixture * (np.abs(offsets) + _FLOOR) ** 0.25)  # a damped step
    weights /= totals.repeat(widths, axis=0)
    parts = np.split(weights, np.cumsum([table[..., 0].size for table in by_class])[:-1])
    return {
        name: np.moveaxis(part.reshape(table.shape), -1, axis)
        for (name, axis), table, part in zip(axes.items(), by_class, parts, strict=True)
    }


def _log_likelihoods(probabilities: Floats, labels: Indices) -> Floats:
    """Each row's log likelihood. An impossible row has the same under every power."""
    return np.log(np.fmax(probabilities[np.arange(len(labels)), labels], _FLOOR))

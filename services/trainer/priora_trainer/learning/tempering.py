"""Corrects a learned network's confidence, in its own tables."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priora.model import CountedModel, Model
from priora.numerics.arrays import Floats, Indices, normalised
from priora_trainer.cohort import Cohort

_FOLDS = 5
_FEWEST_PATIENTS = 20
_MOST_ROWS = 2000
"""Held-out rows are enough at this many, so a large cohort pays for one refit and not five."""

_POWERS = np.geomspace(1 / 64, 2, 85)
_STANDARD_ERRORS = 1.0
"""The standard errors by which tempering must beat the network as it is."""

_ROUNDS = 20
_FLOOR = 1e-12


def calibrate(
    model: CountedModel, cohort: Cohort, refit: Callable[[Cohort], CountedModel], seed: int
) -> CountedModel:
    """The model, tempered if that clearly helps what `refit` learns on rows that it has not seen.

    Each held-out row is judged twice: as it is, and with a random part of it hidden.
    """
    if len(cohort) / cohort.rows_per_patient < _FEWEST_PATIENTS:
        return model
    random = np.random.default_rng(seed)
    ranks = np.argsort(np.argsort(list(model.codebook.position)))
    trials, judged, by_power = [], 0, np.zeros(len(_POWERS))
    for train, test in cohort.by_patient.folds(_FOLDS, seed):
        inner, rows = refit(cohort.take(train)), random.permutation(test)[: 5 * _MOST_ROWS]
        values, labels = cohort.values[rows], np.tile(cohort.labels[rows], 2)
        shown = random.random(values.shape)[:, ranks] < random.random((len(rows), 1))
        values = np.vstack([values, np.where(shown, values, np.nan)])
        plain, prior = inner.probabilities(values), inner.base_rate
        ratios = plain / np.where(prior > 0, prior, 1)
        by_power += [
            _log_likelihoods(normalised(prior * ratios**power), labels).sum() for power in _POWERS
        ]
        trials.append((inner, values, labels, _log_likelihoods(plain, labels)))
        if (judged := judged + len(rows)) >= _MOST_ROWS:
            break
    # The power was chosen for the likelihood ratios themselves. Tables can only come close to that.
    power = float(_POWERS[by_power.argmax()])
    gains = np.concatenate(
        [
            (_log_likelihoods(tempered(inner, power).probabilities(values), labels) - plain)
            .reshape(2, -1)
            .sum(0)
            for inner, values, labels, plain in trials
        ]
    )
    error = gains.std() * np.sqrt(cohort.rows_per_patient / len(gains))
    return tempered(model, power) if gains.mean() > _STANDARD_ERRORS * error + _FLOOR else model


def tempered(model: CountedModel, power: float) -> CountedModel:
    """The model whose findings' likelihood ratios are raised to `power`, as nearly as tables allow.

    The base rate stays, and so does every zero.
    """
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
    """Each row becomes centre * (row / centre) ** power, where the centre mixes the classes' rows.

    Normalising the rows would favour whichever class is furthest from the centre, once for every
    finding. So the mixture is moved until the classes' normalisers balance.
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
        mixture = normalised(mixture * (np.abs(offsets) + _FLOOR) ** 0.25)
    weights /= totals.repeat(widths, axis=0)
    parts = np.split(weights, np.cumsum([table[..., 0].size for table in by_class])[:-1])
    return {
        name: np.moveaxis(part.reshape(table.shape), -1, axis)
        for (name, axis), table, part in zip(axes.items(), by_class, parts, strict=True)
    }


def _log_likelihoods(probabilities: Floats, labels: Indices) -> Floats:
    """Each row's log likelihood. An impossible row has the same under every power."""
    logs: Floats = np.log(np.fmax(probabilities[np.arange(len(labels)), labels], _FLOOR))
    return logs

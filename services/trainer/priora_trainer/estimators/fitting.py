"""Fitting one classifier to one set of rows: what baselines, wrappers and tuning share."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from priora.baselines import CLASSIFIERS
from priora.baselines.calibration import margins
from priora.baselines.encoding import Matrix, Native, Numeric
from priora.baselines.estimator import Labels
from priora_trainer.cohort import Cohort, Rows


@dataclass(frozen=True)
class Split:
    """One inner fold, encoded. `rows` says where its `held_out` features are in the cohort."""

    features: Matrix
    labels: Labels
    states: tuple[int, ...] | None
    held_out: Matrix
    rows: Rows


@contextmanager
def reproducibly() -> Iterator[None]:
    """One thread, so that no result depends on the machine, and no repeated checks of input.

    Solvers stop at a set number of steps on purpose, so that is nothing to warn of.
    """
    with (
        threadpool_limits(1),
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def fit_encoding(classifier: str, cohort: Cohort, findings: Sequence[str]) -> Native | Numeric:
    row, position = CLASSIFIERS[classifier], cohort.codebook.position
    ordered = sorted(findings, key=position.__getitem__) if row.table_order else sorted(findings)
    columns = [position[name] for name in ordered]
    kind = Native if row.native else Numeric
    return kind.fit(cohort.codebook.findings, columns, cohort.values)


def fit_estimator(
    classifier: str,
    parameters: Mapping[str, Any],
    features: Matrix,
    labels: Labels,
    states: tuple[int, ...] | None,
    seed: int,
) -> Any:
    """With one class or no features there is nothing to learn but how common each class is."""
    if not features.shape[1] or labels.min() == labels.max():
        return DummyClassifier().fit(features, labels)
    row = CLASSIFIERS[classifier]
    estimator = resolve_name(row.estimator)(**{**row.settings, **parameters})
    if row.native:
        estimator.states = states
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    return estimator.fit(features, labels)


def held_out_margins(
    classifier: str, parameters: Mapping[str, Any], splits: Sequence[Split], classes: int, seed: int
) -> Matrix:
    """Each row's margins from the fold that held it out."""
    pooled = np.empty((sum(len(split.rows) for split in splits), classes))
    for split in splits:
        estimator = fit_estimator(
            classifier, parameters, split.features, split.labels, split.states, seed
        )
        pooled[split.rows] = widen(margins(estimator, split.held_out), estimator.classes_, classes)
    return pooled


def widen(margins: Matrix, seen: Labels, classes: int) -> Matrix:
    """Margins for all `classes` along the last axis, with those not `seen` ranked last."""
    wide = np.repeat(margins.min(axis=-1, keepdims=True) - 1, classes, axis=-1)
    wide[..., seen] = margins
    return wide


def sample(cohort: Cohort, most_rows: int | None, seed: int) -> Cohort:
    """About `most_rows` random rows, with each class in proportion and none lost."""
    if most_rows is None or len(cohort) <= most_rows:
        return cohort
    shuffled = np.random.default_rng(seed).permutation(len(cohort))
    by_class = (shuffled[cohort.labels[shuffled] == label] for label in np.unique(cohort.labels))
    kept = [rows[: max(len(rows) * most_rows // len(cohort), 1)] for rows in by_class]
    return cohort.take(np.sort(np.concatenate(kept)))

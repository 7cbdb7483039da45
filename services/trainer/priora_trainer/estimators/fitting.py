"""Fitting one classifier to one set of rows, for baselines, wrappers and tuning."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from priora.baselines import CLASSIFIERS
from priora.baselines.encoding import NativeEncoding, NumericEncoding
from priora.baselines.platt_scaling import floored_log
from priora.baselines.predictors import ClassPrior, LabelledFeatures, Predictor
from priora.numerics.arrays import Floats, Indices
from priora_trainer.cohort import Cohort


@dataclass(frozen=True)
class InnerFold:
    """Encoded training rows and `held_out` features. `rows` indexes the latter in the cohort."""

    training: LabelledFeatures
    held_out: Floats
    rows: Indices


@dataclass(frozen=True)
class InnerValidation:
    """Cross-validates one classifier on folds that were encoded once, for any parameters."""

    classifier: str
    folds: Sequence[InnerFold]
    classes: int

    @property
    def shape(self) -> tuple[int, int]:
        return sum(len(fold.rows) for fold in self.folds), self.classes

    def log_probabilities(self, parameters: Mapping[str, Any]) -> Floats:
        """Rows by classes, each row from the fold that held it out."""
        pooled = np.empty(self.shape)
        for fold in self.folds:
            predictor = fit_predictor(self.classifier, parameters, fold.training)
            logits = floored_log(predictor.probabilities(fold.held_out))
            pooled[fold.rows] = pad_classes(logits, fold.training.classes, self.classes)
        return pooled


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread, so that no result depends on the machine, and no repeated checks of input.

    Solvers are capped at a number of iterations on purpose, so convergence warnings are muted.
    """
    with (
        threadpool_limits(1),
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def fit_encoding(
    classifier: str, cohort: Cohort, findings: Sequence[str]
) -> NativeEncoding | NumericEncoding:
    spec, position = CLASSIFIERS[classifier], cohort.codebook.position
    ordered = sorted(findings, key=position.__getitem__) if spec.table_order else sorted(findings)
    columns = [position[name] for name in ordered]
    kind = NativeEncoding if spec.native else NumericEncoding
    return kind.fit(cohort.codebook.findings, columns, cohort.values)


def fit_predictor(
    classifier: str, parameters: Mapping[str, Any], training: LabelledFeatures
) -> Predictor:
    if not training.features.shape[1] or len(training.classes) == 1:
        return ClassPrior.fit(training)
    spec = CLASSIFIERS[classifier]
    predictor: Predictor = spec.predictor_class.fit(training, **{**spec.settings, **parameters})
    return predictor


def pad_classes(logits: Floats, seen: Indices, classes: int) -> Floats:
    """Extends the last axis to all `classes`. Those not `seen` rank last, by 1 below the least."""
    padded = np.repeat(logits.min(axis=-1, keepdims=True) - 1, classes, axis=-1)
    padded[..., seen] = logits
    return padded


def stratified_sample(cohort: Cohort, max_rows: int | None, seed: int) -> Cohort:
    """About `max_rows` random rows, with at least one of each class."""
    if max_rows is None or len(cohort) <= max_rows:
        return cohort
    shuffled = np.random.default_rng(seed).permutation(len(cohort))
    by_class = (shuffled[cohort.labels[shuffled] == label] for label in np.unique(cohort.labels))
    kept = [rows[: max(len(rows) * max_rows // len(cohort), 1)] for rows in by_class]
    return cohort.take(np.sort(np.concatenate(kept)))

"""Wrapper selection: a subset's merit is a classifier's score in grouped cross-validation.

Rows are encoded and split once. k-NN and naive Bayes add up one term for each feature, so they
score a subset without being fitted again; any other classifier is refitted to each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from priora.baselines import CLASSIFIERS
from priora.baselines.platt_scaling import smoothed
from priora.baselines.predictors import LabelledFeatures
from priora.baselines.predictors.naive_bayes import NaiveBayes
from priora.baselines.predictors.neighbours import as_points, vote
from priora.numerics.arrays import Floats, Indices
from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import (
    InnerFold,
    fit_encoding,
    out_of_fold_log_probabilities,
    pad_classes,
)
from priora_trainer.estimators.objectives import objective_score
from priora_trainer.selection.searches import Merit, Subset

type OutOfFold = Callable[[Indices], Floats]
"""From the features to use, each row's out-of-fold probabilities."""

_FOLDS = 5  # as in WEKA's wrapper


@dataclass(frozen=True)
class WrappedClassifier:
    classifier: str
    settings: Mapping[str, Any]
    folds: Sequence[InnerFold]
    rows: int
    classes: int


def wrapper_merit(cohort: Cohort, names: Sequence[str], selection: Selection, seed: int) -> Merit:
    """With no classifier named, as when selecting for the network, it wraps naive Bayes."""
    classifier = selection.classifier or "naive_bayes"
    encoding = fit_encoding(classifier, cohort, names)
    features = encoding.features(cohort.values)
    present, labels = np.unique(cohort.labels, return_inverse=True)
    folds = []
    for train, test in cohort.folds(_FOLDS, seed):
        training = LabelledFeatures.of(features[train], labels[train], encoding.states, seed)
        folds.append(InnerFold(training, features[test], test))
    spec = CLASSIFIERS[classifier]
    settings = {**spec.settings, **spec.wrapper_settings, **selection.parameters}
    wrapped = WrappedClassifier(classifier, settings, folds, len(cohort), len(present))
    predict = (SHORTCUTS.get(classifier, refitting) if features.size else refitting)(wrapped)
    columns_of = [
        np.flatnonzero(encoding.sources == cohort.codebook.position[name]) for name in names
    ]

    def merit_of(subset: Subset) -> float:
        probabilities = predict(np.concatenate([columns_of[finding] for finding in subset]))
        return objective_score(
            selection.objective, labels, smoothed(probabilities, len(labels)), None
        )

    return merit_of


def refitting(wrapped: WrappedClassifier) -> OutOfFold:
    def narrowed(fold: InnerFold, columns: Indices) -> InnerFold:
        whole = fold.training
        states = whole.states and tuple(whole.states[column] for column in columns)
        training = replace(whole, features=whole.features[:, columns], states=states)
        return InnerFold(training, fold.held_out[:, columns], fold.rows)

    def predict(columns: Indices) -> Floats:
        folds = [narrowed(fold, columns) for fold in wrapped.folds]
        logits = out_of_fold_log_probabilities(
            wrapped.classifier, wrapped.settings, folds, wrapped.classes
        )
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities

    return predict


def _knn(wrapped: WrappedClassifier) -> OutOfFold:
    folds = []
    for fold in wrapped.folds:
        labels = fold.training.classes[fold.training.labels]  # a fold may lack a class
        folds.append((as_points(fold.training.features), labels, as_points(fold.held_out)))
    shares = np.empty((wrapped.rows, wrapped.classes))
    parts = np.split(shares, np.cumsum([len(fold.rows) for fold in wrapped.folds])[:-1])
    order = np.concatenate([fold.rows for fold in wrapped.folds]).argsort()

    def predict(columns: Indices) -> Floats:
        for arrays, part in zip(folds, parts, strict=True):
            vote(*arrays, columns, wrapped.settings["k"], part)
        return shares.take(order, axis=0)

    return predict


def _naive_bayes(wrapped: WrappedClassifier) -> OutOfFold:
    priors = np.empty((wrapped.rows, wrapped.classes))
    terms = np.empty((wrapped.folds[0].held_out.shape[1], *priors.shape))
    for fold in wrapped.folds:
        bayes, seen = NaiveBayes.fit(fold.training, **wrapped.settings), fold.training.classes
        priors[fold.rows] = pad_classes(bayes.log_prior, seen, wrapped.classes)
        held_out = pad_classes(bayes.log_likelihoods(fold.held_out), seen, wrapped.classes)
        terms[:, fold.rows] = held_out.swapaxes(0, 1)
    return lambda columns: softmax(priors + terms[columns].sum(axis=0), axis=1)


SHORTCUTS: Mapping[str, Callable[[WrappedClassifier], OutOfFold]] = {
    "knn": _knn,
    "naive_bayes": _naive_bayes,
}

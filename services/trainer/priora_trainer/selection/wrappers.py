"""Wrapper selection: a subset's merit is a classifier's score in grouped cross-validation.

Rows are encoded and split once. k-NN and naive Bayes add up one term for each feature, so they
score a subset without being fitted again; any other classifier is refitted to each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
from priora_trainer.estimators.fitting import InnerFold, InnerValidation, fit_encoding, pad_classes
from priora_trainer.estimators.objectives import objective_score
from priora_trainer.selection.searches import Merit, Subset

type OutOfFold = Callable[[Indices], Floats]
"""From the features to use, each row's out-of-fold probabilities."""

_FOLDS = 5  # as in WEKA's wrapper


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
    scorer = SHORTCUTS.get(classifier, refitting) if features.size else refitting
    predict = scorer(InnerValidation(classifier, folds, len(present)), settings)
    position = cohort.codebook.position
    columns_of = [np.flatnonzero(encoding.sources == position[name]) for name in names]

    def merit_of(subset: Subset) -> float:
        columns = np.concatenate([columns_of[finding] for finding in subset])
        served = smoothed(predict(columns), len(labels))
        return objective_score(selection.objective, labels, served, None)

    return merit_of


def refitting(inner: InnerValidation, settings: Mapping[str, Any]) -> OutOfFold:
    def narrowed(fold: InnerFold, columns: Indices) -> InnerFold:
        whole = fold.training
        states = whole.states and tuple(whole.states[column] for column in columns)
        training = replace(whole, features=whole.features[:, columns], states=states)
        return InnerFold(training, fold.held_out[:, columns], fold.rows)

    def predict(columns: Indices) -> Floats:
        narrow = replace(inner, folds=[narrowed(fold, columns) for fold in inner.folds])
        return np.asarray(softmax(narrow.log_probabilities(settings), axis=1))

    return predict


def _knn(inner: InnerValidation, settings: Mapping[str, Any]) -> OutOfFold:
    folds = []
    for fold in inner.folds:
        labels = fold.training.classes[fold.training.labels]  # a fold may lack a class
        folds.append((as_points(fold.training.features), labels, as_points(fold.held_out)))
    shares = np.empty(inner.shape)
    parts = np.split(shares, np.cumsum([len(fold.rows) for fold in inner.folds])[:-1])
    order = np.concatenate([fold.rows for fold in inner.folds]).argsort()

    def predict(columns: Indices) -> Floats:
        for arrays, part in zip(folds, parts, strict=True):
            vote(*arrays, columns, settings["k"], part)
        return shares.take(order, axis=0)

    return predict


def _naive_bayes(inner: InnerValidation, settings: Mapping[str, Any]) -> OutOfFold:
    priors = np.empty(inner.shape)
    terms = np.empty((inner.folds[0].held_out.shape[1], *priors.shape))
    for fold in inner.folds:
        bayes, seen = NaiveBayes.fit(fold.training, **settings), fold.training.classes
        priors[fold.rows] = pad_classes(bayes.log_prior, seen, inner.classes)
        held_out = pad_classes(bayes.log_likelihoods(fold.held_out), seen, inner.classes)
        terms[:, fold.rows] = held_out.swapaxes(0, 1)
    return lambda columns: softmax(priors + terms[columns].sum(axis=0), axis=1)


SHORTCUTS = {"knn": _knn, "naive_bayes": _naive_bayes}

"""Judging a subset by how well a classifier does with it, in inner folds that keep groups whole.

Rows are encoded and split once. k-NN and naive Bayes add up one term for each feature, so they
answer for a subset without being fitted again; any other classifier is fitted to each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priora.baselines import CLASSIFIERS
from priora.baselines.calibration import hedged, softmax
from priora.baselines.encoding import Matrix
from priora.baselines.estimator import Labels
from priora.baselines.naive_bayes import NaiveBayes
from priora.baselines.neighbours import Neighbours, points, vote
from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import Split, fit_encoding, held_out_margins, widen
from priora_trainer.estimators.objectives import merit
from priora_trainer.selection.searches import Merit, Subset

Predictor = Callable[[Labels], Matrix]
"""From the features to use, each row's probabilities when it was held out."""

_FOLDS = 5


@dataclass(frozen=True)
class Wrapped:
    classifier: str
    parameters: Mapping[str, Any]
    splits: Sequence[Split]
    rows: int
    classes: int
    seed: int


def wrapper_merit(cohort: Cohort, names: Sequence[str], selection: Selection, seed: int) -> Merit:
    """With no classifier named, as when selecting for the network, it wraps naive Bayes."""
    classifier = selection.classifier or "naive_bayes"
    encoding = fit_encoding(classifier, cohort, names)
    features = encoding.features(cohort.values)
    present, labels = np.unique(cohort.labels, return_inverse=True)
    splits = [
        Split(features[train], labels[train], encoding.states, features[test], test)
        for train, test in cohort.folds(_FOLDS, seed)
    ]
    parameters = {**CLASSIFIERS[classifier].wrapped, **selection.parameters}
    wrapped = Wrapped(classifier, parameters, splits, len(cohort), len(present), seed)
    predict = (SHORTCUTS.get(classifier, refitting) if features.size else refitting)(wrapped)
    owned = [np.flatnonzero(encoding.sources == cohort.codebook.position[name]) for name in names]

    def merit_of(subset: Subset) -> float:
        probabilities = predict(np.concatenate([owned[finding] for finding in subset]))
        return merit(selection.objective, labels, hedged(probabilities, len(labels)), None)

    return merit_of


def refitting(wrapped: Wrapped) -> Predictor:
    def predict(columns: Labels) -> Matrix:
        narrowed = [
            replace(
                split,
                features=split.features[:, columns],
                held_out=split.held_out[:, columns],
                states=split.states and tuple(split.states[column] for column in columns),
            )
            for split in wrapped.splits
        ]
        return softmax(
            held_out_margins(
                wrapped.classifier, wrapped.parameters, narrowed, wrapped.classes, wrapped.seed
            )
        )

    return predict


def _voting(wrapped: Wrapped) -> Predictor:
    k = Neighbours(**wrapped.parameters).k
    folds = [(points(each.features), each.labels, points(each.held_out)) for each in wrapped.splits]
    shares = np.empty((wrapped.rows, wrapped.classes))
    parts = np.split(shares, np.cumsum([len(split.rows) for split in wrapped.splits])[:-1])
    places = np.concatenate([split.rows for split in wrapped.splits]).argsort()

    def predict(columns: Labels) -> Matrix:
        for fold, part in zip(folds, parts, strict=True):
            vote(*fold, columns, k, part)
        return shares.take(places, axis=0)

    return predict


def _summing(wrapped: Wrapped) -> Predictor:
    priors = np.empty((wrapped.rows, wrapped.classes))
    evidence = np.empty((wrapped.splits[0].features.shape[1], *priors.shape))
    for split in wrapped.splits:
        bayes = NaiveBayes(**wrapped.parameters, states=split.states)
        seen = bayes.fit(split.features, split.labels).classes_
        priors[split.rows] = widen(bayes.log_prior_, seen, wrapped.classes)
        held_out = widen(bayes.evidence(split.held_out), seen, wrapped.classes)
        evidence[:, split.rows] = held_out.swapaxes(0, 1)
    return lambda columns: softmax(priors + evidence[columns].sum(axis=0))


SHORTCUTS: Mapping[str, Callable[[Wrapped], Predictor]] = {"knn": _voting, "naive_bayes": _summing}

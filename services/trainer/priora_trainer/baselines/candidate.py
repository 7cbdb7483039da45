"""A study's candidates: each is a classifier with its feature selection and tuning."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from priora.baselines import CLASSIFIERS, Baseline
from priora.baselines.encoding import Encoding
from priora.baselines.platt_scaling import PlattScaling, smoothed
from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Indices
from priora.study import Study
from priora.study.baselines import Selection, Tuning
from priora_trainer.baselines.tuning import tune
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import (
    InnerFold,
    InnerValidation,
    fit_encoding,
    fit_predictor,
    single_threaded,
    stratified_sample,
)
from priora_trainer.estimators.objectives import objective_score
from priora_trainer.selection import principal_components, select_findings, selection_notes

_MAX_INNER_ROWS = 10_000
"""Tuning and calibration refit many times, and their few parameters need no more rows."""

_FOLDS, _FOLDS_WITH_WRAPPER = 5, 3
"""Each inner fold repeats the selection, which is slow with a wrapper."""


@dataclass(frozen=True)
class Candidate:
    """`name` is the key in a report's scores, and the `classifier` of a request.

    `positive` is the class whose F1 score tuning uses, if the study names one.
    """

    name: str
    classifier: str
    selection: Selection | None = None
    tuning: Tuning | None = None
    positive: str | None = None

    def fit(self, cohort: Cohort, seed: int) -> Baseline:
        """Selects, tunes, fits and calibrates, from the rows of `cohort` alone."""
        spec = CLASSIFIERS[self.classifier]
        spec.require_package()
        with single_threaded():
            findings, encoding = self._select_and_encode(cohort, seed)
            capped = stratified_sample(cohort, spec.max_rows, seed)
            inner = stratified_sample(capped, _MAX_INNER_ROWS, seed)
            parameters, calibration = self._tune_and_calibrate(inner, seed)
            features = encoding.features(capped.values)
            training = LabelledFeatures.of(features, capped.labels, encoding.states, seed)
            predictor = fit_predictor(self.classifier, parameters, training)
        class_rows = np.bincount(capped.labels, minlength=len(cohort.codebook.target.states))
        note = " ".join(self._notes(cohort, capped, inner)) or None
        return Baseline(
            self.classifier,
            encoding,
            predictor,
            class_rows,
            findings,
            calibration,
            parameters,
            note,
        )

    def _select_and_encode(self, cohort: Cohort, seed: int) -> tuple[tuple[str, ...], Encoding]:
        selection = self.selection
        if selection and selection.method == "pca":
            return tuple(cohort.codebook.position), principal_components(cohort, selection)
        if selection and selection.method == "wrapper" and not selection.classifier:
            selection = replace(selection, classifier=self.classifier, parameters=self._fixed)
        findings = select_findings(cohort, selection, seed)
        return findings, fit_encoding(self.classifier, cohort, findings)

    def _tune_and_calibrate(
        self, cohort: Cohort, seed: int
    ) -> tuple[dict[str, Any], PlattScaling | None]:
        """Tunes the parameters and fits the calibration, by inner cross-validation."""
        parameters, tuning = dict(self._fixed), self.tuning or Tuning(trials=0)
        present, labels = np.unique(cohort.labels, return_inverse=True)
        calibration = CLASSIFIERS[self.classifier].calibration
        if len(present) < 2 or not (tuning.trials or calibration):
            return parameters, None
        folds = list(self._inner_folds(cohort, labels, seed))
        out_of_fold = InnerValidation(self.classifier, folds, len(present)).log_probabilities
        calibrate = partial(PlattScaling.fit, labels=labels, shift=calibration == "platt")

        def score(tried: Mapping[str, Any]) -> float:
            """A trial is judged on the probabilities that it would serve."""
            logits = out_of_fold(tried)
            if calibration:
                logits = calibrate(logits).logits(logits)
            served = smoothed(softmax(logits, axis=1), len(labels))
            named = cohort.codebook.target.read(self.positive)
            positive = next((at for at, label in enumerate(present) if label == named), None)
            return objective_score(tuning.objective, labels, served, positive)

        if tuning.trials:
            parameters = tune(self.classifier, parameters, score, tuning.trials, seed)
        return parameters, calibrate(out_of_fold(parameters)) if calibration else None

    def _inner_folds(self, cohort: Cohort, labels: Indices, seed: int) -> Iterator[InnerFold]:
        """Each repeats the selection: selecting on all rows would leak, and inflate confidence."""
        wraps = self.selection and self.selection.method == "wrapper"
        for train, test in cohort.folds(_FOLDS_WITH_WRAPPER if wraps else _FOLDS, seed):
            _, encoding = self._select_and_encode(cohort.take(train), seed)
            features = encoding.features(cohort.values)
            training = LabelledFeatures.of(features[train], labels[train], encoding.states, seed)
            yield InnerFold(training, features[test], test)

    def _notes(self, cohort: Cohort, capped: Cohort, inner: Cohort) -> Iterator[str]:
        yield from selection_notes(cohort, self.selection)
        if len(capped) < len(cohort):
            yield (
                f"To bound its cost, it was fitted to a stratified sample of {len(capped):,} "
                f"of the {len(cohort):,} rows."
            )
        if self.tuning and self.tuning.trials and len(inner) < len(capped):
            yield f"It was tuned on a stratified sample of {len(inner):,} rows."

    @property
    def _fixed(self) -> Mapping[str, Any]:
        return self.tuning.fixed.get(self.classifier, {}) if self.tuning else {}


def candidates(study: Study) -> list[Candidate]:
    """One for each classifier and selection. Among several selections, `knn` becomes `knn+cfs`."""
    found = []
    for classifier in study.baselines:
        for selection in study.selection or (Selection("none"),):
            selects = selection.method != "none"
            compared = selects and len(study.selection) > 1
            name = f"{classifier}+{selection.label}" if compared else classifier
            chosen = selection if selects else None
            found.append(Candidate(name, classifier, chosen, study.tuning, study.positive))
    return found

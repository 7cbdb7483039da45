"""A study's candidates: each a classifier with its selection and tuning, fitted as one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from priora.baselines import CLASSIFIERS, Baseline
from priora.baselines.calibration import Calibration, hedged, softmax
from priora.baselines.encoding import Encoding, Matrix
from priora.baselines.estimator import Labels
from priora.codebook import Category
from priora.study import Study
from priora.study.baselines import Selection, Tuning
from priora_trainer.baselines.platt import fit_calibration
from priora_trainer.baselines.tuning import tune
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import (
    Split,
    fit_encoding,
    fit_estimator,
    held_out_margins,
    reproducibly,
    sample,
)
from priora_trainer.estimators.objectives import merit
from priora_trainer.selection import principal_components, select_findings, selection_bounds

_MOST_INNER_ROWS = 10_000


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
        row = CLASSIFIERS[self.classifier]
        row.require_package()
        with reproducibly():
            findings, encoding = self._prepare(cohort, seed)
            bounded = sample(cohort, row.most_rows, seed)
            inner = sample(bounded, _MOST_INNER_ROWS, seed)
            parameters, calibration = self._validate(inner, seed)
            features = encoding.features(bounded.values)
            estimator = fit_estimator(
                self.classifier, parameters, features, bounded.labels, encoding.states, seed
            )
        class_rows = np.bincount(bounded.labels, minlength=len(cohort.codebook.target.states))
        note = " ".join(self._bounds(cohort, bounded, inner)) or None
        return Baseline(
            self.classifier,
            encoding,
            estimator,
            class_rows,
            findings,
            calibration,
            parameters,
            note,
        )

    def _prepare(self, cohort: Cohort, seed: int) -> tuple[tuple[str, ...], Encoding]:
        selection = self.selection
        if selection and selection.method == "pca":
            return tuple(cohort.codebook.position), principal_components(cohort, selection)
        if selection and selection.method == "wrapper" and not selection.classifier:
            selection = replace(selection, classifier=self.classifier, parameters=self._fixed)
        findings = select_findings(cohort, selection, seed)
        return findings, fit_encoding(self.classifier, cohort, findings)

    def _validate(self, cohort: Cohort, seed: int) -> tuple[dict[str, Any], Calibration | None]:
        """The parameters and the calibration that inner folds speak for."""
        parameters = dict(self._fixed)
        present, labels = np.unique(cohort.labels, return_inverse=True)
        calibrated = CLASSIFIERS[self.classifier].calibration
        if len(present) < 2 or not (self._trials or calibrated):
            return parameters, None
        splits = list(self._splits(cohort, labels, seed))
        margins_of = partial(
            held_out_margins, self.classifier, splits=splits, classes=len(present), seed=seed
        )
        if self._trials:
            positive = _index_among(present, cohort.codebook.target, self.positive)
            parameters = tune(
                self.classifier,
                parameters,
                lambda tried: self._merit(margins_of(tried), labels, positive),
                self._trials,
                seed,
            )
        return parameters, self._calibrate(margins_of(parameters), labels) if calibrated else None

    def _splits(self, cohort: Cohort, labels: Labels, seed: int) -> Iterator[Split]:
        """Each selects afresh: findings chosen on all rows would make every margin look surer."""
        wraps = self.selection and self.selection.method == "wrapper"
        for train, test in cohort.folds(3 if wraps else 5, seed):
            _, encoding = self._prepare(cohort.take(train), seed)
            features = encoding.features(cohort.values)
            yield Split(features[train], labels[train], encoding.states, features[test], test)

    def _calibrate(self, margins: Matrix, labels: Labels) -> Calibration:
        shift = CLASSIFIERS[self.classifier].calibration == "platt"
        return fit_calibration(margins, labels, shift=shift)

    def _merit(self, margins: Matrix, labels: Labels, positive: int | None) -> float:
        """A trial is judged on the probabilities that it would serve."""
        assert self.tuning
        if CLASSIFIERS[self.classifier].calibration:
            margins = self._calibrate(margins, labels).logits(margins)
        return merit(self.tuning.objective, labels, hedged(softmax(margins), len(labels)), positive)

    def _bounds(self, cohort: Cohort, bounded: Cohort, inner: Cohort) -> Iterator[str]:
        yield from selection_bounds(cohort, self.selection)
        if len(bounded) < len(cohort):
            yield (
                f"To bound its cost, it was fitted to a stratified sample of {len(bounded):,} "
                f"of the {len(cohort):,} rows."
            )
        if self._trials and len(inner) < len(bounded):
            yield f"It was tuned on a stratified sample of {len(inner):,} rows."

    @property
    def _fixed(self) -> Mapping[str, Any]:
        return self.tuning.fixed.get(self.classifier, {}) if self.tuning else {}

    @property
    def _trials(self) -> int:
        return self.tuning.trials if self.tuning else 0


def _index_among(present: Labels, target: Category, name: str | None) -> int | None:
    return next((at for at, label in enumerate(present) if label == target.read(name)), None)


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

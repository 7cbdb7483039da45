"""The default model as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from priora.codebook import Category, Codebook, Measurement
from priora.codebook.cells import InvalidCell
from priora.codebook.columns import infer_and_read, read_findings
from priora.errors import InvalidInput
from priora.numerics.arrays import Floats
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.learner import learn_model


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian network with a smooth risk score, interactions and latent subtypes.

    It takes raw tables: numbers, text and categories, with NaN or None for unknown. A state unseen
    in training counts as unknown, since a fold may lack a rare one. `bins` cuts each measurement
    into that many quantiles. After `fit`, `model_` is a `priora.model.Model`.
    """

    def __init__(self, *, bins: int | None = None, random_state: int = 0) -> None:
        self.bins = bins
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value in `groups` belong to one patient."""
        frame = self._frame(X, y, reset=True)
        diagnoses = column_or_1d(y, warn=True)
        if pd.isna(diagnoses).any():
            raise InvalidInput("y has NaN or None. Leave out the rows without a diagnosis.")
        check_classification_targets(diagnoses)
        check_consistent_length(frame, diagnoses, groups)
        self.classes_, labels = np.unique(diagnoses, return_inverse=True)

        target = "class"
        while target in frame.columns:
            target += "_"
        inferred, values, invalid_cells = infer_and_read(frame.assign(**{target: labels}), target)
        classes = Category(target, tuple(map(str, self.classes_)))
        codebook = Codebook(classes, inferred.findings, inferred.unused)
        patients = np.arange(len(frame))
        if groups is not None:
            patients = pd.factorize(column_or_1d(groups), use_na_sentinel=False)[0]
        cohort = Cohort(codebook, _checked(codebook, values, invalid_cells), labels, patients)
        self.model_ = learn_model(cohort, NetworkPlan(bins=self.bins), self.random_state)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        codebook = self.model_.codebook
        return self.model_.probabilities(
            _checked(codebook, *read_findings(self._frame(X), codebook))
        )

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, X: Any, y: Any = "no_validation", *, reset: bool = False) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        if reset and not len(X):
            raise InvalidInput("The table has no rows to learn from.")
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        return pd.DataFrame(X).set_axis(names, axis=1)


def _checked(codebook: Codebook, values: Floats, invalid_cells: list[InvalidCell]) -> Floats:
    for cell in invalid_cells:
        if isinstance(codebook.findings[codebook.position[cell.column]], Measurement):
            raise cell.error()
    return values

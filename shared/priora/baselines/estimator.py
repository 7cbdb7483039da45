"""Presents a predictor as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats

_INPUT: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class NativeEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes NaN for unknown, and categories as the indices of their states.

    `states` gives each column's number of states, or 0 for a measurement. None means that all
    columns are measurements. Each field of the fitted predictor becomes a fitted attribute.
    """

    predictor_class: ClassVar[Any]
    settings: ClassVar[tuple[str, ...]]  # the parameters that are passed to its `fit`
    states: Sequence[int] | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        integer_labels = isinstance(y, np.ndarray) and y.dtype == np.intp
        if self._is_valid(X) and integer_labels and np.shape(y) == X.shape[:1]:
            features, self.n_features_in_ = X, X.shape[1]
        else:
            features, y = validate_data(self, X, y, **_INPUT)
            check_classification_targets(y)
        training = LabelledFeatures.of(features, y, self.states)
        settings = {name: getattr(self, name) for name in self.settings}
        predictor = self.predictor_class.fit(training, **settings)
        self.classes_ = training.classes
        for name, value in vars(predictor).items():
            setattr(self, f"{name}_", value)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        if not (self._is_valid(X) and X.shape[1] == getattr(self, "n_features_in_", None)):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, **_INPUT)
        fitted = (getattr(self, f"{field.name}_") for field in fields(self.predictor_class))
        probabilities: Floats = self.predictor_class(*fitted).probabilities(X)
        return probabilities

    def predict(self, X: ArrayLike) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _is_valid(self, X: Any) -> TypeGuard[Floats]:
        """A fast path: `validate_data` takes longer than growing a small tree."""
        if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
            return False
        return not (np.isinf(X).any() or hasattr(self, "feature_names_in_"))

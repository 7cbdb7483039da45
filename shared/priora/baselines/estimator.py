"""What Priora's own scikit-learn estimators share."""

from collections.abc import Sequence
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from priora.baselines.encoding import Matrix
from priora.numerics.kernels import lean_kernel

Labels = NDArray[np.intp]


class Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Checks the input, so that a subclass sees a C-ordered matrix and labels from 0 up.

    scikit-learn's checks take longer than growing a small tree, so input that is already in
    that form goes round them.
    """

    takes_unknowns = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        whole = isinstance(y, np.ndarray) and y.dtype == np.intp
        if self._is_ready(X) and whole and np.shape(y) == X.shape[:1]:
            features, self.n_features_in_ = np.ascontiguousarray(X), X.shape[1]
        else:
            features, y = validate_data(self, X, y, **self._checks())
            check_classification_targets(y)
        self.classes_ = np.unique(y)
        self._fit(features, self.classes_.searchsorted(y))
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        if self._is_ready(X) and X.shape[1] == getattr(self, "n_features_in_", None):
            return self._probabilities(np.ascontiguousarray(X))
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False, **self._checks()))

    def predict(self, X: ArrayLike) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_unknowns
        return tags

    def _fit(self, features: Matrix, labels: Labels) -> None:
        raise NotImplementedError

    def _probabilities(self, features: Matrix) -> Matrix:
        raise NotImplementedError

    def _is_ready(self, X: Any) -> TypeGuard[Matrix]:
        if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
            return False
        refused = np.isinf(X) if self.takes_unknowns else ~np.isfinite(X)
        return not (refused.any() or hasattr(self, "feature_names_in_"))

    def _checks(self) -> dict[str, Any]:
        finite = "allow-nan" if self.takes_unknowns else True
        return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}


class NativeEstimator(Estimator):
    """Takes NaN for unknown, and categories as the indices of their states.

    `states` gives each column's number of states, or 0 for a measurement. None means that all
    columns are measurements.
    """

    takes_unknowns = True
    states: Sequence[int] | None

    def _states(self, features: Matrix) -> Labels:
        """`states` as an array, once it is sure that every category indexes one of its own."""
        if self.states is None:
            return np.zeros(features.shape[1], dtype=np.intp)
        states = np.array(self.states, dtype=np.intp)
        if states.shape != features.shape[1:]:
            raise ValueError("`states` needs one entry for each column.")
        if not _are_indices(features, states):
            raise ValueError("A category must be NaN or a whole number below its `states`.")
        return states


@lean_kernel
def _are_indices(features: Matrix, states: Labels) -> bool:
    stray = False
    for row in range(len(features)):
        for column, count in enumerate(states):
            code = features[row, column]
            stray |= (count > 0) & ((code < 0) | (code >= count) | (code > np.floor(code)))
    return not stray

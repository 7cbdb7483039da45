"""Every classifier that a study can name. Adding one is a predictor and a row of `CLASSIFIERS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal

from priora.errors import InvalidInput


@dataclass(frozen=True)
class Span:
    """The range that tuning searches for a parameter; integers if `low` is one."""

    low: float
    high: float
    log: bool = True


@dataclass(frozen=True)
class ClassifierSpec:
    """How to fit, tune and calibrate one classifier."""

    predictor: str
    """Its class within `predictors`, by name, so that checking a study does not import numba."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The default keyword arguments of the predictor's `fit`."""
    space: Mapping[str, Span | tuple[Any, ...]] = field(default_factory=dict)
    """The search space for tuning: a range or a few choices for each parameter."""
    native: bool = False
    """It takes categories and unknowns as they are, without one-hot encoding or imputation."""
    table_order: bool = False
    """Features keep the table's column order. Otherwise they are sorted by name."""
    calibration: Literal["temperature", "platt"] | None = None
    max_rows: int | None = None
    """Caps the training rows of a method that scales badly, trading accuracy for time."""
    wrapper_settings: Mapping[str, Any] = field(default_factory=dict)
    """Cheaper settings for wrapper selection, which fits it thousands of times."""
    package: str | None = None
    """An optional dependency."""

    @property
    def predictor_class(self) -> Any:
        return resolve_name(f"priora.baselines.predictors.{self.predictor}")

    def require_package(self) -> None:
        if self.package and not find_spec(self.package):
            raise InvalidInput(
                f"{self.package} is not installed. Install Priora with its `boosters` extra.",
                fields=["baselines"],
            )


def _svm(kernel: str, **space: Span | tuple[Any, ...]) -> ClassifierSpec:
    return ClassifierSpec(
        "svm:SVM",
        {"kernel": kernel, "C": 1.0, "degree": 2},
        {"C": Span(0.01, 100.0), **space},
        calibration="platt",
        max_rows=5000,
    )


def _boosting(predictor: str, package: str | None = None, **settings: Any) -> ClassifierSpec:
    """The defaults are shallow trees and a low rate, since small cohorts overfit easily."""
    return ClassifierSpec(
        predictor,
        {"trees": 100, "depth": 3, "rate": 0.05, "l2": 1.0, **settings},
        {
            "trees": Span(30, 500),
            "depth": Span(1, 8, log=False),
            "rate": Span(0.01, 0.3),
            "l2": Span(0.1, 100.0),
        },
        # A fifth of the trees, at five times the rate.
        wrapper_settings={"trees": 20, "rate": 0.25},
        package=package,
    )


_GAMMA = Span(1e-4, 1.0)

CLASSIFIERS: Mapping[str, ClassifierSpec] = {
    "logistic_regression": ClassifierSpec(
        "feedforward:LogisticRegression", {"max_iter": 1000}, {"C": Span(1e-3, 100.0)}
    ),
    "naive_bayes": ClassifierSpec(
        "naive_bayes:NaiveBayes",
        {"alpha": 1.0, "widening": 1e-4},
        {"alpha": Span(0.01, 10.0), "widening": Span(1e-4, 1.0)},
        native=True,
        calibration="platt",
    ),
    "mlp": ClassifierSpec(
        "feedforward:MultilayerPerceptron",
        {"hidden_layer_sizes": 16, "alpha": 10.0, "solver": "lbfgs", "max_iter": 100},
        {"hidden_layer_sizes": Span(4, 128), "alpha": Span(0.01, 100.0)},
        calibration="platt",
        max_rows=20_000,
    ),
    "svm_linear": _svm("linear"),
    "svm_polynomial": _svm("poly", degree=(2, 3), gamma=_GAMMA),
    "svm_rbf": _svm("rbf", gamma=_GAMMA),
    "nu_svm": ClassifierSpec(
        "svm:NuSVM",
        {"nu": 0.5},
        {"nu": Span(0.05, 0.95, log=False), "gamma": _GAMMA},
        calibration="platt",
        max_rows=5000,
    ),
    "knn": ClassifierSpec(
        "neighbours:NearestNeighbours",
        {"k": 15},
        {"k": Span(1, 100)},
        calibration="platt",
        max_rows=20_000,
    ),
    "random_forest": ClassifierSpec(
        "ensembles:RandomForest",
        space={"trees": Span(20, 300), "leaf": Span(1, 50), "features": Span(0.05, 0.8)},
        wrapper_settings={"trees": 15},
    ),
    "gradient_boosting": _boosting("ensembles:GradientBoosting"),
    "j48": ClassifierSpec(
        "c45:C45Tree",
        {"confidence": 0.25, "leaf": 2, "laplace": True},
        {"confidence": Span(0.01, 0.5), "leaf": Span(1, 50)},
        native=True,
        table_order=True,  # C4.5 gives a tie to the earlier column, and deep nodes tie often
        calibration="temperature",
    ),
    "kstar": ClassifierSpec(
        "kstar:KStarInstances",
        {"blend": 0.2},
        {"blend": Span(0.05, 0.95, log=False)},
        native=True,
        calibration="temperature",
        max_rows=5000,
    ),
    "catboost": _boosting("boosters:CatBoost", "catboost", trees=200, depth=4, l2=3.0),
    "xgboost": _boosting("boosters:XGBoost", "xgboost"),
    "lightgbm": _boosting("boosters:LightGBM", "lightgbm"),
}

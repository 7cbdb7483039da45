"""CatBoost, XGBoost and LightGBM under one set of parameters, each stored in its own format."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from priora.baselines.predictors import LabelledFeatures
from priora.numerics.arrays import Floats


@dataclass(frozen=True)
class _Booster(ABC):
    """`saved` has the bytes that the library wrote. They are loaded on first use."""

    saved: NDArray[np.uint8]

    @classmethod
    def fit(
        cls, training: LabelledFeatures, trees: int, depth: int, rate: float, l2: float
    ) -> Self:
        saved = cls._train(  # all three libraries accept these names
            training,
            n_estimators=trees,
            max_depth=depth,
            learning_rate=rate,
            reg_lambda=l2,
            random_state=training.seed,
        )
        return cls(np.frombuffer(saved, np.uint8))

    def probabilities(self, features: Floats) -> Floats:
        answer = np.asarray(self._predict(np.ascontiguousarray(features)), dtype=np.float64)
        return answer if answer.ndim == 2 else np.column_stack([1 - answer, answer])

    @staticmethod
    @abstractmethod
    def _train(training: LabelledFeatures, **settings: Any) -> bytes: ...

    @cached_property
    @abstractmethod
    def _predict(self) -> Any:
        """The loaded model's function from features to probabilities."""


class CatBoost(_Booster):
    kind = "catboost"

    @staticmethod
    def _train(training: LabelledFeatures, **settings: Any) -> bytes:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(
            **settings, thread_count=1, allow_writing_files=False, logging_level="Silent"
        ).fit(training.features, training.labels)
        with TemporaryDirectory() as folder:
            model.save_model(path := f"{folder}/model.cbm")
            return Path(path).read_bytes()

    @cached_property
    def _predict(self) -> Any:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier().load_model(blob=self.saved.tobytes())
        return partial(model.predict_proba, thread_count=1)


class XGBoost(_Booster):
    kind = "xgboost"

    @staticmethod
    def _train(training: LabelledFeatures, **settings: Any) -> bytes:
        from xgboost import XGBClassifier

        model = XGBClassifier(**settings, n_jobs=1).fit(training.features, training.labels)
        return bytes(model.get_booster().save_raw("ubj"))

    @cached_property
    def _predict(self) -> Any:
        from xgboost import Booster

        return Booster({"nthread": 1}, model_file=bytearray(self.saved)).inplace_predict


class LightGBM(_Booster):
    kind = "lightgbm"

    @staticmethod
    def _train(training: LabelledFeatures, **settings: Any) -> bytes:
        from lightgbm import LGBMClassifier

        model = LGBMClassifier(
            **settings,
            n_jobs=1,
            deterministic=True,
            force_col_wise=True,  # otherwise it times two layouts and takes the faster
            verbose=-1,
        ).fit(training.features, training.labels)
        return model.booster_.model_to_string().encode()

    @cached_property
    def _predict(self) -> Any:
        from lightgbm import Booster

        return partial(Booster(model_str=self.saved.tobytes().decode()).predict, num_threads=1)

"""A fitted classifier, as a version stores and serves it."""

import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np

from priora.baselines import archive, skops_archive
from priora.baselines.catalogue import CLASSIFIERS
from priora.baselines.encoding import (
    Encoding,
    NativeEncoding,
    NumericEncoding,
    PrincipalComponents,
)
from priora.baselines.platt_scaling import PlattScaling, floored_log, smoothed
from priora.baselines.predictors import ClassPrior, Predictor
from priora.errors import Damaged
from priora.numerics.arrays import Floats, Indices

_PARTS = (NativeEncoding, NumericEncoding, PrincipalComponents, PlattScaling, ClassPrior)
"""What a stored baseline may hold besides its classifier's own predictor."""

_BATCH_ROWS = 8192
"""Bounds the memory of encoded features, while the cost of each call stays negligible."""


@dataclass(frozen=True)
class Baseline:
    """A pipeline of encoding, predictor and calibration.

    `class_rows` counts the training rows of each class; the predictor has a column only for
    classes that had rows. `findings` are the selected ones, `parameters` are those that tuning
    chose or the study fixed, and `note` says if rows or findings were capped to bound the cost.
    """

    kind = "baseline"

    classifier: str
    encoding: Encoding
    predictor: Predictor
    class_rows: Indices
    findings: tuple[str, ...]
    calibration: PlattScaling | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None

    def probabilities(self, values: Floats) -> Floats:
        """Rows by all of the target's classes, none of them 0, for values with NaN as unknown."""
        from scipy.special import softmax  # slow to import, and checking a study does not need it

        probabilities = np.zeros((len(values), len(self.class_rows)))
        for start in range(0, len(values), _BATCH_ROWS):
            batch = slice(start, start + _BATCH_ROWS)
            features = self.encoding.features(values[batch])
            logits = floored_log(self.predictor.probabilities(features))
            if self.calibration:
                logits = self.calibration.logits(logits)
            probabilities[batch, self.class_rows > 0] = softmax(logits, axis=1)
        return smoothed(probabilities, int(self.class_rows.sum()))

    def to_bytes(self) -> bytes:
        return archive.write(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            with ZipFile(io.BytesIO(data)) as file:
                reader = skops_archive if skops_archive.SCHEMA in file.namelist() else archive
                document = reader.read(file)
            if not isinstance(document, dict) or document.get("kind") != cls.kind:
                raise Damaged("The stored file is not a baseline. Train it again.")
            spec = CLASSIFIERS[document["classifier"]]
            baseline: Self = archive.build(document, (cls, spec.predictor_class, *_PARTS))
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise Damaged(f"The stored baseline cannot be read: {error} Train it again.") from error
        spec.require_package()
        return baseline

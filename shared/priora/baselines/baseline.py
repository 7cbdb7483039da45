"""A fitted classifier, as a version stores and serves it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from zipfile import ZIP_DEFLATED, BadZipFile

import numpy as np
from numpy.typing import NDArray

from priora.baselines.calibration import Calibration, hedged, margins, softmax
from priora.baselines.catalogue import CLASSIFIERS
from priora.baselines.encoding import Encoding, Matrix
from priora.errors import Damaged

_TRUSTED = [
    "priora.baselines.baseline.Baseline",
    "priora.baselines.calibration.Calibration",
    "priora.baselines.encoding.Components",
    "priora.baselines.encoding.Native",
    "priora.baselines.encoding.Numeric",
    "priora.baselines.ensembles.Trees",
    *(classifier.estimator for classifier in CLASSIFIERS.values()),
]
"""The only types that a stored baseline may hold, beyond those that skops itself trusts."""

_BATCH = 8192


@dataclass(frozen=True)
class Baseline:
    """An estimator with the encoding before it and the calibration after it.

    `class_rows` counts each of the target's classes in training; the estimator knows only those
    that had rows. `findings` are the ones that it was given, `parameters` are those that tuning
    chose or the study fixed, and `note` says how its cost was bounded, if it was.
    """

    classifier: str
    encoding: Encoding
    estimator: Any
    class_rows: NDArray[np.intp]
    findings: tuple[str, ...]
    calibration: Calibration | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None

    def probabilities(self, values: Matrix) -> Matrix:
        """Rows by all of the target's classes, none of them 0, for values with NaN as unknown."""
        probabilities = np.zeros((len(values), len(self.class_rows)))
        for start in range(0, len(values), _BATCH):
            batch = slice(start, start + _BATCH)
            logits = margins(self.estimator, self.encoding.features(values[batch]))
            if self.calibration:
                logits = self.calibration.logits(logits)
            probabilities[batch, self.class_rows > 0] = softmax(logits)
        return hedged(probabilities, int(self.class_rows.sum()))

    def to_bytes(self) -> bytes:
        from skops.io import dumps

        data: bytes = dumps(self, compression=ZIP_DEFLATED, compresslevel=1)
        return data

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        from skops.io import loads

        try:
            baseline = loads(data, trusted=_TRUSTED)
        except (BadZipFile, KeyError, TypeError, ValueError, zlib.error) as error:
            raise Damaged(f"The stored baseline cannot be read: {error} Train it again.") from error
        if not isinstance(baseline, cls):
            raise Damaged("The stored file is not a baseline. Train it again.")
        CLASSIFIERS[baseline.classifier].require_package()
        return baseline

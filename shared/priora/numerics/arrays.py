"""The types of array that the library passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Codes = NDArray[np.int32]
"""The index of each value's state, or -1 if it is unknown."""


def normalised(weights: Floats) -> Floats:
    """Each row as probabilities."""
    probabilities: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities

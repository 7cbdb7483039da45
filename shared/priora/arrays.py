"""Arrays of probabilities."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def normalised(weights: Floats) -> Floats:
    """Each row as probabilities."""
    probabilities: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities

"""Checks categorical features, which kernels use as indices without bounds checks."""

from collections.abc import Sequence

import numpy as np

from priora.numerics.arrays import Floats, Indices
from priora.numerics.kernels import kernel


def checked_states(states: Sequence[int] | None, features: Floats) -> Indices:
    """Each feature's number of states, or 0 for a measurement."""
    if states is None:
        return np.zeros(features.shape[1], dtype=np.intp)
    counts = np.array(states, dtype=np.intp)
    if counts.shape != features.shape[1:]:
        raise ValueError("`states` needs one entry for each column.")
    if not _are_indices(np.ascontiguousarray(features), counts):
        raise ValueError("A category must be NaN or a whole number below its `states`.")
    return counts


@kernel(refcount=False)
def _are_indices(features: Floats, states: Indices) -> bool:
    invalid = False
    for row in range(len(features)):
        for column, count in enumerate(states):
            code = features[row, column]
            invalid |= (count > 0) & ((code < 0) | (code >= count) | (code > np.floor(code)))
    return not invalid

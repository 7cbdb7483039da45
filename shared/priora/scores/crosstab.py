"""The table of counts of two coded columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def crosstab(rows: Integers, columns: Integers, shape: tuple[int, int]) -> NDArray[np.intp]:
    """How often each pair of codes occurs. Integers run from 0 to less than their side of `shape`."""
    cells = rows.astype(np.intp, copy=False) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

"""The contingency table of two coded columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Integers = NDArray[np.integer[Any]]


def crosstab(rows: Integers, columns: Integers, shape: tuple[int, int]) -> NDArray[np.intp]:
    """Codes run from 0. Unlike SciPy's, this sorts nothing and keeps empty rows and columns."""
    cells = rows.astype(np.intp, copy=False) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

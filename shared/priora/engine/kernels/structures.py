"""The records and arrays that the kernels read and write.

A factor is a strided view of a flat array. Its scope is an `offset` into that array and a range
`first:end` of axes, each a variable and its stride. Conditioning on a variable moves the offset
and drops the axis, so no table is ever copied or transposed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats

type Integers = NDArray[np.int64]
type Records = NDArray[np.void]
type Record = Any

UNKNOWN = -1  # the code of an unobserved variable
NONE = -1  # a null index
MAX_WIDTH = 40  # variables in a message; 2**40 entries fit in no memory

NO_FLAGS, HAS_LIKELIHOOD, INTERVENED = 0, 1, 2  # bits; an intervention drops the variable's table
TABLE, LIKELIHOOD, MESSAGE, TARGET = 0, 1, 2, 3  # kinds of factor; a target only receives results


def _record(*fields: tuple[str, type]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


_SCOPE = (("offset", np.int64), ("first", np.int64), ("end", np.int64))

AXIS = _record(("variable", np.uint32), ("stride", np.int64))
SCOPE = _record(*_SCOPE)

NODE = _record(
    *_SCOPE,  # of the variable's table
    ("states", np.int64),
    ("first_state", np.int64),  # its offset in an array over all variables' states
    ("first_incidence", np.int64),  # its range in `NetworkArrays.incidence`
    ("end_incidence", np.int64),
    ("min_positive", np.float64),  # the table's smallest entry above zero
    ("zeros", np.int64),  # bit `state % 64` is set if the state has probability zero in some row
)

FACTOR = _record(
    *_SCOPE,
    ("kind", np.int64),
    ("size", np.int64),
    ("capacity", np.int64),  # the entries reserved for it in the arena
    ("posterior", np.int64),  # the offset of the posterior over its scope, or NONE
    ("next", np.int64),  # in its bucket's linked list
    ("run", np.int64),  # a block reads it in runs of this length
    ("run_stride", np.int64),  # 0 or 1
    ("min_positive", np.float64),  # a lower bound on its entries above zero
    ("logs", np.bool_),  # whether its entries are currently logarithms
)

VARIABLE = _record(
    ("states", np.int64),
    ("code", np.int64),
    ("rank", np.int64),  # its position in the elimination order
    ("bucket", np.int64),  # the first factor in its bucket
    ("seen", np.int64),  # the last bucket that it was found in
    ("stride", np.int64),  # in the factor being indexed; zero between factors
    ("digit", np.int64),  # its state in the current block; zero between buckets
    ("ancestral", np.bool_),  # a finding, a target or an ancestor of either, so not barren
    ("may_be_zero", np.bool_),  # whether its table can help give the evidence probability zero
    ("connected", np.bool_),  # whether unobserved variables link its table to a target
    ("queried", np.bool_),  # whether it is in a target
    ("active", np.bool_),  # whether it is in some factor, and so must be eliminated
)


class NetworkArrays(NamedTuple):
    nodes: Records
    axes: Records
    incidence: Integers  # for each variable, the tables that it is in: its own and its children's
    children_first: Integers  # reverse topological order
    order: Integers  # the default elimination order
    entries: Floats  # all the tables, then their logarithms


class QueryArrays(NamedTuple):
    targets: Records  # the scopes whose joint posteriors are added into the answer
    axes: Records
    exact_probability: bool  # P(evidence) is wanted, not only whether it is zero
    maximise: bool  # maximise over the targets' variables instead of summing


class Workspace(NamedTuple):
    """One call's scratch space. The message of the variable of rank r is `factors[inputs + r]`."""

    variables: Records
    factors: Records
    axes: Records
    order: Integers

"""The arrays that the kernels read and write.

Every table of numbers is a stretch of some flat array, described by a scope: its `offset` there,
and a run `first:end` of axes, each a variable and its stride. Observing a variable moves the
offset and drops the axis, so no table is ever copied or transposed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats

Integers = NDArray[np.int64]
Records = NDArray[np.void]
Record = Any

UNKNOWN = -1  # the code of a variable that was not observed
NONE = -1  # the end of a list, or no place in an array
WIDEST = 40  # no table over more variables could fit in any memory

PLAIN, WEIGHED, FORCED = 0, 1, 2  # bits of a variable's role: has a likelihood, has lost its table
TABLE, LIKELIHOOD, MESSAGE, PROBE = 0, 1, 2, 3  # the kinds of factor


def _record(*fields: tuple[str, type]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


_SCOPE = (("offset", np.int64), ("first", np.int64), ("end", np.int64))

AXIS = _record(("variable", np.uint32), ("stride", np.int64))
SCOPE = _record(*_SCOPE)

NODE = _record(
    *_SCOPE,  # of the variable's table
    ("states", np.int64),
    ("first_state", np.int64),  # where it starts in an array over all variables' states
    ("first_mention", np.int64),  # its run in the model's `mentions`
    ("end_mention", np.int64),
    ("floor", np.float64),  # the table's least entry above zero
    ("zeros", np.int64),  # bit `state % 64` is set if the state has probability zero in some row
)

FACTOR = _record(
    *_SCOPE,
    ("kind", np.int64),
    ("size", np.int64),
    ("room", np.int64),  # the entries that it holds in the arena, which can be more than its size
    ("posterior", np.int64),  # where the posterior over its scope goes, or NONE
    ("next", np.int64),  # in its bucket
    ("run", np.int64),  # a block reads it in runs of this length
    ("pace", np.int64),  # the stride within a run, 0 or 1
    ("floor", np.float64),  # its least entry above zero, or less
    ("logs", np.bool_),  # whether its entries are logarithms at present
)

VARIABLE = _record(
    ("states", np.int64),
    ("code", np.int64),
    ("rank", np.int64),  # its place in the order of elimination
    ("bucket", np.int64),  # the first of the factors that are multiplied when it is eliminated
    ("seen", np.int64),  # the last bucket that it turned up in
    ("stride", np.int64),  # in the factor being indexed; zero between factors
    ("digit", np.int64),  # its state in the block being visited; zero between buckets
    ("needed", np.bool_),  # whether it is a finding, is asked about, or is an ancestor of either
    ("suspect", np.bool_),  # whether its table may help to make the evidence impossible
    ("joined", np.bool_),  # whether unobserved variables link its table to a probe
    ("asked", np.bool_),  # whether it is in a probe
    ("active", np.bool_),  # whether it is in some factor, and so must be eliminated
)


class Model(NamedTuple):
    """A network."""

    nodes: Records
    axes: Records
    mentions: Integers  # for each variable, those whose tables it is in: itself and its children
    upward: Integers  # the variables, children before parents
    order: Integers  # an order of elimination that suits the whole network
    entries: Floats  # all the tables, then their logarithms


class Question(NamedTuple):
    """What to work out. A probe is a scope whose joint posterior is added into the answer."""

    probes: Records
    axes: Records
    whole: bool  # the probability of the evidence is wanted, not only whether it is zero
    maximise: bool  # the probes' variables take their most probable states instead of being summed


class Work(NamedTuple):
    """One call's scratch space. The message of the variable of rank r follows the inputs at r."""

    variables: Records
    factors: Records
    axes: Records
    order: Integers

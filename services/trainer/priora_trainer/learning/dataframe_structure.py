"""Structure learning straight from a DataFrame."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from priora.codebook.type_inference import MAX_STATES
from priora.codebook.variables import bin_index
from priora.errors import InvalidInput, TooLarge, suggestion
from priora.network import MEMORY_BUDGET
from priora.numerics.arrays import Indices
from priora.study.network import Arc, NetworkPlan
from priora_trainer.learning.cuts import BINS, quantile_cuts
from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.structure import learn_graph

_MAX_FRACTIONS = 8  # a non-integer column with more distinct values is a measurement


def learn_structure(
    frame: pd.DataFrame,
    search: str = "tabu",
    score: str = "bic",
    *,
    required: Iterable[Arc] = (),
    forbidden: Iterable[Arc] = (),
    tiers: Iterable[Sequence[str]] = (),
    max_parents: int | None = None,
    seed: int = 0,
) -> list[Arc]:
    """The (parent, child) arcs of a network for the frame's columns. NaN or None is unknown.

    `search` is `tabu` or `hill_climb`, and `score` is `bic`, `bdeu` or `k2`. A column's values are
    its states, except that one of measurements is cut at its quantiles.
    """
    labels = {str(label): label for label in frame.columns}
    if frame.empty or len(labels) < frame.shape[1]:
        raise InvalidInput("The table needs rows, and columns with different names.")
    plan = NetworkPlan(
        structure="search",
        search=search,
        score=score,
        max_parents=max_parents,
        arcs=tuple((str(parent), str(child)) for parent, child in required),
        forbidden=tuple((str(parent), str(child)) for parent, child in forbidden),
        tiers=tuple(tuple(map(str, names)) for names in tiers),
    )
    for name, key in plan.mentions():
        if name not in labels:
            raise InvalidInput(f"{name!r} is not a column.{suggestion(name, labels)}", fields=[key])
    columns = {str(label): _codes(column) for label, column in frame.items()}
    sizes = {name: int(codes.max(initial=0)) + 1 for name, codes in columns.items()}
    data = DiscreteData.of_columns(sizes, columns, len(frame))
    graph = learn_graph(data, plan, None, seed, MEMORY_BUDGET)
    return [(labels[parent], labels[child]) for child in graph for parent in graph[child]]


def _codes(column: pd.Series) -> Indices:
    codes, distinct = pd.factorize(column.array)
    if column.dtype.kind in "iuf":
        values = np.asarray(distinct, dtype=float)
        if len(values) > (MAX_STATES if (values == values.round()).all() else _MAX_FRACTIONS):
            finite = values[codes[codes >= 0]]
            cuts = quantile_cuts(finite[np.isfinite(finite)], BINS)
            return np.where(codes < 0, -1, bin_index(cuts, values)[codes])
    if len(distinct) > MAX_STATES:
        raise TooLarge(
            f"{column.name!r} has {len(distinct):,} different values, and the limit is "
            f"{MAX_STATES}. Drop it if it is an identifier or free text, or merge its values.",
            fields=[str(column.name)],
        )
    return np.asarray(codes)

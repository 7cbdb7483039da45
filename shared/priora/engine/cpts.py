"""Validation of conditional probability tables, and their concatenation into one array."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from priora.engine.graph import Graph
from priora.errors import InvalidInput
from priora.numerics.arrays import Floats

TOLERANCE = 1e-5  # files round their numbers
_ROUNDING = 1e-14  # a sum this close is left alone, so that saving and loading changes nothing


def flatten(graph: Graph, tables: Mapping[str, ArrayLike]) -> Floats:
    """A read-only copy of all the entries, with each distribution normalised."""
    for name in tables:
        graph.number(name)
    entries = np.concatenate([_shaped(graph, name, tables) for name in graph.names], axis=None)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.add.reduceat(entries, graph.rows)
    errors = np.abs(sums - 1)
    if not (errors.max() <= TOLERANCE and entries.min() >= 0):
        for name, table in graph.split(entries).items():
            _check_rows(graph, name, table)
    if errors.max() > _ROUNDING:
        lengths = np.diff(graph.rows, append=len(entries))
        entries /= np.repeat(np.where(errors > _ROUNDING, sums, 1.0), lengths)
    entries.flags.writeable = False
    return entries


def _shaped(graph: Graph, name: str, tables: Mapping[str, ArrayLike]) -> Floats:
    if name not in tables:
        raise InvalidInput(f"{name!r} has no table.", fields=[name])
    try:
        table = np.asarray(tables[name], np.float64)
    except TypeError, ValueError, OverflowError:
        raise InvalidInput(
            f"The table of {name!r} is not a rectangular array of numbers.", fields=[name]
        ) from None
    if table.shape != graph.shapes[name]:
        raise InvalidInput(
            f"The table of {name!r} has shape {table.shape}. It needs {graph.shapes[name]}: "
            f"an axis for each of {', '.join(graph.family(name))}.",
            fields=[name],
        )
    return table


def _check_rows(graph: Graph, name: str, table: Floats) -> None:
    if not ((table >= 0) & (table <= 1 + TOLERANCE)).all():
        raise InvalidInput(
            f"The table of {name!r} holds a number that is not between 0 and 1.", fields=[name]
        )
    sums = table.sum(axis=-1)
    worst = np.unravel_index(np.abs(sums - 1).argmax(), sums.shape)
    if abs(sums[worst] - 1) > TOLERANCE:
        row = zip(graph.parents[name], worst, strict=True)
        given = ", ".join(f"{parent}={graph.states[parent][code]}" for parent, code in row)
        raise InvalidInput(
            f"The probabilities of {name!r}{given and ' given '}{given} sum to "
            f"{sums[worst]:.7g}. They must sum to 1.",
            fields=[name],
        )

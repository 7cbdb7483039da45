"""DataFrames of state names, to and from codes."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from priora.engine.evidence import Encoder
from priora.engine.graph import Graph
from priora.engine.kernels.structures import UNKNOWN
from priora.errors import InvalidInput
from priora.numerics.arrays import Codes


def codes_of_frame(encoder: Encoder, frame: pd.DataFrame) -> Codes:
    """Rows by all the variables. A variable with no column is unknown."""
    if not isinstance(frame, pd.DataFrame):
        raise InvalidInput("Give the findings as a pandas DataFrame.", fields=["frame"])
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InvalidInput(f"The column {repeated!r} is there twice.", fields=[repeated])
    columns = np.full((len(encoder.graph.names), len(frame)), UNKNOWN, np.int32)
    arrays = [column.values for _, column in frame.items()]  # faster apart than in the loop
    for name, cells in zip(frame.columns.tolist(), arrays, strict=True):
        number = encoder.graph.number(name)
        try:
            indices, values = _factorize(cells)
        except TypeError:
            raise InvalidInput(f"Each cell of {name!r} must be one state.", fields=[name]) from None
        codes = np.array([encoder.code(name, value) for value in values], np.int32)
        columns[number] = codes.take(indices)
    return np.ascontiguousarray(columns.T)


def _factorize(cells: Any) -> tuple[NDArray[np.integer[Any]], list[Any]]:
    """Each cell's index among the distinct values, and those values. Index -1 is missing.

    `pd.factorize` takes any column, but is slower on categories and on text.
    """
    if isinstance(cells, pd.Categorical):
        used = np.bincount(cells.codes + np.intp(1), minlength=len(cells.categories) + 1)[1:]
        labels = zip(cells.categories.tolist(), used.tolist(), strict=True)
        return cells.codes, [*(label if count else None for label, count in labels), None]
    if isinstance(cells, pd.arrays.ArrowStringArray):
        coded = pa.chunked_array([pa.array(cells)]).dictionary_encode("encode").combine_chunks()
        return coded.indices.to_numpy(), coded.dictionary.to_pylist()
    if cells.dtype == object:
        with suppress(TypeError, ValueError):  # some cell is not text
            coded = pa.array(cells, pa.dictionary(pa.int32(), pa.string()), from_pandas=True)
            return coded.indices.fill_null(-1).to_numpy(), [*coded.dictionary.to_pylist(), None]
    indices, values = pd.factorize(cells)
    return indices, [*values.tolist(), None]


def frame_of_codes(graph: Graph, codes: Codes) -> pd.DataFrame:
    columns = zip(graph.states.items(), codes.T, strict=True)
    return pd.DataFrame({name: pd.Index(labels).take(column) for (name, labels), column in columns})

"""Splits a cohort by each column of `validation.subgroups`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from priora.codebook import Measurement
from priora.codebook.columns import infer_variable, read_column
from priora.codebook.declarations import Declaration
from priora.codebook.type_inference import UnusableColumn
from priora.errors import InvalidInput
from priora.numerics.arrays import Codes
from priora.screening import Screening


@dataclass(frozen=True)
class Subgroups:
    """Each row's code indexes `states`, or is -1 if unknown."""

    column: str
    states: tuple[str, ...]
    codes: Codes


def split_subgroups(frame: pd.DataFrame, screening: Screening) -> list[Subgroups]:
    """A column need not be in the model. A measurement without `cuts` is cut at its quartiles."""
    names = dict.fromkeys(screening.study.validation.subgroups)
    return [_split(frame[name].iloc[screening.rows], screening) for name in names]


def _split(column: pd.Series, screening: Screening) -> Subgroups:
    name, codebook = str(column.name), screening.codebook
    declared = screening.study.variables.get(name, Declaration())
    try:
        at = codebook.position.get(name)
        variable = infer_variable(column, declared) if at is None else codebook.findings[at]
    except UnusableColumn as reason:
        raise InvalidInput(
            f"{name!r} cannot divide the cohort into subgroups. {reason}",
            fields=["validation.subgroups"],
        ) from reason
    values, _ = read_column(column, variable)
    known = values[np.isfinite(values)]
    if isinstance(variable, Measurement) and declared.cuts is None and len(known):
        quartiles = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="higher"))
        cuts = tuple(quartiles[quartiles > known.min()].tolist())
        variable = replace(variable, cuts=cuts, knots=None)
    return Subgroups(name, variable.states, variable.encode(values))

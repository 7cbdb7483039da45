"""Reads a table's target, and refuses one that no diagnosis could be learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from priora.codebook import Category
from priora.codebook.columns import infer_variable, read_column
from priora.codebook.declarations import Declaration
from priora.codebook.type_inference import MAX_STATES, UnusableColumn
from priora.errors import InvalidInput
from priora.numerics.arrays import Indices
from priora.study import Study
from priora.text.phrases import listed


def read_target(frame: pd.DataFrame, study: Study) -> tuple[Category, Indices, Indices]:
    """The target, the positions of the rows that have a label, and their labels."""
    column, declared = frame[study.target], study.variables.get(study.target, Declaration())

    def refusal(fault: str) -> InvalidInput:
        return InvalidInput(f"The target {study.target!r} {fault}", fields=["target"])

    to_classes = "Name the column of diagnoses, or map its values to a few `states`."
    # Counted before spellings are merged, so it allows ten for each state.
    if declared.is_measurement or (not declared.states and column.nunique() > 10 * MAX_STATES):
        raise refusal(f"is a measurement or an identifier, not a set of classes. {to_classes}")
    try:
        target = infer_variable(column, replace(declared, kind="category"))
    except UnusableColumn:
        raise refusal("has no values. Name the column of diagnoses.") from None
    assert isinstance(target, Category)
    read, _ = read_column(column, target)
    rows = np.flatnonzero(~np.isnan(read))
    labels = read[rows].astype(np.intp)
    present = [target.states[k] for k in np.unique(labels)]
    if len(present) < 2:
        found = f"only one class, {present[0]!r}" if present else "no values"
        raise refusal(f"has {found}. A diagnosis needs rows of at least two classes.")
    if len(rows) < 4:  # two classes in each of two folds
        raise refusal(f"is known in only {len(rows)} rows. Each class needs several patients.")
    if len(present) > min(MAX_STATES, len(rows) / 2):
        raise refusal(f"has {len(present)} classes in {len(rows):,} rows: too many. {to_classes}")
    if study.positive is not None:
        try:
            is_class = target.read(study.positive) in labels
        except InvalidInput:
            is_class = False
        if not is_class:
            raise InvalidInput(
                f"`positive` is {study.positive!r}, which is not a class of {study.target!r}. "
                f"Use one of {listed(present, 30)}.",
                fields=["positive"],
            )
    return target, rows, labels

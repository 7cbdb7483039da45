"""Warnings for a report's reader, and the checks on sample size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Category, Codebook
from priora.numerics.arrays import Floats, Indices
from priora.scores.crosstab import crosstab
from priora.text.phrases import counted

MIN_CLASS_ROWS = 10
_MIN_CLASS_GROUPS = 5
"""A class with fewer rows, or in fewer groups, is too small to score: one patient would
move its sensitivity by over 10 points, or one group by over 20."""

_PATIENTS_PER_FINDING = 5  # events per variable (Vittinghoff and McCulloch, 2007)
_FEW_GROUPS = 20  # with fewer clusters, a cluster bootstrap's intervals tend to be too narrow


@dataclass(frozen=True)
class Caution:
    """`kind` is for programs and `message` for people."""

    kind: str
    message: str
    columns: tuple[str, ...] = ()


def _groups_by_class(labels: Indices, groups: Indices, classes: int) -> Indices:
    held = crosstab(groups, labels, (int(groups.max()) + 1, classes))
    return np.asarray(np.count_nonzero(held, axis=0))


def large_enough_classes(
    labels: Indices, groups: Indices, weights: Floats, classes: int
) -> NDArray[np.bool_]:
    """Which classes have enough patients for their scores to mean something.

    `weights` sum to the effective sample size. Two groups will do if, like hospitals, they hold
    many independent patients.
    """
    spread = _groups_by_class(labels, groups, classes)
    enough = spread >= min(_MIN_CLASS_GROUPS, int(groups.max()) + 1)
    enough |= (spread > 1) & (np.bincount(labels, weights, classes) >= MIN_CLASS_ROWS)
    return np.asarray(enough & (np.bincount(labels, minlength=classes) >= MIN_CLASS_ROWS))


def small_classes(
    target: Category, labels: Indices, groups: Indices, weights: Floats
) -> Iterator[Caution]:
    classes = len(target.states)
    rows, spread = np.bincount(labels, minlength=classes), _groups_by_class(labels, groups, classes)
    for small in np.flatnonzero(~large_enough_classes(labels, groups, weights, classes)):
        within = f" in {counted(spread[small], 'group')}" if spread[small] < rows[small] else ""
        yield Caution(
            "small_class",
            f"The class {target.states[small]!r} has {counted(rows[small], 'row')}{within}, so it "
            "is too small to judge. Do not rely on its scores or its probability.",
            (target.name,),
        )
    if (count := int(groups.max()) + 1) < _FEW_GROUPS:
        yield Caution(
            "few_groups",
            f"The rows form only {counted(count, 'group')}, so the intervals are rough and "
            "probably too narrow.",
        )


def small_cohort(codebook: Codebook, labels: Indices, weights: Floats) -> Iterator[Caution]:
    """The events-per-variable rule, where an event is a patient outside the largest class."""
    by_class = np.bincount(labels, weights)
    events, findings = round(by_class.sum() - by_class.max()), len(codebook.findings)
    if events < _PATIENTS_PER_FINDING * findings:
        yield Caution(
            "small_cohort",
            f"The cohort is too small for its model: {counted(events, 'patient')} "
            f"outside the largest class for {counted(findings, 'finding')}, where "
            f"{_PATIENTS_PER_FINDING} for each is the least that gives stable estimates. Another "
            "sample may give another model. Add patients or use fewer findings.",
        )

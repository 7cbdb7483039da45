"""Everything that a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from priora.model import Model
from priora.scores.resampling import Bootstrap
from priora.screening import Screening
from priora.screening.cautions import judgeable
from priora_trainer.cohort import Cohort, Rows
from priora_trainer.validation.held_out import Examination
from priora_trainer.validation.step_results import Choices

NETWORK = "network"


@dataclass(frozen=True)
class Development:
    """What only training knows."""

    in_folds: Mapping[str, Sequence[Choices]]
    final: Mapping[str, Choices]
    arc_strengths: Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class Subgroups:
    """One column's division of the cohort. `codes` index `states`, with -1 for unknown."""

    column: str
    states: tuple[str, ...]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Evidence:
    """Each examination runs through the rows of `folds`, in which each repeat has every row."""

    kind: Literal["cross_validation", "update", "external"]
    screening: Screening
    model: Model
    folds: Sequence[Rows]
    examinations: Mapping[str, Examination]
    subgroups: Sequence[Subgroups]
    development: Development | None = None

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.of(self.screening)

    @cached_property
    def rows(self) -> Rows:
        return np.concatenate(self.folds)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.codebook.target.states

    @property
    def findings(self) -> Sequence[str]:
        """Those that the network uses."""
        chosen = self.development and self.development.final[NETWORK].findings
        return chosen or list(self.model.codebook.position)

    @property
    def repeats(self) -> int:
        return len(self.rows) // len(self.cohort)

    @cached_property
    def labels(self) -> Rows:
        return self.cohort.labels[self.rows]

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.cohort.groups[self.rows], self.screening.study.validation.seed)

    @cached_property
    def judged(self) -> list[int]:
        """The classes that are large enough to judge or, if none is, all that are present."""
        labels = self.cohort.labels
        large = judgeable(labels, self.cohort.groups, self.cohort.weights, len(self.classes))
        return [int(k) for k in np.flatnonzero(large if large.any() else np.bincount(labels))]

    @property
    def positive(self) -> int | None:
        """The study's positive class or, of two classes, the second."""
        if self.model.decision.positive is not None:
            return self.classes.index(self.model.decision.positive)
        return 1 if len(self.classes) == 2 else None

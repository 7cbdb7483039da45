"""The inputs of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from priora.model import Model
from priora.numerics.arrays import Indices
from priora.scores.resampling import Bootstrap
from priora.screening import Screening
from priora.screening.cautions import large_enough_classes
from priora_trainer.cohort import Cohort
from priora_trainer.report.held_out import HeldOutPredictions
from priora_trainer.report.subgroups import Subgroups

type ReportSection = dict[str, Any]

NETWORK = "network"


@dataclass(frozen=True)
class FitSummary:
    """One fit's selected findings and tuned parameters. `note` says how its cost was limited."""

    findings: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None


@dataclass(frozen=True)
class TrainingSummary:
    fold_fits: Mapping[str, Sequence[FitSummary]]
    final_fits: Mapping[str, FitSummary]
    arc_strengths: Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class ValidationResults:
    """`predictions` are by classifier, with rows in the order of `folds`, through every repeat."""

    kind: Literal["cross_validation", "update", "external"]
    screening: Screening
    model: Model
    folds: Sequence[Indices]
    predictions: Mapping[str, HeldOutPredictions]
    subgroups: Sequence[Subgroups]
    training: TrainingSummary | None = None

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.of(self.screening)

    @cached_property
    def rows(self) -> Indices:
        return np.concatenate(self.folds)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.codebook.target.states

    @property
    def findings(self) -> Sequence[str]:
        """Those that the network uses."""
        chosen = self.training and self.training.final_fits[NETWORK].findings
        return chosen or list(self.model.codebook.position)

    @property
    def repeats(self) -> int:
        return len(self.rows) // len(self.cohort)

    @cached_property
    def labels(self) -> Indices:
        return self.cohort.labels[self.rows]

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.cohort.groups[self.rows], self.screening.study.validation.seed)

    @cached_property
    def scorable(self) -> list[int]:
        """The classes with enough patients to score or, if there is none, all that occur."""
        labels, groups, weights = self.cohort.labels, self.cohort.groups, self.cohort.weights
        large = large_enough_classes(labels, groups, weights, len(self.classes))
        return [int(k) for k in np.flatnonzero(large if large.any() else np.bincount(labels))]

    @property
    def positive(self) -> int | None:
        """The study's positive class or, of two classes, the second."""
        if self.model.decision.positive is not None:
            return self.classes.index(self.model.decision.positive)
        return 1 if len(self.classes) == 2 else None

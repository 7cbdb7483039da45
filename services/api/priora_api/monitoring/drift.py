"""Whether two samples of a variable differ by more than chance, and by enough to matter.

The distance is total variation: the share of patients who would have to change state for the two
to match. It is the largest gap between the samples over all sets of states, so a lower limit that
holds for every set at once is a lower limit on the distance. Each set's limit joins two exact
binomial ones (Clopper-Pearson) by Newcombe's square-and-add.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats

FALSE_ALARMS = 0.01
"""The chance that any one of a model's comparisons overstates its distance."""

TOLERANCE = 0.05
"""A distance that must be certain for an alarm, however many patients there are."""

_MOST_STATES = 20


@dataclass(frozen=True)
class Sample:
    """The `shares` of a variable's states among `patients`, who are infinitely many for a law."""

    shares: Floats
    patients: float

    @classmethod
    def of(cls, counts: Sequence[float], rows_per_patient: float = 1) -> Sample | None:
        total = sum(counts)
        return cls(np.array(counts) / total, total / rows_per_patient) if total else None

    def shortfall(self, states: NDArray[np.bool_], error: float) -> float:
        """How far the true share of `states` may lie below the sample's, but for `error`."""
        from scipy.special import betaincinv  # a gateway that is never asked is spared SciPy

        share = min(float(self.shares[states].sum()), 1.0)
        if share == 0 or self.patients == math.inf:
            return 0.0
        hits = share * self.patients
        return share - float(betaincinv(hits, self.patients - hits + 1, error))


@dataclass(frozen=True)
class Drift:
    distance: float
    at_least: float

    @property
    def drifted(self) -> bool:
        return self.at_least > TOLERANCE


def drift(live: Sample, reference: Sample, comparisons: int) -> Drift:
    """`comparisons` is how many are made together, which share the chance of a false alarm."""
    live, reference = _pooled(live, reference)
    gaps = live.shares - reference.shares
    gained = gaps > 0
    distance = float(gaps[gained].sum())
    error = FALSE_ALARMS / comparisons / max(2 ** len(gaps) - 2, 1)
    margin = math.hypot(live.shortfall(gained, error), reference.shortfall(~gained, error))
    return Drift(distance, max(distance - margin, 0.0))


def _pooled(live: Sample, reference: Sample) -> tuple[Sample, Sample]:
    """Rare states as one, since each state widens the margin.

    They are ranked by their count in both samples together, which says nothing of the gap.
    """
    if len(live.shares) <= _MOST_STATES:
        return live, reference
    together = live.shares * (live.patients / reference.patients) + reference.shares
    pools = np.minimum(np.argsort(np.argsort(-together, kind="stable")), _MOST_STATES - 1)
    return (
        Sample(np.bincount(pools, live.shares).astype(float), live.patients),
        Sample(np.bincount(pools, reference.shares).astype(float), reference.patients),
    )

"""A two-sample drift test, by a lower confidence limit on the total variation distance.

The distance is the maximum of P(A) - Q(A) over all sets of states A, so limits that hold for all
sets simultaneously (Bonferroni) bound it. Each set's limit combines two Clopper-Pearson limits by
Newcombe's square-and-add method.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from priora.numerics.arrays import Floats

FAMILY_WISE_ERROR = 0.01
"""The chance that any one of a model's comparisons overstates its distance."""

TOLERANCE = 0.05
"""An alarm needs a lower limit above this, so that a large sample does not flag a trivial gap."""

_MAX_STATES = 20  # each state doubles the sets in the Bonferroni correction


@dataclass(frozen=True)
class Distribution:
    """The `shares` of a variable's states among `patients`, infinite if the shares are exact."""

    shares: Floats
    patients: float

    @classmethod
    def of(cls, counts: Sequence[float], rows_per_patient: float = 1) -> Distribution | None:
        total = sum(counts)
        return cls(np.array(counts) / total, total / rows_per_patient) if total else None

    def lower_margin(self, states: NDArray[np.bool_], error: float) -> float:
        """The observed share of `states` less its Clopper-Pearson lower limit at level `error`."""
        from scipy.special import (
            betaincinv,  # SciPy is slow to import, and predictions do not need it
        )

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


def drift(live: Distribution, reference: Distribution, comparisons: int) -> Drift:
    """`comparisons` is the number of tests in the family, for the Bonferroni correction."""
    live, reference = _pooled(live, reference)
    gaps = live.shares - reference.shares
    gained = gaps > 0
    distance = float(gaps[gained].sum())
    error = FAMILY_WISE_ERROR / comparisons / max(2 ** len(gaps) - 2, 1)
    margin = math.hypot(live.lower_margin(gained, error), reference.lower_margin(~gained, error))
    return Drift(distance, max(distance - margin, 0.0))


def _pooled(live: Distribution, reference: Distribution) -> tuple[Distribution, Distribution]:
    """Pools rare states, to keep the test's power.

    They are ranked by their combined count, so that pooling does not bias the test.
    """
    if len(live.shares) <= _MAX_STATES:
        return live, reference
    together = live.shares * (live.patients / reference.patients) + reference.shares
    pools = np.minimum(np.argsort(np.argsort(-together, kind="stable")), _MAX_STATES - 1)
    return (
        Distribution(np.bincount(pools, live.shares).astype(float), live.patients),
        Distribution(np.bincount(pools, reference.shares).astype(float), reference.patients),
    )

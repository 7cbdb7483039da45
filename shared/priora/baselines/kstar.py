"""K* as a scikit-learn estimator."""

from collections.abc import Sequence

from priora.baselines.estimator import NativeEstimator
from priora.baselines.predictors.kstar import KStarInstances


class KStar(NativeEstimator):
    """Cleary and Trigg's instance-based classifier, with an entropic distance.

    `blend` sets the effective number of neighbours, from only the nearest at 0 to all rows at 1.
    The default is WEKA's.
    """

    predictor_class = KStarInstances
    settings = ("blend",)

    def __init__(self, blend: float = 0.2, states: Sequence[int] | None = None) -> None:
        self.blend = blend
        self.states = states

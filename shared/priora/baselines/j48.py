"""C4.5 as a scikit-learn estimator, under WEKA's name for it."""

from collections.abc import Sequence

from priora.baselines.estimator import NativeEstimator
from priora.baselines.predictors.c45 import C45Tree


class J48(NativeEstimator):
    """A decision tree grown by gain ratio, with C4.5's error-based pruning.

    A split needs two branches of at least `leaf` rows. A lower `confidence` prunes more.
    `laplace` adds one pseudo-row to each leaf, shared among the classes. The defaults are C4.5's.
    """

    predictor_class = C45Tree
    settings = ("confidence", "leaf", "laplace")

    def __init__(
        self,
        confidence: float = 0.25,
        leaf: int = 2,
        laplace: bool = False,
        states: Sequence[int] | None = None,
    ) -> None:
        self.confidence = confidence
        self.leaf = leaf
        self.laplace = laplace
        self.states = states

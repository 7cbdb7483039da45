"""The conventional classifiers that a study compares with its network.

Importing this package is cheap: numba loads with the first baseline that needs it, and
scikit-learn only to fit one.
"""

from priora.baselines.baseline import Baseline
from priora.baselines.catalogue import CLASSIFIERS

__all__ = ["CLASSIFIERS", "Baseline"]

"""Checks a cohort for identifiers, target leakage, duplicates and small samples.

Screening looks at every row's label, but only to leave columns out and to keep rows together.
Neither can raise a score.
"""

from priora.screening.cautions import Caution
from priora.screening.external import screen_external
from priora.screening.profiling import profile, profile_sample
from priora.screening.screen import Screening, screen

__all__ = ["Caution", "Screening", "profile", "profile_sample", "screen", "screen_external"]

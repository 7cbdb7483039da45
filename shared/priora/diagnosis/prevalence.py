"""Checks a caller's prevalence, and completes it to a prior over all classes."""

from collections.abc import Mapping

import numpy as np

from priora.errors import InvalidInput
from priora.model import Model
from priora.numerics.arrays import Floats, normalised

Prevalence = Mapping[str, float] | float

_ROUNDING = 0.005
"""Shares rounded to whole per cent may miss 1 by this much."""


def read_prevalence(model: Model, prevalence: Prevalence) -> Floats:
    """A probability for every class. Classes not named share the rest as they do in the cohort."""
    target = model.codebook.target
    if not isinstance(prevalence, Mapping):
        if model.decision.positive is None:
            raise _refusal(
                "The model has no positive class, so name the class, as in "
                f"{{{target.states[0]!r}: 0.1}}."
            )
        prevalence = {model.decision.positive: prevalence}
    if not prevalence:
        raise _refusal("Name at least one class.")
    shares = np.full(len(target.states), np.nan)
    for name, share in prevalence.items():
        try:
            classes = target.allowed(name)
        except InvalidInput as error:
            raise _refusal(str(error)) from error
        if len(classes) > 1 or not np.isnan(shares[classes[0]]):
            raise _refusal("Name each class once.")
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share < 1:
            raise _refusal("Each value must be a fraction below 1, such as 0.02 for 2%.")
        shares[classes[0]] = share
    unnamed = np.isnan(shares) * model.base_rate
    rest = 1 - np.nansum(shares)
    if rest < -_ROUNDING or (rest > _ROUNDING and not unnamed.any()):
        raise _refusal(f"The classes must add up to 1, not {1 - rest:g}.")
    shares = normalised(np.nan_to_num(shares) + unnamed * max(rest, 0) / (unnamed.sum() or 1))
    if shares[model.base_rate == 0].any():
        raise _refusal("It gives a share to a class that the model rules out.")
    if np.count_nonzero(shares) < 2:
        raise _refusal("At least two classes must be possible.")
    return shares


def _refusal(reason: str) -> InvalidInput:
    return InvalidInput(f"The prevalence cannot be used. {reason}", fields=["prevalence"])

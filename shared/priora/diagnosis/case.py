"""One patient before a model, at a site's prevalence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from priora.codebook.records import ParsedRecord
from priora.errors import InvalidInput
from priora.model import Model, Patient
from priora.numerics.arrays import Floats, normalised

Prevalence = Mapping[str, float] | float

_ROUNDING = 0.005


@dataclass(frozen=True, slots=True)
class Case:
    """A record, what the model makes of it, and the `probabilities` that are served for it."""

    record: ParsedRecord
    patient: Patient
    probabilities: Floats
    prevalence: Floats | None

    @property
    def model(self) -> Model:
        return self.patient.model

    @property
    def base_rate(self) -> Floats:
        return self.model.base_rate if self.prevalence is None else self.prevalence

    @property
    def focus(self) -> int:
        """The class that sentences speak of: the study's positive class, else the likeliest."""
        if (positive := self.model.decision.positive) is None:
            return int(self.probabilities.argmax())
        return self.model.codebook.target.states.index(positive)

    def interval(self) -> dict[str, dict[str, float]] | None:
        """None for a network that came without counts."""
        if (ends := self.model.interval(self.patient, self.prevalence)) is None:
            return None
        named = zip(self.model.codebook.target.states, ends.tolist(), strict=True)
        return {name: {"low": low, "high": high} for name, (low, high) in named}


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


def by_class(classes: Sequence[str], rows: Iterable[list[float]]) -> Iterator[dict[str, float]]:
    return map(dict, map(zip, repeat(classes), rows))


def _refusal(reason: str) -> InvalidInput:
    return InvalidInput(f"The prevalence cannot be used. {reason}", fields=["prevalence"])

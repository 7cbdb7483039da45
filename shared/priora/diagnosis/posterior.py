"""One record's diagnosis, from which the extras are computed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from priora.codebook.records import ParsedRecord
from priora.model import Model, RecordPosterior
from priora.numerics.arrays import Floats


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """A record, its evidence and posterior, and the `probabilities` served at `prevalence`."""

    record: ParsedRecord
    evidence: RecordPosterior
    probabilities: Floats
    prevalence: Floats | None

    @property
    def model(self) -> Model:
        return self.evidence.model

    @property
    def base_rate(self) -> Floats:
        return self.model.base_rate if self.prevalence is None else self.prevalence

    @property
    def focus(self) -> int:
        """The class to explain: the study's positive class, else the likeliest."""
        if (positive := self.model.decision.positive) is None:
            return int(self.probabilities.argmax())
        return self.model.codebook.target.states.index(positive)

    def interval(self) -> dict[str, dict[str, float]] | None:
        """None for a network without counts."""
        if (ends := self.model.interval(self.evidence, self.prevalence)) is None:
            return None
        named = zip(self.model.codebook.target.states, ends.tolist(), strict=True)
        return {name: {"low": low, "high": high} for name, (low, high) in named}


def by_class(classes: Sequence[str], rows: Iterable[list[float]]) -> Iterator[dict[str, float]]:
    return map(dict, map(zip, repeat(classes), rows))

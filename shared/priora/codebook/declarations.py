"""What a study declares about one variable. Whatever it leaves out is inferred from the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from priora.codebook.fhir_source import FhirSource
from priora.codebook.variables import Category, Measurement
from priora.errors import InvalidInput
from priora.text.spelling import UNKNOWN_IN_TABLES, fold, number, span, text

DIRECTIONS = {"increasing": 1, "decreasing": -1}


@dataclass(frozen=True)
class Declaration:
    """The keys under `variables.NAME`. `codes` maps the cohort's raw codes to `states`."""

    kind: str | None = None
    states: tuple[str, ...] = ()
    codes: Mapping[str, str] = field(default_factory=dict)
    ordered: bool | None = None
    cuts: tuple[float, ...] | None = None
    range: tuple[float, float] | None = None
    missing: tuple[str, ...] = ()
    blank: str | None = None
    monotone: str | None = None
    unit: str | None = None
    cost: float | None = None
    fhir: FhirSource | None = None

    def __post_init__(self) -> None:
        if self.is_measurement and (self.states or self.kind == "category"):
            raise InvalidInput("A category has `states`; a measurement has `cuts` and a `range`.")
        for key, numbers in (("cuts", self.cuts), ("range", self.range)):
            if any(low >= high for low, high in pairwise(numbers or ())):
                raise InvalidInput("The numbers must increase.", fields=[key])
        # Declared states may differ in case alone, as the genotypes Aa and aa do.
        distinct = {state if number(state) is None else fold(state) for state in self.states}
        if len(distinct - {""}) < len(self.states):
            raise InvalidInput("A state is empty, or is listed twice.", fields=["states"])
        states = {fold(state): state for state in self.states}
        for code, state in self.codes.items():
            if states.get(fold(code), state) != state:
                raise InvalidInput(
                    f"{code!r} is the code of {state!r} and also the name of another state. "
                    "Give the states names that cannot be taken for codes.",
                    fields=["states"],
                )
        for code in self.missing:
            if fold(code) in {*states, *map(fold, self.codes)}:
                raise InvalidInput(f"{code!r} is also listed under `states`.", fields=["missing"])
        if self.blank is not None and self._means_unknown(self.blank):
            raise InvalidInput(
                f"{self.blank!r} means unknown, as an empty cell does without `blank`. "
                "Name a state, such as 'no' or 'not measured'.",
                fields=["blank"],
            )
        if self.fhir:
            self.fhir.check_unit(self.unit)
        if self.fhir and self.states:
            try:
                self.fhir.meanings(self._with_blank("the variable", self.states))
            except InvalidInput as error:
                raise InvalidInput(str(error), fields=["fhir.values"]) from error

    @property
    def is_measurement(self) -> bool:
        return self.kind == "measurement" or self.cuts is not None or self.range is not None

    def measurement(self, name: str) -> Measurement:
        if self.blank is not None and (span(self.blank) or self.blank == "any"):
            raise InvalidInput(
                f"The `blank` of the measurement {name!r} is a state beside its bins, so it cannot "
                f"be {self.blank!r}. Name it in words, such as 'none' or 'not measured'.",
                fields=[f"variables.{name}.blank"],
            )
        return Measurement(
            name, self.cuts, self.range, None, self.missing, self.unit, self.blank, self._direction
        )

    def category(self, name: str, states: tuple[str, ...], *, ordered: bool = False) -> Category:
        """`ordered` holds unless the study says otherwise."""
        category = self._with_blank(name, states)
        ordered = ordered if self.ordered is None else self.ordered
        if self.monotone and not ordered and len(category.states) > 2:
            raise InvalidInput(
                f"{name!r} cannot be `monotone`, since its states have no order. List its `states` "
                "from lowest to highest, and add `ordered: true`.",
                fields=[f"variables.{name}.monotone"],
            )
        return replace(category, ordered=ordered, unit=self.unit, monotone=self._direction)

    def _with_blank(self, name: str, states: tuple[str, ...]) -> Category:
        """A blank that is not among the states comes first, as `none` does on a scale."""
        category = Category(name, states, self.codes, self.missing)
        if self.blank is None:
            return category
        try:
            return replace(category, blank=states[int(category.read(self.blank))])
        except InvalidInput:
            return replace(category, states=(self.blank, *states), blank=self.blank)

    def _means_unknown(self, cell: str) -> bool:
        words = {*UNKNOWN_IN_TABLES, *(fold(code, keep_padding=False) for code in self.missing)}
        spellings = {text(cell).casefold(), fold(cell, keep_padding=False)}
        return cell not in self.states and not words.isdisjoint(spellings)

    @property
    def _direction(self) -> int:
        return DIRECTIONS[self.monotone] if self.monotone else 0

"""Where a FHIR record holds a variable, and how FHIR's codes map to its states."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from priora.codebook import units
from priora.codebook.variables import Category, Measurement, Variable
from priora.errors import InvalidInput
from priora.text.spelling import fold

YEARS = "a"

_GENDERS = {
    "male": ("male", "m", "man"),
    "female": ("female", "f", "woman"),
    "other": ("other",),
    "unknown": (),
}
_CONDITIONS = ("present", "refuted", "resolved")
_YES_AND_NO = (
    ("yes", "no"),
    ("y", "n"),
    ("true", "false"),
    ("t", "f"),
    ("1", "0"),
    ("present", "absent"),
    ("positive", "negative"),
)
_OLDEST_YEARS = 150  # beyond any human age


@dataclass(frozen=True)
class FhirSource:
    patient: str | None = None
    observation: tuple[str, ...] = ()
    condition: tuple[str, ...] = ()
    values: Mapping[str, str | None] = field(default_factory=dict)
    max_age_days: float | None = None
    molar_mass: float | None = None
    valence: int | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.patient, self.observation, self.condition))) != 1:
            raise InvalidInput("Give exactly one of `patient`, `observation` and `condition`.")
        for key, applies in (
            ("values", self.patient != "age"),
            ("max_age_days", not self.patient),
            ("molar_mass", self.observation),
            ("valence", self.observation),
        ):
            if getattr(self, key) not in (None, {}) and not applies:
                raise InvalidInput("It has no meaning for this source. Remove it.", fields=[key])
        words = _CONDITIONS if self.condition else _GENDERS
        if not self.observation and not set(self.values) <= set(words):
            raise InvalidInput(f"The keys must be among {', '.join(words)}.", fields=["values"])

    def check_unit(self, unit: str | None) -> None:
        if unit is not None:
            units.check_unit(unit)
            if self.patient == "age" and unit != YEARS:
                units.convert(1, YEARS, unit)

    def meanings(self, variable: Variable) -> dict[str, str | None]:
        """The variable's value for each FHIR code, with None for unknown.

        What the study leaves out is filled in only where the states' names are unambiguous.
        """
        states = variable.states if isinstance(variable, Category) else ()
        if self.patient == "gender":
            implied, needed = _genders(states), ["male", "female"]
        elif self.condition:
            implied, needed = _yes_and_no(states, "present", "refuted"), ["present", "refuted"]
        else:
            implied, needed = _yes_and_no(states, "true", "false"), []
        stated = {
            word.lower() if word in ("True", "False") else word: _value(variable, raw)
            for word, raw in self.values.items()
        }
        meanings = {**implied, **stated}
        if not set(needed) <= meanings.keys():
            listed = f"Its states are {', '.join(states[:10])}. " if states else ""
            raise InvalidInput(
                f"Nothing says which value of {variable.name!r} is {' and which '.join(needed)}. "
                f"{listed}Say so under its `fhir` in the study, as in "
                f"`values: {{{needed[0]}: ..., {needed[1]}: ...}}`.",
                fields=[f"variables.{variable.name}.fhir.values"],
            )
        return meanings

    def check(self, variable: Variable) -> None:
        """Refuses a mapping that could not be served for this variable."""
        self.meanings(variable)
        seen = variable.seen if isinstance(variable, Measurement) else None
        if self.patient == "age" and not variable.unit and seen and seen[0] > _OLDEST_YEARS:
            raise InvalidInput(
                f"{variable.name!r} cannot be an age in years. Give its `unit`, such as d or mo.",
                fields=[f"variables.{variable.name}.unit"],
            )


def _genders(states: Sequence[str]) -> dict[str, str]:
    fits = {word: [s for s in states if fold(s) in names] for word, names in _GENDERS.items()}
    return {word: found[0] for word, found in fits.items() if len(found) == 1}


def _yes_and_no(states: Sequence[str], yes: str, no: str) -> dict[str, str]:
    folded = {fold(state): state for state in states}
    for pair in _YES_AND_NO:
        if len(states) == 2 and folded.keys() == set(pair):
            return {yes: folded[pair[0]], no: folded[pair[1]]}
    return {}


def _value(variable: Variable, raw: str | None) -> str | None:
    try:
        value = variable.read(raw)
    except InvalidInput as error:
        raise InvalidInput(str(error), fields=[f"variables.{variable.name}.fhir.values"]) from error
    if math.isnan(value):
        return None
    return variable.states[int(value)] if isinstance(variable, Category) else raw

"""How a study is validated."""

from dataclasses import dataclass

from priora.study.schemas import DataclassSchema, NameField, integer_field, list_field


@dataclass(frozen=True)
class Validation:
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    subgroups: tuple[str, ...] = ()


class ValidationSchema(DataclassSchema):
    builds = Validation

    folds = integer_field(2, 1000, "Parts of the cohort, each held out in turn.")
    repeats = integer_field(1, 100, "Times that the cohort is dealt into folds afresh.")
    seed = integer_field(0, 2**31 - 1, "Fixes the folds and every other random choice.")
    subgroups = list_field(
        NameField(), "Columns by whose values the report breaks its scores down.", max=20
    )

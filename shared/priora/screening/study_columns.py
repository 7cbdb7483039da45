"""Matches the columns that a study names to those of its table."""

from collections.abc import Iterable
from dataclasses import replace

from priora.errors import InvalidInput, suggestion
from priora.study import Study
from priora.text.phrases import listed
from priora.text.spelling import text


def column_lookup(columns: Iterable[str]) -> dict[str, str]:
    """Each way to name a column. The reader's first `Unnamed: N` is also the empty name."""
    names = list(columns)
    nameless = [name for name in names if name.startswith("Unnamed: ")]
    return dict(zip([""], nameless, strict=False)) | {text(name): name for name in names}


def resolve_columns(study: Study, columns: Iterable[str]) -> Study:
    """The study with its columns named as in the table. A typo in `ignore` would keep a leak."""
    known = column_lookup(columns)

    def column(name: str, key: str) -> str:
        if text(name) in known:
            return known[text(name)]
        hint = suggestion(name, known.values()) or f" It has {listed(known.values(), 20)}."
        raise InvalidInput(f"`{key}`: the table has no column {name!r}.{hint}", fields=[key])

    study = replace(
        study,
        target=column(study.target, "target"),
        id=None if study.id is None else column(study.id, "id"),
        group=None if study.group is None else column(study.group, "group"),
        ignore=tuple(column(name, "ignore") for name in study.ignore),
        keep=tuple(column(name, "keep") for name in study.keep),
        variables={column(name, "variables"): each for name, each in study.variables.items()},
        validation=replace(
            study.validation,
            subgroups=tuple(
                column(name, "validation.subgroups") for name in study.validation.subgroups
            ),
        ),
    )
    for key, names in (("id", [study.id]), ("group", [study.group]), ("ignore", study.ignore)):
        if study.target in names:
            raise InvalidInput(f"`{key}` names the target. Name another column.", fields=[key])
        if both := [name for name in study.keep if name in names]:
            raise InvalidInput(
                f"{both[0]!r} is under both `keep` and `{key}`. Remove one.", fields=["keep"]
            )
    return study

"""Turns predictions whose outcome is known into a dataset, with one row for each case."""

from typing import TYPE_CHECKING, Any

from priora.codebook import Codebook
from priora.errors import Conflict
from priora.registry import Registry
from priora.registry.datasets import Dataset
from priora.registry.predictions import Prediction
from priora.registry.versions import Version
from priora.study import load_study
from priora.tables import TableOptions
from priora.text.spelling import fold, text

if TYPE_CHECKING:
    import pandas as pd

_UNKNOWN = "?"
"""Marks a missing value. An empty cell would be read as the finding's `blank` state."""


def dataset_of_cases(
    registry: Registry, version: Version, id: str, actor: str, *, with_cohort: bool
) -> Dataset:
    """The model's cases, after the rows that `version` was trained on if `with_cohort`.

    A case contributes only its findings and its outcome. The study's `id` and `group` become
    pseudonyms, which are equal wherever the originals were.
    """
    import pandas as pd

    codebook = registry.versions.codebook(version)
    study = version.provenance.get("study", {})
    identifying = [
        name for name in codebook.unused if name in (study.get("id"), version.summary["group"])
    ]
    rows = [_row(case, codebook, identifying) for case in registry.predictions.cases(version.model)]
    cohort, source = pd.DataFrame(columns=list(codebook.position)), {}
    if with_cohort:
        source = {"cohort": original_cohort(registry, version).id}
        cohort = registry.datasets.frame(source["cohort"], load_study(study).table)
    elif not rows:
        raise Conflict(f"No prediction of {version.model!r} has an outcome yet. Post some first.")
    cases = pd.DataFrame(rows[::-1], dtype=object)
    cases = cases.reindex(columns=cohort.columns.union(cases.columns, sort=False))
    table = pd.concat([_as_text(cohort), cases.astype(object).where(cases.notna(), _UNKNOWN)])
    for name in table.columns.intersection(identifying):
        numbers = pd.factorize(table[name].replace("", None).map(fold, na_action="ignore"))[0]
        table[name] = [f"case-{number}" if number >= 0 else "" for number in numbers]
    return registry.datasets.add(
        [table.to_csv(index=False).encode()],
        f"{version.model}-cases.csv",
        TableOptions(delimiter=",", decimal=".", header_row=1),
        actor,
        choose_id=lambda _: id,
        source={"cases": version.model, **source},
    )


def original_cohort(registry: Registry, version: Version) -> Dataset:
    """The uploaded table behind a version, without the cases that were added to it."""
    if not version.provenance.get("dataset") or version.provenance["kind"] == "update":
        raise Conflict(f"{version} was not trained on one cohort. Name a dataset to train on.")
    dataset = registry.datasets.get(version.provenance["dataset"])
    if dataset.source is None:
        return dataset
    if "cohort" not in dataset.source:
        raise Conflict(f"{version} was trained on cases alone, so it has no cohort to add them to.")
    return registry.datasets.get(dataset.source["cohort"])


def _row(case: Prediction, codebook: Codebook, identifying: list[str]) -> dict[str, Any]:
    given = ((name, case.record.get(name)) for name in (*identifying, *codebook.position))
    known = {name: spelt for name, raw in given if raw is not None and (spelt := text(raw))}
    return dict.fromkeys(identifying, case.id) | known | {codebook.target.name: case.outcome}


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).map(text, na_action="ignore")

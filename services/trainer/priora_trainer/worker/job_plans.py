"""What each kind of job does: train, retrain, update, evaluate and promote."""

import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata

import pandas as pd

from priora.baselines import Baseline
from priora.codebook.columns import read_findings
from priora.errors import Conflict, NotFound
from priora.model import load_model, model_files
from priora.registry import Registry
from priora.registry.cases import dataset_of_cases
from priora.registry.database import Document
from priora.registry.jobs import Job
from priora.registry.versions import Version
from priora.study import load_study
from priora_trainer.experiment import Experiment
from priora_trainer.experiment.external_data import evaluate, update
from priora_trainer.experiment.thresholds import with_decision
from priora_trainer.learning import expert_model
from priora_trainer.promotion.comparison import ComparedVersion, row_hashes

type Files = Mapping[str, bytes]

_LIBRARIES = ("priora", "numpy", "numba", "pandas", "scipy", "scikit-learn")

_CHANCE_MULTIPLE, _MAX_OVERLAP_FRACTION = 5, 0.05
"""An update is refused if it repeats more rows than both: some match by chance, and a few are
harmless."""


@dataclass(frozen=True)
class JobPlan:
    """`conclude` joins the steps' outputs into a version or, with no `provenance`, a report."""

    conclude: Callable[[Files], Files]
    provenance: Document | None = None
    steps: Sequence[str] = ()
    run: Callable[[str], bytes] = lambda step: b""


def plan_job(registry: Registry, job: Job) -> JobPlan:
    dataset = job.request.get("dataset")
    if job.kind == "train":
        return _training(registry, "train", job.request["study"], dataset)
    version = registry.versions.get(job.model, job.request["version"])
    if job.kind == "promote":
        return JobPlan(lambda _: {})
    if job.kind == "retrain":
        return _retraining(registry, version, job)
    read = partial(registry.versions.read, version)
    model, document = load_model(read), _study_of(version)
    study = load_study(document)
    frame = registry.datasets.frame(job.request["dataset"])
    if job.kind == "update":
        provenance = _provenance(registry, "update", document, dataset) | {"base": version.number}
        _refuse_overlap(registry, version, frame, str(provenance["sha256"]))
        return JobPlan(lambda _: update(model, frame, study), provenance)
    baselines = {name: Baseline.from_bytes(read(f"baselines/{name}")) for name in version.baselines}
    return JobPlan(lambda _: evaluate(model, baselines, frame, study))


def _training(registry: Registry, kind: str, document: Document, dataset: str | None) -> JobPlan:
    study, provenance = load_study(document), _provenance(registry, kind, document, dataset)
    if dataset is None:
        return JobPlan(lambda _: model_files(with_decision(expert_model(study), study)), provenance)
    experiment = Experiment(registry.datasets.frame(dataset, study.table), study)
    return JobPlan(experiment.conclude, provenance, experiment.steps, experiment.run)


def _study_of(version: Version) -> Document:
    """An imported network has none."""
    minimal = {"model": version.model, "target": version.summary["target"]}
    study: Document = version.provenance.get("study", minimal)
    return study


def _retraining(registry: Registry, version: Version, job: Job) -> JobPlan:
    if "study" not in version.provenance:
        raise Conflict(f"{version} was imported, so it has no study to run again. Update it.")
    study = version.provenance["study"]
    if job.request["dataset"]:
        return _training(registry, "retrain", study, job.request["dataset"])
    try:
        registry.datasets.get(job.id)  # the first step makes it, and the others find it
    except NotFound:
        dataset_of_cases(registry, version, job.id, job.created_by, with_cohort=True)
    # Added cases can hide a leak from screening, so columns excluded before stay excluded.
    left_out = list(registry.versions.codebook(version).unused)
    pinned = study | {"ignore": left_out, "group": version.summary["group"]}
    return _training(registry, "retrain", pinned, job.id)


def _provenance(registry: Registry, kind: str, study: Document, dataset: str | None) -> Document:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {
        "kind": kind,
        "study": study,
        "dataset": dataset,
        "sha256": dataset and registry.datasets.get(dataset).blob["sha256"],
        "seed": load_study(study).validation.seed,
        "libraries": {"python": platform.python_version(), **libraries},
    }


def _refuse_overlap(registry: Registry, version: Version, frame: pd.DataFrame, sha256: str) -> None:
    """Rows that it or a base version learned from would narrow intervals and inflate scores."""
    for earlier in registry.versions.with_bases(version):
        same_file = earlier.provenance.get("sha256") == sha256
        if same_file or _overlaps(ComparedVersion(registry, earlier), frame):
            raise Conflict(
                f"The table repeats patients that {earlier} has already learned from. Update with "
                "the new rows alone, or retrain on the whole table."
            )


def _overlaps(earlier: ComparedVersion, frame: pd.DataFrame) -> bool:
    if earlier.cohort is None:
        return False
    codebook = earlier.model.codebook
    old, new = (row_hashes(read_findings(rows, codebook)[0]) for rows in (earlier.cohort, frame))
    # Two rows are equal by chance about as often between the tables as within the old one.
    chance = (old.duplicated().sum() + 1) * 2 * len(new) / len(old)
    repeated = old.drop_duplicates().isin(new).sum()
    return bool(repeated > max(_CHANCE_MULTIPLE * (chance + 1), _MAX_OVERLAP_FRACTION * len(new)))

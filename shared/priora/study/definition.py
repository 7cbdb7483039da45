"""A whole study: what to learn from a cohort, and how to judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marshmallow import fields, validate
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from priora.codebook.declarations import Declaration
from priora.errors import InvalidInput
from priora.study.baselines import (
    DEFAULT_BASELINES,
    Selection,
    Tuning,
    TuningSchema,
    baselines_field,
    selection_field,
)
from priora.study.decision import DecisionPlan, DecisionPlanSchema
from priora.study.network import NetworkPlan, NetworkPlanSchema
from priora.study.schemas import DataclassSchema, NameField, about, list_field, load
from priora.study.table import TableOptionsSchema
from priora.study.validation import Validation, ValidationSchema
from priora.study.variables import DeclarationSchema
from priora.tables.options import TableOptions

valid_name = validate.Regexp(
    r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}\Z",
    error="Use up to 63 letters, digits, '-', '_' or '.', starting with a letter or a digit.",
)


@dataclass(frozen=True)
class Study:
    model: str
    target: str
    description: str | None = None
    positive: str | None = None
    id: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    variables: Mapping[str, Declaration] = field(default_factory=dict)
    network: NetworkPlan = field(default_factory=NetworkPlan)
    baselines: tuple[str, ...] = DEFAULT_BASELINES
    selection: tuple[Selection, ...] = ()
    tuning: Tuning | None = None
    validation: Validation = field(default_factory=Validation)
    decision: DecisionPlan | None = None
    table: TableOptions | None = None

    def __post_init__(self) -> None:
        if self.decision and self.positive is None:
            raise InvalidInput("A `decision` needs the `positive` class.", fields=["positive"])
        for name in (name for name, declared in self.variables.items() if declared.monotone):
            if self.positive is None:
                raise InvalidInput(
                    f"{name!r} is `monotone` in the risk of one class. Name it as `positive`.",
                    fields=["positive"],
                )
            if not self.network.is_default:
                raise InvalidInput(
                    "Only the default model can be `monotone`. Remove the key, or remove from "
                    "`network` its `structure`, `smoothing`, `calibrate` and experts' knowledge.",
                    fields=[f"variables.{name}.monotone"],
                )

    @property
    def network_selection(self) -> Selection | None:
        """Baselines try each selection, and the network takes the first."""
        return next(iter(self.selection), None)


class StudySchema(DataclassSchema):
    builds = Study

    model = NameField(required=True, validate=valid_name, metadata=about("The model's name."))
    target = NameField(required=True, metadata=about("The column that holds the diagnosis."))
    description = fields.String(
        validate=validate.Length(max=2000), metadata=about("What the model is for, in words.")
    )
    positive = NameField(allow_none=True, metadata=about("The class that screening is about."))
    id = NameField(allow_none=True, metadata=about("A column of identifiers; never a feature."))
    group = NameField(allow_none=True, metadata=about("Rows that share it stay in one fold."))
    ignore = list_field(NameField(), "Columns to leave out.")
    keep = list_field(NameField(), "Columns to use despite the leak check.")
    variables = fields.Dict(
        NameField(),
        fields.Nested(DeclarationSchema),
        metadata=about("What is known about columns. Whatever is not stated is inferred."),
    )
    network = fields.Nested(NetworkPlanSchema, metadata=about("How the network is learned."))
    baselines = baselines_field
    selection = selection_field
    tuning = fields.Nested(
        TuningSchema, allow_none=True, metadata=about("How the baselines' parameters are searched.")
    )
    validation = fields.Nested(ValidationSchema, metadata=about("How the scores are measured."))
    decision = fields.Nested(
        DecisionPlanSchema, allow_none=True, metadata=about("How a probability becomes a decision.")
    )
    table = fields.Nested(
        TableOptionsSchema, allow_none=True, metadata=about("How to read the cohort's file.")
    )


def load_study(document: Mapping[str, Any]) -> Study:
    """The study that a JSON or YAML document describes."""
    study: Study = load(StudySchema(), document)
    return study


def study_size(study: Study) -> int:
    """How many models the study fits: the network and every trial of every candidate, each fold."""
    return study.validation.folds * study.validation.repeats * (1 + fits_per_fold(study))


def fits_per_fold(study: Study) -> int:
    """The work of one outer fold: a fit for each candidate, and one for each of its trials.

    A wrapper counts one for every 20 subsets that it may try, since they are small and most
    searches stop early. Classifiers share its choice, unless each wraps itself.
    """
    trials = study.tuning.trials if study.tuning else 0
    subsets = sum(
        selection.subsets * (1 if selection.classifier else 1 + len(study.baselines))
        for selection in study.selection
        if selection.method == "wrapper"
    )
    return len(study.baselines) * max(len(study.selection), 1) * (1 + trials) + subsets // 20


def read_study(path: Path) -> dict[str, Any]:
    """The document in a study file. It is YAML 1.2, in which `yes` and `no` stay words."""
    try:
        document = YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        pasted = "\N{NO-BREAK SPACE}".encode() in path.read_bytes()
        hint = " It holds no-break spaces, as pasted text may. Retype them." if pasted else ""
        raise InvalidInput(f"{path.name} is not valid YAML.{hint} {error}") from error
    if not isinstance(document, dict):
        raise InvalidInput(f"{path.name} must hold keys and values, such as `target: diagnosis`.")
    return document

"""The classifiers that a study compares with its network, with their selection and tuning."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from marshmallow import ValidationError, fields, validate, validates_schema

from priora.baselines.catalogue import CLASSIFIERS, Span
from priora.errors import InvalidInput, suggestion
from priora.study.schemas import DataclassSchema, about, integer_field, positive_field

DEFAULT_BASELINES = ("logistic_regression", "random_forest")
OBJECTIVES = ("auc", "accuracy", "balanced_accuracy", "f1", "log_loss", "brier", "auc_accuracy_f1")
SEARCHES = ("best_first", "greedy_stepwise", "particle_swarm", "ranker")

_SEARCH_KEYS = ("search", "direction", "count", "subsets")
_METHOD_KEYS = {
    "none": (),
    "information_gain": ("search", "count"),
    "cfs": _SEARCH_KEYS,
    "pca": ("search", "count", "variance"),
    "wrapper": (*_SEARCH_KEYS, "classifier", "parameters", "objective"),
}
"""Each method of selection, and the keys that apply to it."""


@dataclass(frozen=True)
class Selection:
    """One way to choose findings. A wrapper with no `classifier` wraps the one being trained."""

    method: str
    search: str | None = None
    direction: str = "forward"
    count: int | None = None
    variance: float = 0.95  # WEKA's default
    classifier: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    objective: str = "auc"
    subsets: int = 2000  # trades a thorough search against time
    name: str | None = None

    @property
    def label(self) -> str:
        """The selection's name in a report, unique within its study."""
        backward = self.direction if self.direction == "backward" else None
        parts = (self.method, self.classifier, self.search, backward, self.count)
        return self.name or "_".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Tuning:
    """`fixed` holds parameters, by classifier, that are set and not searched."""

    trials: int = 30  # trades a thorough search against time
    objective: str = "log_loss"
    fixed: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


class _Choice(validate.OneOf):
    """Suggests the closest choice to a misspelt name."""

    def __call__(self, value: Any) -> Any:
        if value not in self.choices:
            meant = suggestion(value, self.choices)
            raise ValidationError(f"Unknown name.{meant} Allowed: {self.choices_text}.")
        return value


def _require_installed(classifier: str) -> None:
    try:
        if classifier in CLASSIFIERS:
            CLASSIFIERS[classifier].require_package()
    except InvalidInput as error:
        raise ValidationError(str(error)) from error


def _require_distinct(names: Collection[str], remedy: str = "Remove one.") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValidationError(f"{name!r} is listed more than once. {remedy}")


def _checked(classifier: str, parameters: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Parameters in their proper types, if each is one that tuning could have chosen."""
    space = CLASSIFIERS[classifier].space
    checked = {}
    for name, value in parameters.items():
        allowed = space.get(name)
        if allowed is None:
            known = f"{suggestion(name, space)} Allowed: {', '.join(space)}."
            raise ValidationError(f"{classifier} has no parameter {name!r}.{known}", key)
        if isinstance(allowed, Span):
            kind = type(allowed.low)
            fits = type(value) in (int, kind) and allowed.low <= value <= allowed.high
            wanted = f"a {'whole ' * (kind is int)}number from {allowed.low} to {allowed.high}"
        else:
            kind, fits, wanted = type(allowed[0]), value in allowed, f"one of {allowed}"
        if not fits:
            raise ValidationError(f"{name!r} of {classifier} must be {wanted}.", key)
        checked[name] = kind(value)
    return checked


def _classifier(**options: Any) -> fields.String:
    return fields.String(validate=[_Choice(tuple(CLASSIFIERS)), _require_installed], **options)


def _choice(choices: Collection[str], description: str, **options: Any) -> fields.String:
    return fields.String(validate=_Choice(tuple(choices)), metadata=about(description), **options)


class SelectionSchema(DataclassSchema):
    builds = Selection

    method = _choice(_METHOD_KEYS, "What judges findings.", required=True)
    search = _choice(SEARCHES, "Which subsets are tried.")
    direction = _choice(
        ("forward", "backward"), "Whether a stepwise search starts from no findings or from all."
    )
    count = integer_field(1, 100_000, "The most findings or components to keep.")
    variance = positive_field("The share of variance that principal components keep.", high=1)
    classifier = _classifier(metadata=about("The classifier that a wrapper tries subsets on."))
    parameters = fields.Dict(fields.String(), metadata=about("That classifier's parameters."))
    objective = _choice(OBJECTIVES, "The score that a wrapper improves.")
    subsets = integer_field(1, 20_000, "The most subsets that a search tries.")
    name = fields.String(
        validate=validate.Regexp(r"^[a-z0-9_]{1,60}\Z", error="Use a-z, 0-9 or _."),
        metadata=about("What to call this selection in the report."),
    )

    @validates_schema
    def refuse_keys_without_effect(self, data: dict[str, Any], **_: Any) -> None:
        method, search = data["method"], data.get("search")
        for key in sorted(data.keys() - {"method", "name", *_METHOD_KEYS[method]}):
            raise ValidationError(f"It means nothing to the method {method}. Remove it.", key)
        if method in ("information_gain", "pca") and search not in (None, "ranker"):
            raise ValidationError(f"{method} scores no subsets, so it needs `ranker`.", "search")
        if "direction" in data and search in ("ranker", "particle_swarm"):
            raise ValidationError(f"{search} has no direction. Remove it.", "direction")
        if "count" in data and data.get("direction") == "backward":
            raise ValidationError("A backward search cannot stop at a count. Remove it.", "count")
        if "parameters" in data:
            if "classifier" not in data:
                raise ValidationError("Name the `classifier` that they belong to.", "parameters")
            data["parameters"] = _checked(data["classifier"], data["parameters"], "parameters")


class TuningSchema(DataclassSchema):
    builds = Tuning

    trials = integer_field(0, 5000, "Settings tried for each classifier, in each fold.")
    objective = _choice(OBJECTIVES, "The score that tuning improves.")
    fixed = fields.Dict(
        _classifier(),
        fields.Dict(fields.String()),
        metadata=about("Parameters to set and not search, by classifier."),
    )

    @validates_schema
    def check_fixed_parameters(self, data: dict[str, Any], **_: Any) -> None:
        for classifier, parameters in data.get("fixed", {}).items():
            data["fixed"][classifier] = _checked(classifier, parameters, "fixed")


class _SelectionsField(fields.List[Selection]):
    """One selection or a list of them, where a method's name alone stands for its defaults."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        listed = value if isinstance(value, list | tuple) else [value]
        mappings = [{"method": each} if isinstance(each, str) else each for each in listed]
        selections = super()._deserialize(mappings, attr, data, **options)
        _require_distinct([each.label for each in selections if each], "Give each its own `name`.")
        return selections


baselines_field = fields.List(
    _classifier(),
    validate=_require_distinct,
    metadata=about("Classifiers to compare with the network, and to serve on request."),
)
selection_field = _SelectionsField(
    fields.Nested(SelectionSchema),
    validate=validate.Length(max=50),
    metadata=about("How findings are chosen: one selection, or a list to compare."),
)

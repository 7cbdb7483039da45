"""A study's `network` section: how it is learned, and experts' prior knowledge."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from marshmallow import fields, validate

from priora.errors import InvalidInput, suggestion
from priora.study.schemas import DataclassSchema, NameField, about, list_field, positive_field
from priora.text.spelling import fold

type Arc = tuple[str, str]
type Combination = Mapping[str, tuple[str, ...]]
"""Holds when each of its variables is in one of the states listed for it."""

CHOICES = {
    "structure": ("auto", "naive", "tan", "search", "pc", "fixed"),
    "search": ("tabu", "hill_climb"),
    "score": ("bic", "bdeu", "k2"),
    "smoothing": ("backoff", "bdeu", "none"),
    "discretisation": ("quantile", "mdl"),
}

SUM_TOLERANCE = 0.011
"""How far elicited probabilities may be from adding up to 1, so that 0.33 can stand for a third."""


@dataclass(frozen=True)
class Statement:
    """An expert's probabilities for a variable's states `then`, in the cases `when` describes."""

    then: Mapping[str, float]
    when: Combination = field(default_factory=dict)
    equivalent_sample_size: float | None = None

    def __post_init__(self) -> None:
        if (total := sum(self.then.values())) > 1 + SUM_TOLERANCE:
            raise InvalidInput(f"The probabilities add up to {total:g}, which is more than 1.")


@dataclass(frozen=True)
class NetworkPlan:
    structure: str = "auto"
    search: str = "tabu"
    score: str = "bic"
    significance: float = 0.01  # stricter than 0.05, since PC makes many tests
    max_parents: int | None = None
    arcs: tuple[Arc, ...] = ()
    forbidden: tuple[Arc, ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    bootstrap: int | None = None
    discretisation: str = "quantile"
    bins: int | None = None
    smoothing: str = "backoff"
    calibrate: bool | None = None
    latent: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    impossible: tuple[Combination, ...] = ()
    probabilities: Mapping[str, tuple[Statement, ...]] = field(default_factory=dict)
    equivalent_sample_size: float = 10.0  # a weak prior, which a few dozen patients outweigh

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (chosen := getattr(self, key)) not in choices:
                raise InvalidInput(
                    f"`{key}` cannot be {chosen!r}.{suggestion(chosen, choices)} "
                    f"Allowed: {', '.join(choices)}.",
                    fields=[key],
                )
        self._check_arcs()
        self._check_latent()

    @property
    def is_default(self) -> bool:
        """Whether this asks for the default model, which takes no knowledge from experts."""
        plain = (self.structure, self.smoothing) == ("auto", "backoff")
        return plain and self.calibrate is not False and not any(self.mentions())

    @property
    def is_calibrated(self) -> bool:
        """By default, a graph or probabilities that the study fixes are served uncalibrated."""
        is_fixed = self.structure == "fixed" or self.smoothing == "none" or self.probabilities
        return not is_fixed if self.calibrate is None else self.calibrate

    def mentions(self) -> Iterator[tuple[str, str]]:
        """Each variable that the plan names, with the key under which it does."""
        for key in ("arcs", "forbidden", "tiers", "impossible"):
            yield from ((name, key) for names in getattr(self, key) for name in names)
        for key in ("latent", "probabilities"):
            yield from ((name, key) for name in getattr(self, key))

    def _check_arcs(self) -> None:
        placed = Counter(name for names in self.tiers for name in names)
        if twice := [name for name, times in placed.items() if times > 1]:
            raise InvalidInput(f"{twice[0]!r} is listed twice. Give it one tier.", fields=["tiers"])
        tier = {name: rank for rank, names in enumerate(self.tiers) for name in names}
        required, forbidden = set(self.arcs), set(self.forbidden)
        order: TopologicalSorter[str] = TopologicalSorter()
        for parent, child in self.arcs:
            order.add(child, parent)
            if (parent, child) in forbidden:
                raise InvalidInput(
                    f"[{parent}, {child}] is also under `forbidden`. Remove one of the two.",
                    fields=["arcs"],
                )
            if tier.get(parent, 0) > tier.get(child, len(self.tiers)):
                raise InvalidInput(
                    f"[{parent}, {child}] runs from a later tier to an earlier one. "
                    "Reverse it, or change `tiers`.",
                    fields=["arcs"],
                )
        try:
            order.prepare()
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise InvalidInput(
                f"The arcs form a cycle: {cycle}. Remove one of them.", fields=["arcs"]
            ) from error
        for child, statements in self.probabilities.items():
            for parent in (name for statement in statements for name in statement.when):
                if (parent, child) not in required:
                    parents = (one for one, other in self.arcs if other == child)
                    raise InvalidInput(
                        f"The probabilities of {child!r} depend on {parent!r}, which is not its "
                        f"parent.{suggestion(parent, parents)} If it should be, add "
                        f"[{parent}, {child}] to `arcs`.",
                        fields=["probabilities"],
                    )

    def _check_latent(self) -> None:
        if self.latent and self.structure in ("tan", "search", "pc"):
            raise InvalidInput(
                f"`structure: {self.structure}` cannot weigh arcs around a variable that is never "
                "observed. Use `fixed` or `naive`.",
                fields=["latent"],
            )
        causes = {parent for parent, _ in self.arcs}
        for name, states in self.latent.items():
            if len(set(map(fold, states))) < max(len(states), 2):
                raise InvalidInput(
                    f"{name!r} needs two or more states, all different.", fields=["latent"]
                )
            if name not in causes:
                raise InvalidInput(
                    f"{name!r} has no child to be learned from. Give it one under `arcs`.",
                    fields=["latent"],
                )


class NamesField(fields.Field[tuple[str, ...]]):
    """A list of names, or one alone."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> tuple[str, ...]:
        listed = value if isinstance(value, list) else [value]
        names: Any = fields.List(NameField(), validate=validate.Length(min=1)).deserialize(listed)
        return tuple(names)


def _choice(key: str, description: str) -> fields.String:
    return fields.String(metadata={**about(description), "enum": list(CHOICES[key])})


def _arcs(description: str) -> fields.List[Any]:
    return list_field(fields.Tuple((NameField(), NameField())), description)


def _sample_size(description: str) -> fields.Float:
    return fields.Float(validate=validate.Range(0.001, 1e9), metadata=about(description))


class StatementSchema(DataclassSchema):
    builds = Statement

    when = fields.Dict(NameField(), NamesField())
    then = fields.Dict(
        NameField(),
        fields.Float(validate=validate.Range(0, 1)),
        required=True,
        validate=validate.Length(min=1),
    )
    equivalent_sample_size = _sample_size("Overrides the network's, for this statement.")


class StatementsField(fields.Field[tuple[Statement, ...]]):
    """A list of statements, or the probabilities of one that always holds."""

    def _deserialize(
        self, value: Any, attr: str | None, data: Any, **_: Any
    ) -> tuple[Statement, ...]:
        listed = value if isinstance(value, list) else [{"then": value}]
        return tuple(StatementSchema(many=True).load(listed))


class NetworkPlanSchema(DataclassSchema):
    builds = NetworkPlan

    structure = _choice("structure", "How the graph is found.")
    search = _choice("search", "The method of `structure: search`.")
    score = _choice("score", "What `structure: search` maximises.")
    significance = positive_field(
        "The level of the independence tests of `structure: pc`.", high=0.5
    )
    max_parents = fields.Integer(
        validate=validate.Range(min=1),
        metadata=about("No arc is learned into a variable that has this many parents."),
    )
    arcs = _arcs("[parent, child] pairs: the whole graph if it is fixed, else required arcs.")
    forbidden = _arcs("[parent, child] pairs that are never learned.")
    tiers = list_field(NamesField(), "Groups of variables, causes first. No arc runs backwards.")
    bootstrap = fields.Integer(
        validate=validate.Range(0, 1000),
        metadata=about("How many resamples give arcs their strength; 0 for none."),
    )
    discretisation = _choice("discretisation", "How measurements without `cuts` are binned.")
    bins = fields.Integer(
        validate=validate.Range(2, 100), metadata=about("The most bins that a measurement gets.")
    )
    smoothing = _choice("smoothing", "What fills in for the patients that a table's row lacks.")
    calibrate = fields.Boolean(metadata=about("Whether predictions are calibrated out of fold."))
    latent = fields.Dict(
        NameField(),
        NamesField(),
        metadata=about("Variables that no column holds, with their states."),
    )
    impossible = fields.List(
        fields.Dict(NameField(), NamesField(), validate=validate.Length(min=1)),
        metadata=about("Combinations of states that never occur together."),
    )
    probabilities = fields.Dict(
        NameField(),
        StatementsField(),
        metadata=about("Elicited tables, as `when` and `then` statements. The first match holds."),
    )
    equivalent_sample_size = _sample_size(
        "How many patients each row of an elicited or imported table is worth."
    )

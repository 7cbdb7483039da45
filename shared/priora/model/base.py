"""The protocol of a served model, and its implementation for a plain network.

Evidence is an array of `spans`, of shape (rows, findings, 2). A span is an interval over one
finding's states, which can express a state, a bound, or soft evidence between two knots.
`states.py` defines it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from priora.codebook import Category, Codebook
from priora.codebook.records import RecordSchema
from priora.errors import InvalidInput, TooLarge, suggestion
from priora.model.states import UNKNOWN, StateIndex, covered
from priora.network import Network
from priora.numerics.arrays import Codes, Floats, Indices, normalised
from priora.numerics.kernels import kernel

CONFLICT_LIMIT = math.log(20)
"""By Markov's inequality, at most one in 20 records drawn from the network exceed this."""

_SPANS_PER_BLOCK = 1 << 19
"""Rows are processed in blocks whose evidence takes 8 MB."""


@dataclass(frozen=True)
class Decision:
    """A study's decision rule and test costs.

    `threshold` and `undecided` are probabilities of the `positive` class. `sensitivity` is set if
    the threshold was chosen to reach it. `costs` are those of measuring each finding.
    """

    positive: str | None = None
    threshold: float | None = None
    sensitivity: float | None = None
    undecided: tuple[float, float] | None = None
    costs: Mapping[str, float] = field(default_factory=dict)


class RecordPosterior:
    """One record's spans, shape (findings, 2), and its posterior at the cohort's prevalence."""

    def __init__(self, model: Model, spans: Floats, posterior: Floats) -> None:
        self.model, self.spans, self.posterior = model, spans, posterior
        self._likelihoods: Floats | None = None

    @property
    def likelihoods(self) -> Floats:
        """P(state | class, findings), states by classes. Several extras need it."""
        if self._likelihoods is None:
            self._likelihoods = self.model.likelihoods_given(self.spans)
        return self._likelihoods


@dataclass(frozen=True, eq=False)
class Model:
    """A codebook, and a Bayesian network over its variables and perhaps some latent ones.

    The diagnosis is the network's posterior of the target. A conflict measure above
    `conflict_limit` gives a warning.

    A kind of model is a subclass with its own `kind`, listed in `storage`. It may override the five
    methods under "The protocol", to be quicker or to give intervals.
    """

    kind: ClassVar[str] = "network"
    has_posthoc_calibration: ClassVar[bool] = False
    """True only for versions of format 1 whose answer is not their network's posterior."""

    codebook: Codebook
    network: Network
    decision: Decision = field(default_factory=Decision, kw_only=True)
    conflict_limit: float = field(default=CONFLICT_LIMIT, kw_only=True)

    @staticmethod
    def of_network(network: Network, target: str) -> Model:
        """An imported network as a model, in which every other variable is a finding."""
        if target not in network.states:
            raise InvalidInput(
                f"The network has no variable {target!r}.{suggestion(target, network.states)}",
                fields=["target"],
            )
        variables = {name: Category(name, states) for name, states in network.states.items()}
        return Model(Codebook(variables.pop(target), tuple(variables.values())), network)

    def probabilities(self, values: Floats) -> Floats:
        """The diagnosis, rows by classes, for the codebook's values, rows by findings.

        A row whose findings contradict each other is NaN.
        """
        step = _SPANS_PER_BLOCK // (values.shape[1] + 1) + 1
        blocks = (values[start : start + step] for start in range(0, max(len(values), 1), step))
        return np.concatenate([self.posteriors(self.spans(block)) for block in blocks])

    def spans(self, values: Floats, highs: Floats | None = None) -> Floats:
        """Converts values to spans. With `highs`, each value is the lower end of an interval."""
        return self.states.spans(values, highs, self._state_marginals)

    def soft_evidence_for(self, name: str, intervals: Floats) -> Floats:
        """A likelihood over a finding's states, for a union of `intervals`, shape (n, 2)."""
        column = self.codebook.position[name]
        own = StateIndex(self.codebook.findings[column : column + 1])
        spans = own.spans(
            intervals[:, :1], intervals[:, 1:], self._state_marginals[self.states.of(column)]
        )
        return np.minimum(sum(map(own.weights, spans), np.zeros(len(own))), 1)

    # The protocol

    def posteriors(self, spans: Floats) -> Floats:
        """P(class | evidence), rows by classes."""
        return self.network.posteriors_of_codes(self.codebook.target.name, *self.evidence(spans))

    def posteriors_after_toggles(self, spans: Floats, toggles: Indices) -> Floats:
        """The posterior, then that after each toggle, which hides or restores one finding."""
        hidden, step = np.zeros((1, len(spans)), bool), _SPANS_PER_BLOCK // (len(spans) + 1) + 1
        answers = [self.posteriors(spans[None])]
        for start in range(0, len(toggles), step):
            toggled = toggles[start : start + step, None] == np.arange(len(spans))
            hidden = np.logical_xor.accumulate(toggled) ^ hidden[-1]
            answers.append(self.posteriors(np.where(hidden[:, :, None], UNKNOWN, spans)))
        return np.concatenate(answers)

    def posteriors_after(self, record: RecordPosterior, states: Indices) -> Floats:
        """The posterior after observing each of these states of unknown findings."""
        return normalised(record.likelihoods[states] * record.posterior)

    def log_probabilities(self, spans: Floats) -> Floats:
        """The log probability of each row's findings."""
        return self.network.log_probabilities_of_codes(*self.evidence(spans))

    def interval(self, record: RecordPosterior, prevalence: Floats | None) -> Floats | None:
        """Lower and upper 90% bounds, shape (classes, 2), or None if the model has no counts."""
        return None

    # Derived from the codebook and the network

    @cached_property
    def record_schema(self) -> RecordSchema:
        return RecordSchema.of(self.codebook)

    @cached_property
    def states(self) -> StateIndex:
        return StateIndex(self.codebook.findings)

    @cached_property
    def subtype(self) -> str | None:
        """The name of the latent variable, which only the default model has."""
        return None

    @cached_property
    def no_findings(self) -> Floats:
        return np.full((len(self.codebook.findings), 2), UNKNOWN)

    @cached_property
    def base_rate(self) -> Floats:
        """The prior probability of each class."""
        target = self.codebook.target.name
        if not self.network.parents[target]:
            return self.network.tables[target].copy()
        nothing, _ = self.evidence(self.no_findings[None])
        return self.network.posteriors_of_codes(target, nothing).ravel()

    @cached_property
    def base_rate_by_class(self) -> dict[str, float]:
        return dict(zip(self.codebook.target.states, self.base_rate.tolist(), strict=True))

    def at_prevalence(self, probabilities: Floats, prevalence: Floats | None) -> Floats:
        """Label-shift correction: Bayes' rule with a new prior, and P(findings | class) fixed."""
        if prevalence is None:
            return probabilities
        shift = prevalence / np.where(self.base_rate > 0, self.base_rate, 1)
        with np.errstate(invalid="ignore"):
            return normalised(probabilities * shift)

    @cached_property
    def likelihoods(self) -> Floats:
        """P(state | class), states by classes."""
        return self.likelihoods_given(self.no_findings)

    @cached_property
    def likelihoods_and_marginals(self) -> Floats | None:
        """`likelihoods`, floored so that logarithms are finite, and the marginal P(state) as a last
        column. None if they exceed the memory budget."""
        try:
            floored = np.maximum(self.likelihoods, 1e-12)
        except TooLarge:
            return None
        return np.column_stack([floored, floored @ self.base_rate])

    def likelihoods_given(self, spans: Floats) -> Floats:
        """P(state | class, one record's findings), or 0 in a class that they rule out."""
        codes, likelihoods = self.evidence_by_class(spans)
        marginals = self.network.marginals_of_codes(codes, [*self.codebook.position], likelihoods)
        return np.fmax(marginals.T, 0, order="C")

    def evidence_by_class(self, spans: Floats) -> tuple[Codes, Floats | None]:
        """One record as evidence for the network, with each class in turn."""
        classes = len(self.codebook.target.states)
        codes, likelihoods = self.evidence(spans[None].repeat(classes, axis=0))
        codes[:, self._variables[self.codebook.target.name]] = np.arange(classes)
        return codes, likelihoods

    def evidence(self, spans: Floats) -> tuple[Codes, Floats | None]:
        """Rows of spans as the network's codes, and its likelihoods if any row needs them."""
        if spans.shape[1:] != self.no_findings.shape:
            raise ValueError("The spans must be those of these findings.")
        codes, likelihoods = _evidence(spans, *self._layout)
        return codes, likelihoods if len(likelihoods) else None

    @cached_property
    def _state_marginals(self) -> Floats:
        """Marginal P(state). Only knots need it, and it may exceed the memory budget."""
        return self.likelihoods @ self.base_rate if self.states.has_knots else np.empty(0)

    @cached_property
    def _variables(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.network.states)}

    @cached_property
    def _layout(self) -> tuple[Indices, Indices]:
        """Each finding's index among the network's variables, and each variable's first state."""
        findings = np.array([self._variables[name] for name in self.codebook.position], np.intp)
        return findings, np.cumsum([0, *map(len, self.network.states.values())])


@kernel
def _evidence(spans: Floats, findings: Indices, first: Indices) -> tuple[Codes, Floats]:
    """A span of one state is hard evidence, a code. Likelihoods are allocated only if needed."""
    codes, likelihoods = np.full((len(spans), len(first) - 1), -1, np.int32), np.ones((0, 0))
    for row in range(len(spans)):
        for column, variable in enumerate(findings):
            start, stop = spans[row, column, 0], spans[row, column, 1]
            if stop == int(start) + 1:
                codes[row, variable] = start
            elif stop > 0:
                if not len(likelihoods):
                    likelihoods = np.ones((len(spans), first[-1]))
                for code in range(first[variable + 1] - first[variable]):
                    likelihoods[row, first[variable] + code] = covered(start, stop, code)
    return codes, likelihoods

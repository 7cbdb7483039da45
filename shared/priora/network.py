"""A discrete Bayesian network and its queries."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from priora import serialization
from priora.engine import assignments, information, sampling
from priora.engine.assignments import Assignment
from priora.engine.core import Engine
from priora.engine.cpts import flatten
from priora.engine.evidence import Encoder, Evidence, Findings, Interventions, Likelihoods
from priora.engine.graph import Graph
from priora.engine.kernels.structures import UNKNOWN
from priora.engine.sensitivity import Sensitivity, sensitivity
from priora.errors import InvalidInput
from priora.network_definition import NetworkDefinition
from priora.numerics.arrays import Codes, Floats
from priora.serialization import pgmpy_models

if TYPE_CHECKING:
    import pandas as pd

MEMORY_BUDGET = 256 * 2**20  # bytes per query; modest, because concurrent queries add up

type Names = str | Iterable[str]


class ExpectedCounts(NamedTuple):
    counts: dict[str, Floats]  # shaped like the tables
    log_likelihood: float


class Network:
    """An immutable discrete Bayesian network, which threads may share. Every answer is exact.

    `tables[v]` has one axis for each of `parents[v]`, in that order, and a last axis for `v`.

    Queries take three kinds of input. `evidence` gives a variable a state, a collection of
    states of which one holds, or None. `likelihoods` gives it a weight for each state. `do` sets
    it to a state and cuts it off from its parents. Evidence of probability zero raises
    `ImpossibleEvidence`, and a query that needs more than `memory_budget` bytes `TooLarge`.
    """

    def __init__(
        self,
        states: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        tables: Mapping[str, ArrayLike],
        *,
        memory_budget: int = MEMORY_BUDGET,
    ) -> None:
        graph = Graph(states, parents)
        self._set_engine(Engine(Encoder(graph), flatten(graph, tables), memory_budget))

    def _set_engine(self, engine: Engine) -> Self:
        self._engine, self._graph, self._encoder = engine, engine.graph, engine.encoder
        self.states: Mapping[str, tuple[str, ...]] = engine.graph.states
        self.parents: Mapping[str, tuple[str, ...]] = engine.graph.parents
        self.tables: Mapping[str, Floats] = engine.tables
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), memory_budget=self.memory_budget), tuple(self.definition)

    def __repr__(self) -> str:
        return f"<Network of {len(self.states)} variables and {len(self.arcs)} arcs>"

    def _repr_svg_(self) -> str:
        from priora.drawing import draw  # networkx and SciPy are slow to import

        return draw(self.arcs, variables=self.states)

    @property
    def definition(self) -> NetworkDefinition:
        return NetworkDefinition(self.states, self.parents, self.tables)

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    @property
    def memory_budget(self) -> int:
        return self._engine.memory_budget

    def worst_case_bytes(self) -> int:
        """A budget under which no marginal, count or most probable explanation is refused."""
        return self._engine.worst_case_bytes()

    def with_tables(self, tables: Mapping[str, ArrayLike]) -> Self:
        """A network with some or all tables replaced. It shares the graph and elimination order."""
        entries = flatten(self._graph, {**self.tables, **tables})
        engine = Engine(self._encoder, entries, self.memory_budget)
        return object.__new__(type(self))._set_engine(engine)

    def with_memory_budget(self, memory_budget: int) -> Self:
        engine = Engine(self._encoder, self._engine.entries, memory_budget)
        return object.__new__(type(self))._set_engine(engine)

    # Files and pgmpy

    @staticmethod
    def load(path: str | PathLike[str]) -> Network:
        """Read a BIF, XMLBIF, Hugin NET or GeNIe XDSL file, told apart by its extension."""
        return Network(*serialization.load(path))

    def save(self, path: str | PathLike[str]) -> None:
        serialization.save(self.definition, path)

    @staticmethod
    def from_pgmpy(model: Any) -> Network:
        return Network(*pgmpy_models.from_pgmpy(model))

    def to_pgmpy(self) -> Any:
        return pgmpy_models.to_pgmpy(self.definition)

    # Queries for one record

    def posterior(
        self,
        target: str,
        evidence: Findings | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> dict[str, float]:
        given = self._encoder.encode(evidence, likelihoods, do)
        answers, logs = self._engine.solve(self._graph.marginal(target), given)
        return self._labelled((target,), answers, logs, given)[target]

    def marginals(
        self,
        evidence: Findings | None = None,
        targets: Names | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> dict[str, dict[str, float]]:
        """The posterior of each target; by default of every variable, observed or not."""
        names = self._graph.names if targets is None else self._graph.distinct(targets)
        given = self._encoder.encode(evidence, likelihoods, do)
        answers, logs = self._engine.marginals(names, given)
        return self._labelled(names, answers, logs, given)

    def joint(
        self,
        targets: Names,
        evidence: Findings | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> list[Assignment]:
        """Every combination of the targets' states, the last target varying fastest."""
        given = self._encoder.encode(evidence, likelihoods, do)
        return assignments.joint(self._engine, self._graph.distinct(targets), given)

    def most_probable(
        self,
        evidence: Findings | None = None,
        targets: Names | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> Assignment:
        """The likeliest states of the targets together (MAP). By default the targets are all the
        unobserved variables, which gives the most probable explanation."""
        given = self._encoder.encode(evidence, likelihoods, do)
        names = self._unobserved(given.codes) if targets is None else targets
        return assignments.most_probable(self._engine, self._graph.distinct(names), given)

    def log_probability(
        self,
        evidence: Findings | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> float:
        """The natural logarithm of the probability of the evidence: -inf if it is impossible."""
        given = self._encoder.encode(evidence, likelihoods, do)
        return float(self._engine.solve(self._graph.probability, given)[1][0])

    def probability(
        self,
        evidence: Findings | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> float:
        """The probability of the evidence. Hundreds of findings need `log_probability`."""
        return float(np.exp(self.log_probability(evidence, likelihoods, do)))

    def conflict(
        self,
        evidence: Findings,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> float:
        """ln(product of P(finding) / P(all findings)). A positive value suggests a conflict."""
        return information.conflict(self._engine, self._encoder.encode(evidence, likelihoods, do))

    def value_of_information(
        self,
        target: str,
        evidence: Findings | None = None,
        candidates: Names | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
    ) -> dict[str, float]:
        """The mutual information, in bits, of the target and each candidate given the evidence,
        largest first. By default the candidates are the other unobserved variables."""
        given = self._encoder.encode(evidence, likelihoods, do)
        if candidates is None:
            candidates = [name for name in self._unobserved(given.codes) if name != target]
        names = self._graph.distinct(candidates)
        return information.value_of_information(self._engine, target, names, given)

    def sensitivity(
        self,
        target: str,
        state: str,
        evidence: Findings | None = None,
        likelihoods: Likelihoods | None = None,
        do: Interventions | None = None,
        limit: int = 10,
    ) -> list[Sensitivity]:
        """The table entries that move P(target = state | evidence) most, by exact derivatives."""
        self._graph.number(target)
        if (code := self._encoder.code(target, state)) == UNKNOWN:
            raise InvalidInput(f"Name a state of {target!r}.", fields=["state"])
        given = self._encoder.encode(evidence, likelihoods, do)
        return sensitivity(self._engine, target, code, given, _count(limit, "limit"))

    def _labelled(
        self, names: Sequence[str], answers: Floats, logs: Floats, given: Evidence
    ) -> dict[str, dict[str, float]]:
        if logs.item() == -math.inf:
            raise self._engine.contradiction(given)
        (numbers,), place = answers.tolist(), 0
        posteriors: dict[str, dict[str, float]] = {}
        for name in names:  # plain loops take half the time of dict(zip(...))
            posterior = posteriors[name] = {}
            for label in self.states[name]:
                posterior[label] = numbers[place]
                place += 1
        return posteriors

    def _unobserved(self, codes: Codes) -> list[str]:
        return [self._graph.names[v] for v in np.flatnonzero(codes[0] == UNKNOWN)]

    # Batches. They import pandas, which is slow, on first use.

    def posteriors(self, target: str, frame: pd.DataFrame) -> Floats:
        """Rows by the target's states, for a table of findings. NaN or None is unknown."""
        from priora.engine.dataframes import codes_of_frame

        query = self._graph.marginal(target)
        given = self._encoder.rows(codes_of_frame(self._encoder, frame))
        answers, logs = self._engine.solve(query, given)
        if len(impossible := np.flatnonzero(logs == -np.inf)):
            where = f" in row {frame.index[impossible[0]]}"
            raise self._engine.contradiction(given.take(impossible[:1]), where)
        return answers

    def sample(self, n: int, seed: int = 0, do: Interventions | None = None) -> pd.DataFrame:
        """`n` independent patients, as state names."""
        from priora.engine.dataframes import frame_of_codes

        return frame_of_codes(self._graph, self.sample_codes(n, seed, do))

    # The same over codes: rows by variables in `states` order, each a state's index or -1.
    # `likelihoods` has the same rows, and a weight for each state of each variable, concatenated.
    # An impossible row raises nothing here. Its answers are NaN, and its log probability is -inf.

    def sample_codes(self, n: int, seed: int = 0, do: Interventions | None = None) -> Codes:
        interventions = self._encoder.encode(None, None, do).codes[0]
        n, seed = _count(n, "n"), _count(seed, "seed")
        return sampling.sample(self._graph, self.tables, n, seed, interventions)

    def posteriors_of_codes(
        self, target: str, codes: Codes, likelihoods: Floats | None = None
    ) -> Floats:
        given = self._encoder.rows(codes, likelihoods)
        return self._engine.solve(self._graph.marginal(target), given)[0]

    def marginals_of_codes(
        self, codes: Codes, targets: Sequence[str] | None = None, likelihoods: Floats | None = None
    ) -> Floats:
        """Rows by the states of all the targets, side by side."""
        names = self._graph.names if targets is None else targets
        return self._engine.marginals(names, self._encoder.rows(codes, likelihoods))[0]

    def log_probabilities_of_codes(self, codes: Codes, likelihoods: Floats | None = None) -> Floats:
        given = self._encoder.rows(codes, likelihoods)
        return self._engine.solve(self._graph.probability, given)[1]

    def conflicts_of_codes(self, codes: Codes) -> Floats:
        return information.conflicts(self._engine, self._encoder.rows(codes))

    def expected_counts(
        self, codes: Codes, weights: ArrayLike | None = None, likelihoods: Floats | None = None
    ) -> ExpectedCounts:
        """EM's expectation step. An impossible row adds no counts and makes the likelihood -inf."""
        given = self._encoder.rows(codes, likelihoods)
        counts, log_likelihood = self._engine.counts(given, weights)
        return ExpectedCounts(self._graph.split(counts), log_likelihood)

    # Queries on the graph alone. They import networkx, which is slow, on first use.

    def markov_blanket(self, variable: str) -> list[str]:
        """The variable's parents, its children and their other parents."""
        from priora.engine import independence

        return independence.markov_blanket(self._graph, variable)

    def d_separated(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the graph implies that `first` is independent of `second` given `given`."""
        from priora.engine import independence

        names = map(self._graph.distinct, (first, second, given))
        return independence.d_separated(self._graph, *names)

    def adjustment_set(
        self, treatment: str, outcome: str, unmeasured: Names = ()
    ) -> list[str] | None:
        """A minimal set of measured variables that meets the back-door criterion, or None."""
        from priora.engine import independence

        hidden = self._graph.distinct(unmeasured)
        return independence.adjustment_set(self._graph, treatment, outcome, hidden)


def _count(value: int, field: str) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise InvalidInput(f"`{field}` must be a whole number, zero or more.", fields=[field])
    return int(value)

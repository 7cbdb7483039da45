"""`Engine` owns a network's arrays, and calls the solver kernel for every query."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from priora.engine.evidence import Encoder, Evidence
from priora.engine.graph import Graph, Query
from priora.engine.kernels.solver import ANSWERED, BAD_CODE, TOO_SLOW, solve
from priora.engine.kernels.structures import INTERVENED, UNKNOWN, Records
from priora.errors import ImpossibleEvidence, InvalidInput, TooLarge
from priora.numerics.arrays import Floats

_ENTRY_BYTES = 8
_MAX_BUDGET = _ENTRY_BYTES * 2**32  # the kernels index a message with 32 bits
_NO_WEIGHTS = np.empty(0)
_CALL_COST = 1e5  # multiplications that take about as long as a separate query's overhead


class _CostExceeded(Exception):
    """A plan would take more multiplications than its caller allowed."""

    def __init__(self, cost: float) -> None:
        self.cost = cost


class Engine:
    """Queries change no state, so any number of threads may share it."""

    def __init__(self, encoder: Encoder, entries: Floats, memory_budget: int) -> None:
        if not 0 < memory_budget <= _MAX_BUDGET:
            raise InvalidInput(
                f"The memory budget is in bytes, above zero and up to {_MAX_BUDGET >> 30} GB.",
                fields=["memory_budget"],
            )
        self.encoder, self.graph = encoder, encoder.graph
        self.entries, self.memory_budget = entries, memory_budget
        self.tables = self.graph.split(entries)

    def solve(
        self,
        query: Query,
        evidence: Evidence,
        weights: Floats = _NO_WEIGHTS,
        max_cost: float = math.inf,
    ) -> tuple[Floats, Floats]:
        """The answer for each row of evidence, or their sum by `weights`, and each row's log
        probability. Without `exact_probability`, that only tells whether it is -inf."""
        targets, axes, exact_probability, maximise, size = query  # faster than `*query` in the call
        codes, flags, likelihoods = evidence.codes, evidence.flags, evidence.likelihoods
        answers = np.zeros((len(codes) if weights is _NO_WEIGHTS else 1, size))
        logs = np.empty(len(codes))
        outcome, row, need, widest, width = self._kernel(
            targets,
            axes,
            exact_probability,
            maximise,
            codes,
            flags,
            likelihoods,
            weights,
            max_cost,
            answers,
            logs,
        )
        if outcome == ANSWERED:
            return answers, logs
        if outcome == TOO_SLOW:
            raise _CostExceeded(need)
        if outcome == BAD_CODE:
            raise InvalidInput(
                f"Row {row} holds a code that is neither a state's index nor -1.", fields=["codes"]
            )
        name = self.graph.names[widest]
        cause = f"summing over {name!r} ties {width} other variables together"
        raise self.too_large(need * _ENTRY_BYTES, cause, [name])

    def answer(self, query: Query, evidence: Evidence) -> tuple[Floats, float]:
        """`solve` for one row, which must be possible."""
        answers, logs = self.solve(query, evidence)
        if (log := logs.item()) == -math.inf:
            raise self.contradiction(evidence)
        return answers[0], log

    def marginals(self, targets: Sequence[str], evidence: Evidence) -> tuple[Floats, Floats]:
        """`solve` for the targets' posteriors, concatenated.

        One pass usually serves them all, but it can prune no target's ancestors. Where that is
        costly, the targets that are cheap alone get a query each.
        """
        together = self.graph.marginals(*targets)
        if len(targets) < 2:
            return self.solve(together, evidence)
        try:
            return self.solve(together, evidence, max_cost=_CALL_COST * len(targets))
        except _CostExceeded as slow:
            share = slow.cost / len(targets)
        except TooLarge:
            share = math.inf
        parts = {}
        for name in targets:
            with suppress(_CostExceeded):
                parts[name], logs = self.solve(self.graph.marginals(name), evidence, max_cost=share)
        if rest := [name for name in targets if name not in parts]:
            try:
                answers, logs = self.solve(self.graph.marginals(*rest), evidence)
            except TooLarge:  # the search for an order can miss one that it found for more targets
                return self.solve(together, evidence)
            ends = np.cumsum(self.graph.shape(rest))
            parts.update(zip(rest, np.split(answers, ends[:-1], axis=1), strict=True))
        return np.hstack([parts[name] for name in targets]), logs

    def counts(self, evidence: Evidence, weights: ArrayLike | None) -> tuple[Floats, float]:
        """The sum over rows of each family's posterior, and of the rows' log probabilities."""
        rows = len(evidence.codes)
        weights = np.ones(rows) if weights is None else np.array(weights, np.float64)
        if weights.shape != (rows,) or not ((weights >= 0) & (weights < np.inf)).all():
            raise InvalidInput("Give each row a finite weight, zero or more.", fields=["weights"])
        counts, logs = self.solve(self.graph.families, evidence, weights)
        if not (possible := logs > -np.inf).all():  # such a row was counted until it came to a zero
            counts, _ = self.solve(self.graph.families, evidence.take(possible), weights[possible])
        return counts[0], float(weights @ np.where(weights > 0, logs, 0.0))

    def contradiction(self, evidence: Evidence, where: str = "") -> ImpossibleEvidence:
        """The error for an impossible row. It names a minimal set of contradictory findings."""
        given = set(evidence.given())
        # Try dropping each finding: children first, as that prunes most, and interventions last.
        children_first = [v for v in self.graph.children_first.tolist() if v in given]
        for variable in sorted(children_first, key=lambda v: bool(evidence.flags[v] == INTERVENED)):
            fewer = evidence.without([variable])
            with suppress(TooLarge):
                if self.solve(self.graph.marginals(), fewer)[1][0] == -math.inf:
                    evidence = fewer
        minimal = evidence.given()
        listed = ", ".join(self._describe(evidence, variable) for variable in minimal)
        fault = "contradict each other" if len(minimal) > 1 else "can never occur"
        return ImpossibleEvidence(
            f"The findings{where} are impossible in this network: {listed} {fault}. "
            "Correct or remove one.",
            fields=[self.graph.names[variable] for variable in minimal],
        )

    def too_large(self, need: float, cause: str, fields: Sequence[str]) -> TooLarge:
        return TooLarge(
            f"This question needs {need / 2**20:,.3g} MB or more, and the memory budget is "
            f"{self.memory_budget / 2**20:,.4g} MB: {cause}. Ask about fewer variables, "
            "or raise the budget.",
            fields=fields,
        )

    def worst_case_bytes(self) -> int:
        return _ENTRY_BYTES * (int(self.graph.default_plan[1]) + self.graph.first_states[-1])

    @cached_property
    def log_priors(self) -> Floats:
        """The log prior marginals, concatenated over all variables."""
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(self.marginals(self.graph.names, self.encoder.no_evidence)[0][0])
        return logs

    def _describe(self, evidence: Evidence, variable: int) -> str:
        name, code = self.graph.names[variable], evidence.codes[0, variable]
        labels = self.graph.states[name]
        if code == UNKNOWN:
            allowed = np.flatnonzero(evidence.likelihoods[self.graph.span(name)] > -np.inf)
            return f"{name}={' or '.join(labels[state] for state in allowed)}"
        finding = f"{name}={labels[code]}"
        return f"do({finding})" if evidence.flags[variable] == INTERVENED else finding

    @cached_property
    def _kernel(self) -> Callable[..., tuple[int, int, float, int, int]]:
        """The solver bound to this network's arrays. It is lazy, so that a network which is only
        read or written compiles nothing."""
        graph = self.graph
        with np.errstate(divide="ignore"):
            entries = np.concatenate([self.entries, np.log(self.entries)])
        nodes = _nodes(graph, self.entries)
        order, _ = graph.default_plan
        arrays = (nodes, graph.families.axes, graph.incidence, graph.children_first, order, entries)
        limits = (int(nodes["states"].max()), float(self.memory_budget) / _ENTRY_BYTES)
        return partial(solve, *arrays, *limits)


def _nodes(graph: Graph, entries: Floats) -> Records:
    nodes, starts = graph.nodes.copy(), graph.nodes["offset"]
    nodes["min_positive"] = np.minimum.reduceat(np.where(entries > 0, entries, 1.0), starts)
    if len(zeros := np.flatnonzero(entries == 0)):
        owners = np.searchsorted(starts, zeros, side="right") - 1
        states = (zeros - starts[owners]) % nodes["states"][owners]
        np.bitwise_or.at(nodes["zeros"], owners, 1 << (states % 64))
    return nodes

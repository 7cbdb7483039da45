"""Encoding of evidence, from state names to the arrays that the kernels take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from priora.engine.graph import Graph
from priora.engine.kernels.structures import HAS_LIKELIHOOD, INTERVENED, NO_FLAGS, UNKNOWN, Integers
from priora.errors import InvalidInput, suggestion
from priora.numerics.arrays import Codes, Floats
from priora.numerics.kernels import kernel
from priora.text.spelling import fold

type Findings = Mapping[str, Any]
"""For each variable: a state, a collection of states of which one holds, or None for unknown."""

type Likelihoods = Mapping[str, Mapping[str, float]]
type Interventions = Mapping[str, Any]

_STATES_SHOWN = 20  # in an error message


@dataclass(slots=True)  # not frozen, which would make a small query a tenth slower
class Evidence:
    """Rows of findings, with the likelihoods and interventions that they all share.

    A batch that is only solved may instead have `flags` and `likelihoods` concatenated row by row.
    The kernels rely on these arrays being contiguous and of just these types.
    """

    codes: Codes  # rows by variables
    flags: NDArray[np.uint8]  # by variable
    likelihoods: Floats  # logarithms, over all variables' states; empty is fine if none is flagged

    def given(self) -> list[int]:
        """The variables with a state, a likelihood or an intervention in the first row."""
        return np.flatnonzero((self.codes[0] != UNKNOWN) | (self.flags != NO_FLAGS)).tolist()

    def without(self, variables: list[int]) -> Evidence:
        codes, flags = self.codes.copy(), self.flags.copy()
        codes[:, variables], flags[variables] = UNKNOWN, NO_FLAGS
        return Evidence(codes, flags, self.likelihoods)

    def take(self, rows: ArrayLike) -> Evidence:
        rows = np.asarray(rows)
        if len(self.flags) == self.codes.shape[1]:
            return replace(self, codes=self.codes[rows])
        flags, logs = (a.reshape(len(self.codes), -1)[rows] for a in (self.flags, self.likelihoods))
        return Evidence(self.codes[rows], flags.ravel(), logs.ravel())


class Encoder:
    """Validates and encodes evidence for one graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.no_evidence = Evidence(
            np.full((1, len(graph.names)), UNKNOWN, np.int32),
            np.full(len(graph.names), NO_FLAGS, np.uint8),
            np.empty(0),
        )
        self._exact = {
            name: {label: (number, code) for code, label in enumerate((None, *labels), UNKNOWN)}
            for number, (name, labels) in enumerate(graph.states.items())
        }
        self._folded = cache(self._fold_states)
        self._first_states = np.array(graph.first_states, np.int64)

    def encode(
        self, findings: Findings | None, likelihoods: Likelihoods | None, do: Interventions | None
    ) -> Evidence:
        """One row of evidence. Exactly spelt findings take a fast path."""
        if likelihoods or do:
            return self._encode_any(findings, likelihoods, do)
        no_evidence, exact = self.no_evidence, self._exact
        codes = no_evidence.codes.copy()
        row = codes[0].data
        try:
            for name, value in () if findings is None else findings.items():
                number, code = exact[name][value]
                row[number] = code
        except KeyError, TypeError, AttributeError:
            pass
        else:
            return Evidence(codes, no_evidence.flags, no_evidence.likelihoods)
        return self._encode_any(findings, None, None)

    def _encode_any(
        self, findings: Findings | None, likelihoods: Likelihoods | None, do: Interventions | None
    ) -> Evidence:
        codes, flags = self.no_evidence.codes.copy(), self.no_evidence.flags.copy()
        logs = np.zeros(self.graph.first_states[-1])
        for name, value in _items(findings, "evidence"):
            number = self.graph.number(name)
            if isinstance(value, list | tuple | set | frozenset):
                flags[number] = HAS_LIKELIHOOD
                logs[self.graph.span(name)] = self._one_of(name, value)
            else:
                codes[0, number] = self.code(name, value)
        for name, weights in _items(likelihoods, "likelihoods"):
            flags[self.graph.number(name)] = HAS_LIKELIHOOD
            logs[self.graph.span(name)] += self._likelihood(name, weights)
        for name, value in _items(do, "do"):
            number = self.graph.number(name)
            if (code := self.code(name, value)) == UNKNOWN:
                continue
            if codes[0, number] != UNKNOWN or flags[number] != NO_FLAGS:
                raise InvalidInput(
                    f"{name!r} is both observed and set by `do`. Keep one.", fields=[name]
                )
            codes[0, number], flags[number] = code, INTERVENED
        return Evidence(codes, flags, logs)

    def rows(self, codes: NDArray[np.integer[Any]], likelihoods: Floats | None = None) -> Evidence:
        """Evidence that is already encoded. The kernel checks each code against its variable.

        `likelihoods` has the same rows, and a weight for every state of every variable.
        """
        given = np.asarray(codes)
        if given.shape[1:] != self.no_evidence.flags.shape or given.dtype.kind not in "iu":
            raise InvalidInput(
                f"Codes must be integers, rows by {len(self.graph.names)} variables.",
                fields=["codes"],
            )
        if given.dtype != np.int32:  # a code that does not fit must not wrap round to a state
            given = np.clip(given.astype(np.float64), UNKNOWN - 1, np.iinfo(np.int32).max)
        if not (given.dtype == np.int32 and given.flags.carray):
            given = np.array(given, np.int32, order="C")
        if likelihoods is None:
            return Evidence(given, self.no_evidence.flags, self.no_evidence.likelihoods)
        weights, count = np.array(likelihoods, np.float64, order="C"), self._first_states[-1]
        flags = np.full(given.shape, NO_FLAGS, np.uint8)
        if weights.shape != (len(given), count) or not _to_log_likelihoods(
            weights, self._first_states, flags
        ):
            raise InvalidInput(
                f"Give each of the {count} states a finite weight, zero or more, in each row.",
                fields=["likelihoods"],
            )
        return Evidence(given, flags.ravel(), weights.ravel()) if len(given) else self.rows(given)

    def code(self, name: str, value: object) -> int:
        """The index of the state equal to `value`, or else of the only one equal after `fold`."""
        if isinstance(value, str) and value in self._exact[name]:
            return self._exact[name][value][1]
        if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
            return UNKNOWN
        labels = self.graph.states[name]
        padding = isinstance(value, str)  # a number has lost its leading zeros
        matches = self._folded(name, padding).get(fold(value, keep_padding=padding), [])
        if len(matches) == 1:
            return self._exact[name][matches[0]][1]
        shown = ", ".join(map(repr, (matches or labels)[:_STATES_SHOWN]))
        more = ", ..." if len(matches or labels) > _STATES_SHOWN else ""
        if matches:
            advice = f"It could mean {shown}{more}: spell it exactly."
        else:
            advice = f"Its states are {shown}{more}.{suggestion(value, labels)}"
        raise InvalidInput(f"{value!r:.100} is not a state of {name!r}. {advice}", fields=[name])

    def _fold_states(self, name: str, keep_padding: bool) -> dict[str, list[str]]:
        matches: dict[str, list[str]] = {}
        for label in self.graph.states[name]:
            matches.setdefault(fold(label, keep_padding=keep_padding), []).append(label)
        return matches

    def _one_of(self, name: str, values: Any) -> Floats:
        codes = [self.code(name, value) for value in values]
        if not codes or UNKNOWN in codes:
            raise InvalidInput(
                f"List one or more states for {name!r}, or leave it out.", fields=[name]
            )
        logs = np.full(len(self.graph.states[name]), -np.inf)
        logs[codes] = 0.0
        return logs

    def _likelihood(self, name: str, weights: Mapping[str, float]) -> Floats:
        labels = self.graph.states[name]
        given = sorted(
            ((self.code(name, state), weight) for state, weight in _items(weights, name)),
            key=lambda pair: pair[0],
        )
        if [code for code, _ in given] != list(range(len(labels))):
            raise InvalidInput(
                f"The likelihood of {name!r} needs one weight for each of its states: "
                f"{', '.join(labels)}.",
                fields=[name],
            )
        values = [weight for _, weight in given]
        numeric = all(isinstance(weight, Real) for weight in values)
        if not (numeric and all(0 <= w < math.inf for w in values) and any(values)):
            raise InvalidInput(
                f"The weights of {name!r} must be finite numbers, none negative and not all zero.",
                fields=[name],
            )
        return np.array([math.log(weight) if weight else -np.inf for weight in values])


@kernel
def _to_log_likelihoods(weights: Floats, first_states: Integers, flags: NDArray[np.uint8]) -> bool:
    """Take logarithms in place, and flag variables with weights other than 1. False if invalid."""
    for row in range(len(weights)):
        for variable in range(flags.shape[1]):
            for state in range(first_states[variable], first_states[variable + 1]):
                weight, weights[row, state] = weights[row, state], 0.0
                if not 0 <= weight < np.inf:
                    return False
                if weight != 1:
                    flags[row, variable], weights[row, state] = HAS_LIKELIHOOD, np.log(weight)
    return True


def _items(mapping: Mapping[str, Any] | None, field: str) -> Any:
    if mapping is None:
        return ()
    if not hasattr(mapping, "items"):
        raise InvalidInput(f"Give {field} as a mapping from names to values.", fields=[field])
    return mapping.items()

"""An expert's impossible combinations and elicited probabilities, as priors for the tables."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from priora.codebook import Category, Codebook, Measurement
from priora.errors import InvalidInput, suggestion
from priora.numerics.arrays import Floats
from priora.study.network import SUM_TOLERANCE, Combination, NetworkPlan, Statement
from priora_trainer.learning.discrete_data import DiscreteData, Mask, Parents
from priora_trainer.learning.smoothing import TablePrior


class ExpertKnowledge:
    """A plan resolved against a codebook with fitted cuts. `states` includes latent variables."""

    def __init__(self, plan: NetworkPlan, codebook: Codebook, latent: Combination) -> None:
        self._plan = plan
        self._variables = {
            v.name: v if isinstance(v, Category) else Category(v.name, v.states)
            for v in (codebook.target, *codebook.findings)
        } | {name: Category(name, states) for name, states in latent.items()}
        self.states = {name: self._variables[name].states for name in sorted(self._variables)}

    def priors(self, parents: Parents) -> dict[str, TablePrior]:
        families = {name: (*parents[name], name) for name in self.states}
        for rule in self._plan.impossible:
            if not any(rule.keys() <= {*families[name]} for name in rule):
                *causes, effect = rule
                arcs = ", ".join(f"[{cause}, {effect}]" for cause in causes)
                raise InvalidInput(
                    f"No table can rule out {_describe(rule)}, because none of these variables has "
                    f"all the others as parents. Add arcs such as {arcs}.",
                    fields=["network.impossible"],
                )
        return {name: self._prior(family) for name, family in families.items()}

    def refuse_contradictions(self, data: DiscreteData) -> None:
        for rule in self._plan.impossible:
            matches = [
                np.isin(data.codes[data.position[name]], self._codes(name, states))
                for name, states in rule.items()
            ]
            if rows := np.logical_and.reduce(matches).sum():
                raise InvalidInput(
                    f"The study calls {_describe(rule)} impossible, but {rows} of the rows have "
                    "it. Correct those rows, or remove the combination.",
                    fields=["network.impossible"],
                )

    def refuse_gaps(self, family: Sequence[str], prior: TablePrior) -> None:
        """With no data, the expert must give every reachable row that has a choice of states."""
        *parents, name = family
        open_rows = ~prior.elicited[..., 0] & (prior.possible.sum(axis=-1) > 1)
        for rule in self._plan.impossible:
            if rule.keys() <= {*parents}:
                open_rows &= ~self._cells(parents, rule)
        if open_rows.any():
            case = f" when {self._first_case(parents, open_rows)}" if parents else ""
            raise InvalidInput(
                f"{name!r} has no probabilities{case}, and there is no cohort to learn them from. "
                "Give them under `probabilities`; a last statement without `when` covers the rest.",
                fields=[f"network.probabilities.{name}"],
            )

    def _prior(self, family: Sequence[str]) -> TablePrior:
        *parents, name = family
        shape = [len(self.states[member]) for member in family]
        possible, counts = np.ones(shape, dtype=bool), np.zeros(shape)
        for rule in self._plan.impossible:
            if name in rule and rule.keys() <= {*family}:
                possible &= ~self._cells(family, rule)
        if (stuck := np.asarray(~possible.any(axis=-1))).any():
            case = f" when {self._first_case(parents, stuck)}" if parents else ""
            raise InvalidInput(
                f"Every state of {name!r} is impossible{case}. Leave it one.",
                fields=["network.impossible"],
            )
        for statement in reversed(self._plan.probabilities.get(name, ())):
            rows = self._cells(parents, statement.when)
            stated = self._probabilities(name, statement) * possible[rows]
            size = statement.equivalent_sample_size or self._plan.equivalent_sample_size
            counts[rows] = size * stated / stated.sum(axis=-1, keepdims=True).clip(1e-300)
        elicited = np.asarray(counts.any(axis=-1, keepdims=True))
        return TablePrior(counts, elicited, possible, self._plan.smoothing)

    def _probabilities(self, name: str, statement: Statement) -> Floats:
        """The states that a statement omits share the remaining probability equally."""
        stated = np.full(len(self.states[name]), np.nan)
        stated[self._codes(name, list(statement.then))] = list(statement.then.values())
        unnamed, left = np.isnan(stated), 1 - math.fsum(statement.then.values())
        if (~unnamed).sum() < len(statement.then):
            fault = "name one state twice"
        elif left > SUM_TOLERANCE and not unnamed.any():
            fault = f"add up to {1 - left:g}"
        else:
            return np.where(unnamed, max(round(left, 15), 0) / max(unnamed.sum(), 1), stated)
        raise InvalidInput(
            f"Some probabilities of {name!r} {fault}. Give each state one, adding up to 1.",
            fields=[f"network.probabilities.{name}"],
        )

    def _cells(self, axes: Sequence[str], combination: Combination) -> Mask:
        """Where the combination holds, in a table over `axes`."""
        cells = np.zeros([len(self.states[name]) for name in axes], dtype=bool)
        chosen = (self._codes(name, combination.get(name, self.states[name])) for name in axes)
        cells[np.ix_(*chosen)] = True
        return cells

    def _codes(self, name: str, states: Sequence[str]) -> list[int]:
        codes = [self._variables[name].read(state) for state in states]
        if any(map(math.isnan, codes)):
            raise InvalidInput(
                f"The network cannot speak of {name!r} being unknown. "
                f"Use its states: {', '.join(self.states[name])}.",
                fields=[name],
            )
        return list(map(int, codes))

    def _first_case(self, axes: Sequence[str], cells: Mask) -> str:
        codes = zip(axes, np.argwhere(cells)[0], strict=True)
        return _describe({name: (self.states[name][code],) for name, code in codes})


def check_names(plan: NetworkPlan, codebook: Codebook) -> None:
    """Refuses a plan that names variables, or bins, that the codebook does not have."""
    columns = {v.name: v for v in (codebook.target, *codebook.findings)}
    for name, key in plan.mentions():
        if key == "latent" and name in columns:
            fault = "is a column, so it is not latent. Give the latent variable another name."
        elif name in columns or name in plan.latent:
            continue
        elif name not in codebook.unused:
            advice = suggestion(name, [*columns, *plan.latent])
            fault = f"is not a variable.{advice or ' If no column holds it, list it as `latent`.'}"
        else:
            fault = f"is left out of the model. {codebook.unused[name]}"
        raise InvalidInput(f"{name!r}, in `network.{key}`, {fault}", fields=[f"network.{key}"])
    cases = (each.when for statements in plan.probabilities.values() for each in statements)
    for name in chain(plan.probabilities, *plan.impossible, *cases):
        if isinstance(variable := columns.get(name), Measurement) and variable.cuts is None:
            raise InvalidInput(
                f"The network speaks of the bins of {name!r}, so they cannot be left to the data. "
                "Give it `cuts` under `variables`.",
                fields=[f"variables.{name}.cuts"],
            )


def _describe(combination: Combination) -> str:
    return " with ".join(f"{name} = {' or '.join(states)}" for name, states in combination.items())

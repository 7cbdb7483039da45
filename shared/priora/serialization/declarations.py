"""The format-independent result of parsing, and its validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from statistics import mode

import numpy as np

from priora.errors import InvalidInput, TooLarge, suggestion
from priora.network_definition import MAX_PARENTS, NetworkDefinition, topological_order
from priora.numerics.arrays import Floats
from priora.serialization.identifiers import restore_names

MAX_DEPTH = 64  # of brackets or XML elements; twice what a table with `MAX_PARENTS` nests
MAX_TABLE_BYTES = 256 * 2**20  # all tables once expanded; equals a query's default memory budget


@dataclass(frozen=True)
class VariableDeclaration:
    name: str
    states: Sequence[str]
    properties: Mapping[str, str]
    line: int


@dataclass(frozen=True)
class NodeFamily:
    """A variable and its parents. In its table's rows, the last parent varies fastest."""

    child: VariableDeclaration
    parents: Sequence[VariableDeclaration]
    shape: Sequence[int]
    line: int

    @property
    def row_count(self) -> int:
        return prod(self.shape[:-1])

    @property
    def state_count(self) -> int:
        return self.shape[-1]

    def row_name(self, row: int) -> str:
        codes = map(int, np.unravel_index(row, self.shape[:-1]))
        given = [f"{p.name}={p.states[code]}" for p, code in zip(self.parents, codes, strict=True)]
        return f"the row for {', '.join(given)}" if given else "its table"

    def error(self, problem: str, line: int | None = None) -> InvalidInput:
        return error_at(line or self.line, self.child.name, problem)


@dataclass(frozen=True)
class TableDeclaration:
    """A variable's table. `rows` is called only once every table is known to fit in memory."""

    child: str
    parents: Sequence[str]
    rows: Callable[[NodeFamily], Floats]
    line: int


def error_at(
    line: int, name: str, problem: str, error: type[InvalidInput] = InvalidInput
) -> InvalidInput:
    return error(f"Line {line}, {name[:200]!r}: {problem}", fields=[name])


def unsupported_node(line: int, name: str, kind: str) -> InvalidInput:
    return error_at(
        line, name, f"{kind} nodes are not supported. Make it a discrete chance node, or remove it."
    )


def assemble(
    variables: Sequence[VariableDeclaration], tables: Sequence[TableDeclaration]
) -> NetworkDefinition:
    """Validate a file's declarations, parse its tables, and restore any escaped names."""
    declared = _index_by_name(variables)
    restored = _index_by_name([_restored(variable) for variable in variables])
    families = _families(declared, tables)
    _check_size(families)
    rows = {table.child: table.rows(families[table.child]) for table in tables}
    names = dict(zip(declared, restored, strict=True))
    parents = {names[key]: tuple(names[p.name] for p in families[key].parents) for key in names}
    try:
        topological_order(parents)
    except InvalidInput as cycle:
        line = next(each.line for key, each in families.items() if names[key] in cycle.fields)
        raise InvalidInput(f"Line {line}: {cycle}", fields=cycle.fields) from None
    return NetworkDefinition(
        {name: tuple(variable.states) for name, variable in restored.items()},
        parents,
        {names[key]: rows[key].reshape(families[key].shape) for key in names},
    )


def _restored(variable: VariableDeclaration) -> VariableDeclaration:
    if "\N{REPLACEMENT CHARACTER}" in "".join((variable.name, *variable.states)):
        raise error_at(variable.line, variable.name, "a name is not UTF-8. Save the file as UTF-8.")
    if not (variable.name and variable.states and all(variable.states)):
        raise error_at(variable.line, variable.name, "it needs a name and named states.")
    if not variable.properties:
        return variable
    name, states = restore_names(variable.name, variable.states, variable.properties)
    return VariableDeclaration(name, states, {}, variable.line)


def _index_by_name(variables: Sequence[VariableDeclaration]) -> dict[str, VariableDeclaration]:
    if not variables:
        raise InvalidInput("The file declares no variables. Check that it is a network file.")
    declared: dict[str, VariableDeclaration] = {}
    for variable in variables:
        name, states, line = variable.name, variable.states, variable.line
        if name in declared:
            raise error_at(line, name, f"line {declared[name].line} declares it too. Rename one.")
        if len(set(states)) < len(states):
            raise error_at(line, name, f"two states are called {mode(states)!r}. Rename one.")
        declared[name] = variable
    return declared


def _families(
    declared: Mapping[str, VariableDeclaration], tables: Sequence[TableDeclaration]
) -> dict[str, NodeFamily]:
    families: dict[str, NodeFamily] = {}
    for table in tables:
        child, parents, line = table.child, table.parents, table.line
        for name in (child, *parents):
            if name not in declared:
                problem = f"its table names {name[:200]!r}, which the file does not declare."
                raise error_at(line, child, problem + suggestion(name, declared))
        if child in families:
            raise error_at(line, child, f"it has a table on line {families[child].line}. Keep one.")
        if len(set(parents)) < len(parents):
            raise error_at(line, child, f"{mode(parents)!r} is its parent twice. Keep one.")
        shape = [len(declared[name].states) for name in (*parents, child)]
        families[child] = NodeFamily(declared[child], [declared[n] for n in parents], shape, line)
    for name, variable in declared.items():
        if name not in families:
            raise error_at(variable.line, name, "it has no table. Give it probabilities.")
    return families


def _check_size(families: Mapping[str, NodeFamily]) -> None:
    size = 0
    for name, family in families.items():
        if len(family.parents) > MAX_PARENTS:
            problem = f"it has {len(family.parents)} parents. Give it at most {MAX_PARENTS}."
            raise error_at(family.line, name, problem, TooLarge)
        entries = family.row_count * family.state_count
        size += entries * np.dtype(np.float64).itemsize
        if size > MAX_TABLE_BYTES:
            problem = (
                f"its table of {entries:,} probabilities takes the network past "
                f"{MAX_TABLE_BYTES >> 20} MB. Give it fewer parents or states."
            )
            raise error_at(family.line, name, problem, TooLarge)

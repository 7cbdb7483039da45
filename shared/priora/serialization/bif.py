"""The Bayesian Interchange Format, as bnlearn, JavaBayes, pgmpy and pyAgrum write it."""

import re
from collections.abc import Container, Sequence
from functools import partial
from itertools import count, islice, product
from math import prod
from operator import getitem
from typing import TYPE_CHECKING

import numpy as np

from priora.errors import InvalidInput, suggestion
from priora.network_definition import NetworkDefinition
from priora.numerics.arrays import Floats
from priora.serialization.declarations import (
    NodeFamily,
    TableDeclaration,
    VariableDeclaration,
    assemble,
    error_at,
    unsupported_node,
)
from priora.serialization.grammar import OPENING, STRING, UNFINISHED_STRING, Grammar, line_of, title
from priora.serialization.identifiers import PROPERTIES, escape_names
from priora.serialization.probabilities import TextSpan, format_rows, parse_rows

if TYPE_CHECKING:
    from lark import Token

_NAME = rf'(?:[^;{{}}"\n]++|{STRING})++'
_LABELS = rf'(?:[^;{{}}()"]++|{STRING})*+'
_NUMBERS = r"[^;{}()]*+"
_GRAMMAR = Grammar(
    "BIF",
    rf"""
    start: (network | variable | probability)*
    network: NETWORK PROPERTY* _END
    variable: VARIABLE (TYPE | PROPERTY)* _END
    probability: PROBABILITY (ROWS | TABLE | DEFAULT | PROPERTY)* _END

    NETWORK: /network\s*+(?:{_NAME})?{OPENING}/
    VARIABLE: /variable\s*+{_NAME}{OPENING}/
    PROBABILITY: /probability\s*+\({_LABELS}\){OPENING}/
    TYPE: /type\b[^;{{}}]*+(?:\{{(?:[^;{{}}"]++|{STRING})*+\}})?\s*+;\s*+/
    PROPERTY: /property\b(?:[^;"\n]++|{STRING})*+;\s*+/
    ROWS: /(?:\({_LABELS}\){_NUMBERS};\s*+)++/
    TABLE: /table\b{_NUMBERS};/
    DEFAULT: /default\b{_NUMBERS};/
    """,
    marker="/",
    comment=r"//[^\n]*|/\*.*?\*/",
    kept=rf"{UNFINISHED_STRING}|/\*(?!.*?\*/).*",  # An unfinished comment stays, to be refused.
)
_TYPE = re.compile(r"type\s*+(\w*+)\s*+(?:\[\s*+(\d{1,9})\s*+\]\s*+\{(.*)\})?", re.DOTALL)
_PROPERTY = re.compile(rf'property\s+({"|".join(PROPERTIES)})\s*=\s*"(.*)"')
_ROW = re.compile(rf"\(({_LABELS})\)([^;]*+);", re.DOTALL)
_QUOTED_OR_BARE = re.compile(rf'{STRING}|[^\s,|"]+', re.DOTALL)
_KEYWORDS = "network|variable|probability|property|type|discrete|default|table"
_WORD = re.compile(rf"(?!(?:{_KEYWORDS})$)[A-Za-z_][\w.-]*|\d+", re.ASCII)


def read(data: bytes) -> NetworkDefinition:
    blocks = _GRAMMAR.parse(data)
    variables = [_variable_declaration(*each) for rule, each in blocks if rule == "variable"]
    names = {variable.name for variable in variables}
    tables = [_table_declaration(names, *each) for rule, each in blocks if rule == "probability"]
    return assemble(variables, tables)


def write(network: NetworkDefinition) -> str:
    nodes = escape_names(network, _WORD.fullmatch, _WORD.fullmatch)
    lines = ["network priora {", "}"]
    for name, node in nodes.items():
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};",
            *(f'  property {key} = "{value}";' for key, value in node.properties.items()),
            "}",
        ]
    for name, node in nodes.items():
        rows = format_rows(network.tables[node.name], ", ")
        if node.parents:
            labels = map(", ".join, product(*(nodes[parent].states for parent in node.parents)))
            lines.append(f"probability ( {name} | {', '.join(node.parents)} ) {{")
            lines += [f"  ({label}) {row};" for label, row in zip(labels, rows, strict=True)]
        else:
            lines += [f"probability ( {name} ) {{", f"  table {rows[0]};"]
        lines.append("}")
    return "\n".join([*lines, ""])


def _names(text: str, single: bool = False) -> list[str]:
    """Split a list. Unquoted names may hold spaces if commas separate them, or if `single`."""
    if '"' in text:
        return [name.removeprefix('"').removesuffix('"') for name in _QUOTED_OR_BARE.findall(text)]
    if "," in text:
        return list(map(str.strip, text.split(",")))
    return [text.strip()] if single else text.split()


def _variable_declaration(heading: Token, *entries: Token) -> VariableDeclaration:
    name, line = title(heading, "variable").strip('"'), line_of(heading)
    types = [found.groups() for entry in entries if (found := _TYPE.match(entry))]
    if types and types[0][0] != "discrete":
        raise unsupported_node(line, name, types[0][0][:40] or "untyped")
    if len(types) != 1 or types[0][1] is None:
        raise error_at(line, name, "it needs one line like 'type discrete [ 2 ] { yes, no };'.")
    _, size, listed = types[0]
    states = _names(listed, single=int(size) == 1)
    if len(states) != int(size):
        raise error_at(line, name, f"it declares {size} states but lists {len(states)}.")
    properties = {found[1]: found[2] for entry in entries if (found := _PROPERTY.match(entry))}
    return VariableDeclaration(name, states, properties, line)


def _table_declaration(
    declared: Container[str], heading: Token, *entries: Token
) -> TableDeclaration:
    family = title(heading, "probability")[1:-1]
    parts = [family] if '"' in family else family.split("|", 1)
    names = [name for part in parts for name in _names(part, single=part.strip() in declared)]
    child, *parents = names or [""]
    return TableDeclaration(child, parents, partial(_table, entries), line_of(heading))


def _table(entries: Sequence[Token], family: NodeFamily) -> Floats:
    tables, defaults, runs = (
        [entry for entry in entries if entry.type == kind] for kind in ("TABLE", "DEFAULT", "ROWS")
    )
    if len(defaults) > 1 or (tables and len(tables + defaults + runs) > 1):
        raise family.error("give it one 'table', or rows and at most one 'default'.")
    if tables:
        return _whole_table(_span(tables[0], "table"), family)

    table = np.empty((family.row_count, family.state_count))
    if defaults:
        default = _span(defaults[0], "default")
        words = default.words(family, family.state_count, "default probabilities")
        table[:] = parse_rows(family, words, lambda _: (default.line, "the default row"))
    positions: list[int] = []
    if runs:
        positions, rows = _labelled_rows(runs, family)
        table[positions] = rows
    if not defaults and len(positions) < family.row_count:
        missing = min(set(range(len(positions) + 1)).difference(positions))
        raise family.error(f"{family.row_name(missing)} is missing. Add it.")
    return table


def _span(entry: Token, keyword: str) -> TextSpan:
    return TextSpan(entry[len(keyword) : -1].replace(",", " "), line_of(entry))


def _whole_table(span: TextSpan, family: NodeFamily) -> Floats:
    """Unlike in the other formats, the variable's own state varies slowest."""
    row_count = family.row_count
    words = span.words(family, row_count * family.state_count)
    by_row = [word for row in range(row_count) for word in words[row::row_count]]
    return parse_rows(family, by_row, lambda row: (span.line_of(row), family.row_name(row)))


def _labelled_rows(runs: Sequence[Token], family: NodeFamily) -> tuple[list[int], Floats]:
    """Rows like `(yes, low) 0.1, 0.9;`, and the position of each in the table."""
    labels, numbers = zip(*_ROW.findall("".join(runs)), strict=True)

    def locate(row: int) -> tuple[int, str]:
        starts = ((run, found.start()) for run in runs for found in _ROW.finditer(run))
        return line_of(*next(islice(starts, row, None))), f"the row ({labels[row][:200]})"

    def row_error(row: int, problem: str) -> InvalidInput:
        line, name = locate(row)
        return family.error(f"{name} {problem}", line)

    offsets = [  # For each parent, the row offset that each of its states contributes.
        dict(zip(parent.states, count(0, prod(family.shape[axis + 1 : -1])), strict=False))
        for axis, parent in enumerate(family.parents)
    ]
    single, state_count = len(offsets) == 1, family.state_count
    positions: dict[int, int] = {}
    words: list[str] = []
    for row, (label, printed) in enumerate(zip(labels, numbers, strict=True)):
        states, entries = _names(label, single), printed.replace(",", " ").split()
        if len(states) != len(offsets):
            raise row_error(row, f"needs one state for each of {len(offsets)} parents.")
        try:
            first = positions.setdefault(sum(map(getitem, offsets, states, strict=True)), row)
        except KeyError:
            state, known = next(p for p in zip(states, offsets, strict=True) if p[0] not in p[1])
            hint = suggestion(state, known)
            raise row_error(row, f"names the unknown state {state[:200]!r}.{hint}") from None
        if first != row:
            raise row_error(row, f"repeats line {locate(first)[0]}. Keep one.")
        if len(entries) != state_count:
            raise row_error(row, f"has {len(entries)} probabilities for {state_count} states.")
        words += entries
    return list(positions), parse_rows(family, words, locate)

"""Hugin's NET language, for networks of discrete chance nodes."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import prod
from operator import itemgetter
from typing import TYPE_CHECKING

from priora.errors import TooLarge
from priora.network_definition import NetworkDefinition
from priora.numerics.arrays import Floats
from priora.serialization.declarations import (
    MAX_DEPTH,
    TableDeclaration,
    VariableDeclaration,
    assemble,
    error_at,
    unsupported_node,
)
from priora.serialization.grammar import OPENING, STRING, Grammar, line_of, title
from priora.serialization.identifiers import PROPERTIES, escape_names
from priora.serialization.positions import NODE_HEIGHT, NODE_WIDTH, positions
from priora.serialization.probabilities import TextSpan, format_rows

if TYPE_CHECKING:
    from lark import Token

_KINDS = "discrete|continuous|node|decision|utility|function|temporal"
_GRAMMAR = Grammar(
    "Hugin NET",
    rf"""
    start: (net | node | potential | class)*
    net: NET ATTRIBUTE* _END
    node: NODE ATTRIBUTE* _END
    potential: POTENTIAL ATTRIBUTE* _END
    class: CLASS REST

    NET: /net{OPENING}/
    NODE: /(?:(?:{_KINDS})\s++)++[\w.-]++{OPENING}/
    POTENTIAL: /potential\s*+\([^(){{}};]*+\){OPENING}/
    CLASS: /class\s++[\w.-]++{OPENING}/
    ATTRIBUTE: /\w++\s*+=(?:[^;{{}}"]++|{STRING})*+;\s*+/
    REST: /.+/
    """,
    marker="%",
    comment=r"%[^\n]*",
)
_ITEM = re.compile(rf'{STRING}|[^\s(),"]+', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"()")
_IDENTIFIER = re.compile(
    rf"(?!(?:{_KINDS}|net|potential|class|instance|states|data)$)[A-Za-z_]\w*", re.ASCII
)
# Printable ASCII without quotes and backslashes: programs disagree on encodings and escapes.
_PLAIN_STRING = re.compile(r"[ !#-\[\]-~]+")


def read(data: bytes) -> NetworkDefinition:
    variables, potentials = [], []
    for rule, tokens in _GRAMMAR.parse(data):
        if rule == "node":
            variables.append(_variable_declaration(*tokens))
        elif rule == "potential":
            potentials.append(tokens)
        elif rule == "class":
            problem = "classes, object-oriented or temporal, are not supported. Save a flat net."
            raise error_at(line_of(tokens[0]), title(tokens[0], "class"), problem)
    return assemble(variables, [_table_declaration(*potential) for potential in potentials])


def write(network: NetworkDefinition) -> str:
    nodes = escape_names(network, _IDENTIFIER.fullmatch, _PLAIN_STRING.fullmatch)
    corners = positions(nodes)
    top = max((y for _, y in corners.values()), default=0)
    lines = ["net", "{", f"  node_size = ({NODE_WIDTH} {NODE_HEIGHT});", "}"]
    for name, node in nodes.items():
        x, y = corners[name]
        states = '" "'.join(node.states)
        lines += [
            f"node {name}",
            "{",
            f'  label = "{node.name if _PLAIN_STRING.fullmatch(node.name) else name}";',
            f"  position = ({x} {top - y});",  # Hugin's y grows upwards.
            f'  states = ("{states}");',
            *(f'  {key} = "{value}";' for key, value in node.properties.items()),
            "}",
        ]
    for name, node in nodes.items():
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        data = _nested(network.tables[node.name])
        lines += [f"potential ( {name}{given} )", "{", f"  data = {data};", "}"]
    return "\n".join([*lines, ""])


def _nested(table: Floats) -> str:
    """A table with a pair of brackets around each row, and around each run of a parent's states."""
    rows = format_rows(table)
    for axis in range(table.ndim - 1):
        run = prod(table.shape[axis:-1])
        rows[::run] = [f"({row}" for row in rows[::run]]
        rows[run - 1 :: run] = [f"{row})" for row in rows[run - 1 :: run]]
    return "(" + ")\n    (".join(rows) + ")"


def _attributes(name: str, entries: Sequence[Token]) -> dict[str, TextSpan]:
    attributes = {}
    for entry in entries:
        before, _, value = entry.partition("=")
        key, line = before.strip(), line_of(entry, len(before))
        if key in attributes and key in ("states", "data"):
            raise error_at(line, name, f"it has {key!r} twice. Keep one.")
        attributes[key] = TextSpan(value[: value.rindex(";")], line)
    return attributes


def _items(attributes: Mapping[str, TextSpan], key: str) -> list[str]:
    items = _ITEM.findall(attributes[key].text) if key in attributes else []
    return [_ESCAPE.sub(itemgetter(1), item[1:-1]) if item[0] == '"' else item for item in items]


def _variable_declaration(heading: Token, *entries: Token) -> VariableDeclaration:
    (*kinds, name), line = title(heading).split(), line_of(heading)
    if others := [word for word in kinds if word not in ("discrete", "node")]:
        raise unsupported_node(line, name, others[0])
    attributes = _attributes(name, entries)
    states = _items(attributes, "states")
    if not any(states):  # Numbered and interval nodes need no labels.
        values = _items(attributes, "state_values")
        intervals = _items(attributes, "subtype") == ["interval"]
        states = [f"{low} - {high}" for low, high in pairwise(values)] if intervals else values
    properties = {key: " ".join(_items(attributes, key)) for key in PROPERTIES if key in attributes}
    return VariableDeclaration(name, states, properties, line)


def _table_declaration(heading: Token, *entries: Token) -> TableDeclaration:
    children, _, parents = title(heading, "potential")[1:-1].partition("|")
    child, line = children.strip(), line_of(heading)
    data = _attributes(child, entries).get("data")
    if data is None:
        raise error_at(line, child, "it has no 'data'. Generate its table in Hugin and save again.")
    brackets = data.text.encode().translate(None, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH):  # Each round takes away the innermost pairs.
        brackets = brackets.replace(b"()", b"")
    if b"()" in brackets:
        raise error_at(data.line, child, f"its brackets may nest {MAX_DEPTH} deep.", TooLarge)
    if brackets:
        raise error_at(data.line, child, "its brackets must pair up.")
    numbers = TextSpan(data.text.replace("(", " ").replace(")", " "), data.line)
    return TableDeclaration(child, parents.split(), numbers.rows, line)

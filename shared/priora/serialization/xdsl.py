"""XDSL, the format of GeNIe and SMILE."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape

from priora.network_definition import NetworkDefinition
from priora.numerics.arrays import Floats
from priora.serialization import canonical_models
from priora.serialization.declarations import (
    TableDeclaration,
    VariableDeclaration,
    assemble,
    error_at,
    unsupported_node,
)
from priora.serialization.identifiers import EscapedVariable, escape_names
from priora.serialization.positions import NODE_HEIGHT, NODE_WIDTH, positions
from priora.serialization.probabilities import TextSpan, format_rows
from priora.serialization.xml_tree import DECLARATION, PLAIN_TEXT, XmlElement, parse

# GeNIe needs parents before their children, so a property keeps the network's own order.
_ORDER_PROPERTY = "priora_order"
_IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.ASCII)

# For each kind of node: the function that builds its table, and the tags of its arguments.
_KINDS: dict[str, tuple[Callable[..., Floats], tuple[str, ...]]] = {
    "cpt": (TextSpan.rows, ("probabilities",)),
    "deterministic": (canonical_models.deterministic, ("resultingstates",)),
    "noisymax": (canonical_models.noisy_max, ("strengths", "parameters")),
}


def read(data: bytes) -> NetworkDefinition:
    root = parse(data, "smile")
    for plate in root.all("dynamic"):
        for node in plate.children:
            raise unsupported_node(node.line, _identifier(node), "temporal")
    nodes = [node for group in root.all("nodes") for node in group.children]
    tables = [_table_declaration(node) for node in nodes]
    _reject_pyagrum_tables(root, tables)
    order = [_properties(group).get(_ORDER_PROPERTY, "") for group in root.all("properties")]
    ranks = {name: rank for rank, name in enumerate(" ".join(order).split())}
    variables = sorted(
        map(_variable_declaration, nodes), key=lambda each: ranks.get(each.name, len(ranks))
    )
    return assemble(variables, tables)


def write(network: NetworkDefinition) -> str:
    nodes = escape_names(network, _IDENTIFIER.fullmatch, _IDENTIFIER.fullmatch)
    corners = positions(nodes)
    return "\n".join(
        [
            DECLARATION,
            '<smile version="1.0" id="priora" numsamples="10000">',
            "  <properties>",
            f'    <property id="{_ORDER_PROPERTY}">{" ".join(nodes)}</property>',
            "  </properties>",
            "  <nodes>",
            *(_cpt(nodes[name], network.tables[nodes[name].name]) for name in corners),
            "  </nodes>",
            "  <extensions>",
            '    <genie version="1.0" app="Priora" name="priora">',
            *(_icon(nodes[name], *corner) for name, corner in corners.items()),
            "    </genie>",
            "  </extensions>",
            "</smile>",
            "",
        ]
    )


def _cpt(node: EscapedVariable, table: Floats) -> str:
    lines = [f'<state id="{state}" />' for state in node.states]
    if node.parents:
        lines.append(f"<parents>{' '.join(node.parents)}</parents>")
    lines.append(f"<probabilities>{format_rows(table.ravel())[0]}</probabilities>")
    lines += [f'<property id="{key}">{value}</property>' for key, value in node.properties.items()]
    return "\n      ".join([f'    <cpt id="{node.identifier}">', *lines]) + "\n    </cpt>"


def _icon(node: EscapedVariable, x: int, y: int) -> str:
    caption = escape(node.name, quote=False) if PLAIN_TEXT.fullmatch(node.name) else node.identifier
    return f"""\
      <node id="{node.identifier}">
        <name>{caption}</name>
        <interior color="e5f6f7" />
        <outline color="000080" />
        <font color="000000" name="Arial" size="8" />
        <position>{x} {y} {x + NODE_WIDTH} {y + NODE_HEIGHT}</position>
      </node>"""


def _identifier(element: XmlElement) -> str:
    return element.attributes.get("id", "")


def _properties(element: XmlElement) -> dict[str, str]:
    return {_identifier(child): child.text for child in element.all("property")}


def _reject_pyagrum_tables(root: XmlElement, tables: Sequence[TableDeclaration]) -> None:
    """pyAgrum reverses GeNIe's order of parents, unless it only copied the table from a file.

    The file does not say which happened, and either guess could give wrong probabilities.
    """
    extensions = [genie for group in root.all("extensions") for genie in group.all("genie")]
    if any(genie.attributes.get("app", "").startswith("aGrUM") for genie in extensions):
        for table in tables:
            if len(table.parents) > 1:
                problem = (
                    "pyAgrum wrote this file, and it may have put the rows of this table in "
                    "another order than GeNIe's. Save the network from pyAgrum as BIF or NET."
                )
                raise error_at(table.line, table.child, problem)


def _variable_declaration(node: XmlElement) -> VariableDeclaration:
    states = [_identifier(state) for state in node.all("state")]
    return VariableDeclaration(_identifier(node), states, _properties(node), node.line)


def _table_declaration(node: XmlElement) -> TableDeclaration:
    name = _identifier(node)
    if node.tag not in _KINDS:
        raise unsupported_node(node.line, name, node.tag[:40])
    if "dynamic" in node.attributes:
        raise unsupported_node(node.line, name, "temporal")
    expand, tags = _KINDS[node.tag]
    rows = partial(expand, *(node.span(tag, name) for tag in tags))
    return TableDeclaration(name, node.span("parents", name).text.split(), rows, node.line)

"""XMLBIF 0.3, as JavaBayes, WEKA, pgmpy and pyAgrum write it."""

from html import escape

from priora.errors import InvalidInput
from priora.network_definition import NetworkDefinition
from priora.serialization.declarations import (
    TableDeclaration,
    VariableDeclaration,
    assemble,
    unsupported_node,
)
from priora.serialization.identifiers import PROPERTIES, escape_names
from priora.serialization.positions import positions
from priora.serialization.probabilities import format_rows
from priora.serialization.xml_tree import DECLARATION, PLAIN_TEXT, XmlElement, parse


def read(data: bytes) -> NetworkDefinition:
    root = parse(data, "bif")
    networks = root.all("network")
    if len(networks) != 1:
        raise InvalidInput(f"Line {root.line}: expected one <NETWORK>, but found {len(networks)}.")
    for element in networks[0].children:
        if element.tag not in ("name", "property", "variable", "definition"):
            raise InvalidInput(
                f"Line {element.line}: XMLBIF 0.3 has no <{element.tag[:40].upper()}> here. "
                "Save the network in that version."
            )
    return assemble(
        [_variable_declaration(element) for element in networks[0].all("variable")],
        [_table_declaration(element) for element in networks[0].all("definition")],
    )


def write(network: NetworkDefinition) -> str:
    nodes = escape_names(network, PLAIN_TEXT.fullmatch, PLAIN_TEXT.fullmatch)
    corners = positions(nodes)
    lines = [DECLARATION, '<BIF VERSION="0.3">', "<NETWORK>", "<NAME>priora</NAME>"]
    for name, node in nodes.items():
        properties = {"position": corners[name], **node.properties}
        lines += [
            '<VARIABLE TYPE="nature">',
            _element("NAME", name),
            *(_element("OUTCOME", state) for state in node.states),
            *(_element("PROPERTY", f"{key} = {value}") for key, value in properties.items()),
            "</VARIABLE>",
        ]
    for name, node in nodes.items():
        table = "\n    ".join(format_rows(network.tables[node.name]))
        lines += [
            "<DEFINITION>",
            _element("FOR", name),
            *(_element("GIVEN", parent) for parent in node.parents),
            f"  <TABLE>\n    {table}\n  </TABLE>",
            "</DEFINITION>",
        ]
    return "\n".join([*lines, "</NETWORK>", "</BIF>", ""])


def _element(tag: str, text: str) -> str:
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>"


def _variable_declaration(element: XmlElement) -> VariableDeclaration:
    name = element.span("name", "VARIABLE").text.strip()
    kind = element.attributes.get("type", "nature").lower()
    if kind not in ("nature", "chance", "discrete"):
        raise unsupported_node(element.line, name, kind[:40])
    pairs = (text.partition(" = ") for text in element.texts("property"))
    properties = {key: value for key, _, value in pairs if key in PROPERTIES}
    return VariableDeclaration(name, element.texts("outcome"), properties, element.line)


def _table_declaration(element: XmlElement) -> TableDeclaration:
    name = element.span("for", "DEFINITION").text.strip()
    table = element.span("table", name)
    return TableDeclaration(name, element.texts("given"), table.rows, element.line)

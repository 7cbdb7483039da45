"""An XML tree with line numbers, which ElementTree lacks, for XMLBIF and XDSL."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from priora.errors import InvalidInput, TooLarge
from priora.serialization.declarations import MAX_DEPTH, error_at
from priora.serialization.probabilities import TextSpan

MAX_ELEMENTS = 1_000_000  # bounds the memory that the tree takes
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

_PRINTABLE = r"[^\s\x00-\x1f\x7f-\x9f\ufffd-\uffff]+"
PLAIN_TEXT = re.compile(f"{_PRINTABLE}(?: {_PRINTABLE})*")
"""Text that every XML reader gives back unchanged."""


@dataclass(slots=True)
class XmlElement:
    """An XML element. Its tag and the keys of its attributes are in lower case."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list[XmlElement]
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, *tags: str) -> list[XmlElement]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, tag: str) -> list[str]:
        return [child.text.strip() for child in self.children if child.tag == tag]

    def span(self, tag: str, variable: str) -> TextSpan:
        """The text of the only child with this tag, empty if absent. Errors name `variable`."""
        found = self.all(tag) or [XmlElement(tag, {}, self.line, [], [])]
        if len(found) > 1:
            raise error_at(found[1].line, variable, f"it has <{tag}> twice. Keep one.")
        return TextSpan(found[0].text, found[0].line)


def parse(data: bytes, root: str) -> XmlElement:
    """The root element, which must have the tag `root`. No entity is expanded or fetched."""
    parser = DefusedXMLParser()
    expat = parser.parser
    document = XmlElement("", {}, 1, [], [])
    path = [document]
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if count > MAX_ELEMENTS or len(path) > MAX_DEPTH:
            raise TooLarge(
                f"Line {expat.CurrentLineNumber}: a network file may hold {MAX_ELEMENTS:,} "
                f"elements, nested at most {MAX_DEPTH} deep."
            )
        if attributes:
            attributes = {key.lower(): value for key, value in attributes.items()}
        name = tag.rpartition("}")[2].lower()  # Without its namespace.
        element = XmlElement(name, attributes, expat.CurrentLineNumber, [], [])
        path[-1].children.append(element)
        path.append(element)

    expat.ordered_attributes, expat.specified_attributes = False, True
    expat.StartElementHandler, expat.EndElementHandler = start, lambda tag: path.pop()
    expat.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    # A comment leaves its line breaks behind, so that the rows after it keep their lines.
    expat.CommentHandler = lambda text: path[-1].pieces.append("\n" * text.count("\n"))
    try:
        parser.feed(data)
        expat.Parse(b"", True)
    except TooLarge:
        raise
    except DefusedXmlException:
        problem = "XML entities are not expanded. Write their text in place."
        raise InvalidInput(f"Line {expat.CurrentLineNumber}: {problem}") from None
    except (ParseError, ExpatError, ValueError, LookupError) as error:
        problem = f"this is not well-formed XML ({error}). Check that the file is whole."
        raise InvalidInput(f"Line {expat.CurrentLineNumber}: {problem}") from None
    element = document.children[0]
    if element.tag != root:
        raise InvalidInput(
            f"Line {element.line}: expected <{root}> but found <{element.tag[:40]}>. "
            "Check that the file's suffix matches its format."
        )
    return element

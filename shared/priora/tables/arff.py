"""WEKA's attribute-relation files, dense or sparse.

SciPy's reader takes neither sparse rows nor strings, and none of the others can stream a file or
name a faulty row, so the format's small grammar is written out here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from priora.errors import InvalidInput, suggestion
from priora.tables.blocks import TEXT, Block, Row, blocks_of
from priora.tables.decoding import numbered_lines, open_text
from priora.tables.header import refuse_repeats, unnamed
from priora.tables.options import TableLimits, TableOptions
from priora.text.spelling import text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}'"]|[^\s,{{}}%'"][^\s,{{}}%]*""")
_MARKUP = re.compile(r"""['"{%]""")
_BARE_STATES = re.compile(r"""[^{%]*\{([^'"{}%,]*,[^'"{}%]*)\}""")
_ESCAPE = re.compile(r"\\(.)")
_NUMERIC = ("numeric", "real", "integer")

type Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Attribute:
    """`states` is empty unless it is nominal. `zero` is its value where a sparse row omits it."""

    name: str
    states: tuple[str, ...]
    zero: str


def read_arff(file: IO[bytes], options: TableOptions, limits: TableLimits) -> Iterator[Block]:
    with open_text(file, options.encoding) as source:

        def opened() -> tuple[list[Attribute], Lines]:
            lines = numbered_lines(source, options.encoding, comment="%")
            return _attributes(lines, limits), lines

        # A sparse file may be tiny and its table huge, so it is measured before it is filled in.
        attributes, lines = opened()
        for rows, _ in enumerate(lines, start=1):
            limits.check_shape(rows, len(attributes))

        attributes, lines = opened()
        names = [attribute.name for attribute in attributes]
        filled = (Row(number, _cells(number, line, attributes)) for number, line in lines)
        for block in blocks_of(names, filled):
            pairs = zip(block.columns, attributes, strict=True)
            yield replace(block, columns=[_column(block, *pair) for pair in pairs])


def _attributes(lines: Lines, limits: TableLimits) -> list[Attribute]:
    """The attributes that the header declares. It takes `lines` up to the first row of data."""
    attributes: list[Attribute] = []
    for number, line in lines:
        match [token.lower() if token[0] == "@" else token for token in _tokens(number, line)]:
            case ["@relation", *_]:
                continue
            case ["@data"] if attributes:
                refuse_repeats([attribute.name for attribute in attributes], "The header")
                return attributes
            case ["@attribute", name, "{", *listed, "}"] if listed:
                if bare := _BARE_STATES.match(line):
                    states = tuple(dict.fromkeys(filter(None, _between_commas(bare[1]))))
                else:
                    states = tuple(dict.fromkeys(map(_unquoted, listed)))
                zero = states[0]
            case ["@attribute", name, kind, *_] if kind.lower() in (*_NUMERIC, "string", "date"):
                states, zero = (), "0" if kind.lower() in _NUMERIC else "?"
            case _:
                raise InvalidInput(
                    f"Row {number} is not a line of an ARFF header. Write `@attribute NAME TYPE`, "
                    "where the type is numeric, string, date or a list of states in braces, and "
                    "`@data` before the rows."
                )
        name = text(_unquoted(name)) or unnamed(len(attributes))
        attributes.append(Attribute(name, states, zero))
        limits.check(columns=len(attributes))
    raise InvalidInput("The file has no `@data` line. Save it again from WEKA, or as CSV.")


def _cells(number: int, line: str, attributes: Sequence[Attribute]) -> list[str]:
    """Split at commas or, if that gives the wrong count, at any run of commas and spaces."""
    cells = [] if _MARKUP.search(line) else _between_commas(line)
    if len(cells) != len(attributes):
        match _tokens(number, line):
            case [_, *_, "{", weight, "}"] if weight not in ("1", "1.0"):
                raise InvalidInput(
                    f"Row {number} has a weight, {{{weight}}}, and rows cannot be weighted. "
                    "Remove the weights, or repeat the rows."
                )
            case ["{", *pairs, "}", "{", _, "}"] | ["{", *pairs, "}"]:
                cells = _sparse(number, pairs, attributes)
            case [*tokens, "{", _, "}"] | [*tokens]:
                cells = list(map(_unquoted, tokens))
    if len(cells) != len(attributes):
        last = attributes[min(len(cells), len(attributes) - 1)].name
        raise InvalidInput(
            f"Row {number} has {len(cells)} value(s) for {len(attributes)} attributes, and goes "
            f"wrong by {last!r}. Write ? for an unknown, and quote a value that holds a space.",
            fields=[last],
        )
    return cells


def _between_commas(values: str) -> list[str]:
    """Unlike WEKA, many programs leave a value with spaces in it unquoted."""
    return list(map(str.strip, values.split(",")))


def _sparse(number: int, pairs: Sequence[str], attributes: Sequence[Attribute]) -> list[str]:
    cells = [attribute.zero for attribute in attributes]
    # An index of ten digits is out of range, and a huge one would be slow to convert.
    indices = [int(index) for index in pairs[::2] if index.isdecimal() and len(index) < 10]
    if 2 * len(set(indices)) != len(pairs) or max(indices, default=0) >= len(cells):
        raise InvalidInput(
            f"Row {number} is not a sparse row. Write it as {{index value, ...}}, with each index "
            f"once and from 0 to {len(cells) - 1}."
        )
    for index, value in zip(indices, pairs[1::2], strict=True):
        cells[index] = _unquoted(value)
    return cells


def _column(block: Block, cells: pa.Array, attribute: Attribute) -> pa.Array:
    """A nominal attribute's cells as indices into its declared states; any other's as text.

    A question mark is the format's only way to write an empty cell.
    """
    if not attribute.states:
        return pc.if_else(pc.equal(cells, "?"), pa.scalar("", TEXT), cells)
    states = pa.array(attribute.states, TEXT)
    indices = pc.index_in(cells, states)
    if indices.null_count:
        unknown = pc.is_in(cells, pa.array(["?", ""]))
        if (row := pc.index(pc.and_not(indices.is_null(), unknown), True).as_py()) >= 0:
            value = cells[row].as_py()[:60]
            raise InvalidInput(
                f"Row {block.rows[row]}: {value!r} is not a declared state of {attribute.name!r}."
                f"{suggestion(value, attribute.states)} Correct it, or add it to the `@attribute`.",
                fields=[attribute.name],
            )
    return pa.DictionaryArray.from_arrays(indices, states)


def _tokens(number: int, line: str) -> list[str]:
    """A line's words, braces and quoted values, without its comment."""
    tokens = []
    for token in _TOKEN.finditer(line):
        if token[0] in ("'", '"'):
            raise InvalidInput(
                f"Row {number}, at character {token.end()}, opens a quote that is not closed. "
                "Close it; inside it, put a backslash before a quote."
            )
        if token[0][0] != "%":
            tokens.append(token[0])
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1]) if "\\" in token else token[1:-1]


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])

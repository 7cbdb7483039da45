"""Numbers written with a decimal comma or with grouped thousands, rewritten as plain numbers."""

from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from priora.errors import InvalidInput
from priora.tables.blocks import Block, data_bytes
from priora.text.spelling import UNKNOWN

_SPACES = "\u00a0\u202f\u2009"
_SIGN = "^(?:[<>]=?|[≤≥])? ?[-+\N{MINUS SIGN}]?"
_GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
_NUMBER = {
    mark: rf"{_SIGN}(?:(?:\d+|[1-9]\d?\d?(?:{grouping}\d{{3}})+)(?:[{mark}]\d+)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}
_DIGITS_AND_MARKS = r"^[\d.,]+$"


@dataclass
class DecimalNormalizer:
    """Rewrites one file's blocks in turn.

    With a `stated` mark, the other one groups thousands. Without, a comma is the decimal mark only
    if some number proves it, as `5,4` does and `1,234` does not, and no number has a point.
    """

    stated: str | None
    commas_proved: bool = False

    def normalize(self, block: Block) -> Block:
        marks = [b",", *(space.encode() for space in _SPACES)] + [b"."] * (self.stated == ",")
        marked = {
            position: numbers
            for position, column in enumerate(block.columns)
            if _contains(column, marks) and (numbers := _numbers(column)) is not None
        }
        if not marked:
            return block
        mark = self.stated or self._infer_mark(block, marked)
        columns = list(block.columns)
        for position, numbers in marked.items():
            column = columns[position]
            if _matches(column, _NUMBER[mark]).equals(numbers):
                if _contains(column, [b"," if mark == "." else b".", *marks[1:4]]):
                    column = pc.replace_substring_regex(column, _GROUPING[mark], "")
                pointed = pc.replace_substring(column, ",", ".")
                columns[position] = pc.if_else(numbers, pointed, columns[position])
        return replace(block, columns=columns)

    def _infer_mark(self, block: Block, marked: dict[int, pa.Array]) -> str:
        commas = (_find(block, position, numbers, ",") for position, numbers in marked.items())
        if (comma := next(filter(None, commas), None)) is None:
            return "."
        for position, column in enumerate(block.columns):
            numbers = _numbers(column) if _contains(column, [b"."]) else None
            if numbers is not None and (point := _find(block, position, numbers, r"\.|,.*,")):
                raise _ambiguous(
                    comma, "" if point == comma else f", and row {point[0]} has {point[1]}"
                )
        self.commas_proved = self.commas_proved or any(
            not _matches(block.columns[position], _NUMBER["."]).equals(numbers)
            and _matches(block.columns[position], _NUMBER[","]).equals(numbers)
            for position, numbers in marked.items()
        )
        if not self.commas_proved:
            raise _ambiguous(comma, "")
        return ","


def _numbers(column: pa.Array) -> pa.Array | None:
    """Which cells are numbers with either mark; None for words, or for lists like `1,2,3`."""
    numbers = _matches(column, "|".join(_NUMBER.values()))
    others = column.filter(pc.invert(numbers))
    words = others.filter(pc.invert(pc.is_in(pc.utf8_lower(others), pa.array(UNKNOWN))))
    is_list = _matches(words, _DIGITS_AND_MARKS).true_count and _contains(words, [b","])
    return None if is_list or len(pc.unique(words)) >= numbers.true_count else numbers


def _find(block: Block, position: int, numbers: pa.Array, pattern: str) -> tuple[int, str] | None:
    """The row of a column's first number that holds the pattern, and a phrase that quotes it."""
    column = block.columns[position]
    row = pc.index(pc.and_(numbers, _matches(column, pattern)), True).as_py()
    if row < 0:
        return None
    return int(block.rows[row]), f"{column[row].as_py()!r} in column {block.names[position]!r}"


def _ambiguous(comma: tuple[int, str], conflict: str) -> InvalidInput:
    return InvalidInput(
        f"Row {comma[0]} has {comma[1]}{conflict}, so the decimal mark is in doubt. State "
        "`decimal` as ',' if 1,234 is a little over one, or as '.' if it is over a thousand.",
        fields=["decimal"],
    )


def _matches(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, pattern)


def _contains(column: pa.Array, marks: list[bytes]) -> bool:
    joined = data_bytes(column)
    plain = joined.isascii()
    return any(mark in joined for mark in marks if len(mark) == 1 or not plain)

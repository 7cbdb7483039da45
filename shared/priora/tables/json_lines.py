"""JSON Lines: one object for each row. A nested object's keys become `outer.inner`.

The standard parser is used because it can hand over each number as it was written, and each key
even if it is repeated.
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

from priora.errors import InvalidInput, TooLarge
from priora.tables.blocks import Block, Row, blocks_of, cell_text
from priora.tables.decoding import UNDECODED, numbered_lines, open_text, undecodable
from priora.tables.header import unnamed
from priora.tables.options import TableLimits, TableOptions
from priora.text.spelling import text

_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str
)
"""An object becomes a tuple of pairs, and an array a list."""

_name = lru_cache(maxsize=10_000)(text)  # twice the default limit on columns


def read_json_lines(file: IO[bytes], options: TableOptions, limits: TableLimits) -> Iterator[Block]:
    with open_text(file, options.encoding) as source:

        def records() -> Iterator[tuple[int, dict[str, str]]]:
            for number, line in numbered_lines(source, options.encoding):
                yield number, _record(number, line, limits.depth)

        # Any row may bring a new key, and every block must have the same columns.
        keys: dict[str, str] = {}
        for rows, (_, record) in enumerate(records(), start=1):
            keys |= record
            limits.check_shape(rows, len(keys))
        if keys:
            names = [key or unnamed(position) for position, key in enumerate(keys)]
            filled = (Row(number, [row.get(key, "") for key in keys]) for number, row in records())
            yield from blocks_of(names, filled)


def _record(number: int, line: str, depth: int) -> dict[str, str]:
    record: dict[str, str] = {}

    def add(pairs: tuple[tuple[str, Any], ...], prefix: str, depth_left: int) -> None:
        if depth_left < 1:
            raise RecursionError
        for key, value in pairs:
            name = prefix + _name(key)
            if isinstance(value, tuple):
                add(value, f"{name}.", depth_left - 1)
            elif name in record:
                raise InvalidInput(f"Row {number} has {name!r} twice. Keep one.", fields=[name])
            elif isinstance(value, list):
                record[name] = _nested_text(value, depth_left - 1)
            else:
                record[name] = cell_text(value)

    remedy = 'Write one object on each line, such as {"age": 61}.'
    try:
        if not isinstance(pairs := _DECODER.decode(line), tuple):
            raise InvalidInput(f"Row {number} is not a JSON object. {remedy}")
        add(pairs, "", depth)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"Row {number} is not valid JSON at character {error.colno}: {error.msg}. {remedy}"
        ) from None
    except RecursionError:
        raise TooLarge(f"Row {number} nests more than {depth} deep. Flatten it.") from None
    if "\\u" in line and any(UNDECODED.search(name + cell) for name, cell in record.items()):
        raise undecodable(f"Row {number}", None)
    return record


def _nested_text(value: object, depth_left: int) -> str:
    """A list, and whatever is inside it, as one cell."""
    if not isinstance(value, list | tuple):
        return cell_text(value)
    if depth_left < 1:
        raise RecursionError
    if isinstance(value, list):
        return f"[{', '.join(_nested_text(item, depth_left - 1) for item in value)}]"
    return f"{{{', '.join(f'{key}: {_nested_text(item, depth_left - 1)}' for key, item in value)}}}"

"""Decodes a file into lines of text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from priora.errors import InvalidInput, TooLarge

MAX_LINE = 4_000_000  # bounds memory, and allows 800 characters in each of 5,000 columns

UNDECODED = re.compile("[\ud800-\udfff]")
"""The surrogate that escapes an undecodable byte, so that an error can name its cell."""


@contextmanager
def open_text(file: IO[bytes], encoding: str | None) -> Iterator[IO[str]]:
    """The file as text, with its line endings as they are. The file itself stays open."""
    text = io.TextIOWrapper(file, encoding or "utf-8-sig", "surrogateescape", newline="")
    try:
        yield text
    except UnicodeError:
        raise undecodable("The file", encoding) from None
    finally:
        if not file.closed:
            text.detach()


def lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise TooLarge(
                f"The file has a line of {MAX_LINE:,} characters or more. "
                "Save it with one row on each line."
            )
        yield line


def numbered_lines(
    text: IO[str], encoding: str | None, comment: str | None = None
) -> Iterator[tuple[int, str]]:
    """From the start of the file, each line but blanks and comments, stripped, with its number."""
    text.seek(0)
    for number, line in enumerate(lines(text), start=1):
        stripped = line.strip().removeprefix("\ufeff")
        if stripped and stripped[0] != comment:
            if not line.isascii() and (fault := UNDECODED.search(line)):
                raise undecodable(f"Row {number}, at character {fault.end()},", encoding)
            yield number, stripped


def undecodable(place: str, encoding: str | None) -> InvalidInput:
    return InvalidInput(
        f"{place} is not {encoding or 'UTF-8'} text. Save the file as UTF-8, or state its "
        "`encoding`, such as windows-1252 or utf-16.",
        fields=["encoding"],
    )

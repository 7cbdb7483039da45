"""Keeps the names and values that users wrote from being taken for GitHub's Markdown."""

import re

_MEANINGFUL = re.compile(
    r"""
    [\\`*\[\]<>|~&@]
    | (?<![^\W_])_ | _(?![^\W_])   # inside a word, an underscore is only itself
    | :(?=//) | (?<=www)\.         # these would make a link of an address
    | ^[-+=\#]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


def escape(text: str) -> str:
    """The text on one line, as Markdown that shows exactly it."""
    return _NUMBERED.sub(r"\1\\\2", _MEANINGFUL.sub(r"\\\g<0>", " ".join(text.split())))

"""Escapes users' names and values for GitHub Flavored Markdown."""

import re

_SPECIAL = re.compile(
    r"""
    [\\`*\[\]<>|~&@]
    | (?<![^\W_])_ | _(?![^\W_])   # inside a word, an underscore is literal
    | :(?=//) | (?<=www)\.         # these would start an autolink
    | ^[-+=\#]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def escape(text: str) -> str:
    """The text on one line, as Markdown that shows exactly it."""
    return _LIST_NUMBER.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", " ".join(text.split())))

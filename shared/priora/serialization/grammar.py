"""Parsing shared by the plain-text formats, BIF and NET.

A file is a list of blocks, each a heading, entries and a closing brace. The grammars take a whole
heading, list or table as one token, since a token costs microseconds and a table may hold millions
of numbers. Comments may stand inside such a token, so they are stripped first.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO, TextIOWrapper
from typing import TYPE_CHECKING

from priora.errors import InvalidInput, TooLarge

if TYPE_CHECKING:  # lark takes 50 ms to import, and only parsing needs it
    from lark import Lark, Token

MAX_TOKENS = 200_000  # bounds parsing time, and allows about 20,000 variables

OPENING = r"\s*+\{\s*+"  # ends a heading
STRING = r'"(?:[^"\\]++|\\.)*+"'
# If an unfinished string did not match, each quote in it would be scanned to the end of the file.
UNFINISHED_STRING = f"{STRING}?"
_SHARED_RULES = r"""
    _END: /\}\s*+/
    %ignore /\s+/
"""


@dataclass(frozen=True)
class Grammar:
    """A lark grammar. `comment` matches a comment, which begins with the character `marker`.

    `kept` matches text, such as a string, in which that character starts no comment.
    """

    title: str
    rules: str
    marker: str
    comment: str
    kept: str = UNFINISHED_STRING

    def parse(self, data: bytes) -> list[tuple[str, list[Token]]]:
        """Each block of a file, as its rule's name and its tokens."""
        from lark import UnexpectedInput

        # Text in another encoding does no harm in a description, and is refused in a name.
        text = TextIOWrapper(BytesIO(data), "utf-8-sig", "replace").read()
        if self.marker in text:
            text = self._comments.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        token = None
        try:
            parser = self._parser.parse_interactive(text)
            for count, token in enumerate(parser.iter_parse()):
                if count == MAX_TOKENS:
                    raise TooLarge(
                        f"Line {token.line}: a {self.title} file may hold {MAX_TOKENS:,} headings, "
                        "braces, attributes and tables. Use a smaller network."
                    )
            tree = parser.feed_eof(token)  # type: ignore[no-untyped-call]
        except UnexpectedInput as error:
            start = error.pos_in_stream or 0
            found = text[start : start + 40].partition("\n")[0].strip()
            ended = getattr(getattr(error, "token", None), "type", None) == "$END"
            problem = "the file ends too early" if ended else f"{found!r} is out of place"
            raise InvalidInput(
                f"Line {error.line}: {problem}. Check that this is a whole {self.title} file in "
                "UTF-8, and look for a missing bracket, quote or semicolon."
            ) from None
        return [(block.data, block.children) for block in tree.children]

    @cached_property
    def _comments(self) -> re.Pattern[str]:
        return re.compile(f'(?=["{self.marker}])(?:({self.kept})|{self.comment})', re.DOTALL)

    @cached_property
    def _parser(self) -> Lark:
        from lark import Lark

        return Lark(self.rules + _SHARED_RULES, parser="lalr", g_regex_flags=re.DOTALL)


def title(heading: Token, keyword: str = "") -> str:
    """What stands between a block's keyword and its opening brace."""
    return heading[len(keyword) : heading.rindex("{")].strip()


def line_of(token: Token, offset: int = 0) -> int:
    """The line of the file that holds a token's character at `offset`."""
    return (token.line or 1) + token.count("\n", 0, offset)

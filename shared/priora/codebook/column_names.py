"""Hints from a column's name about its values."""

import re
import unicodedata

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DATE = re.compile(r"\b((birth|visit|start|end)?date|datetime|timestamp|dob|datum|fecha)\b")
_DURATION = re.compile(r"\b(age|days|weeks|months|years|since|until|duration|interval)\b")
_AMOUNT = re.compile(
    r"\b(count|load|copies|level|score|dose|weight|volume|vol|mm|ml|income|salary|costs?|charges"
    r"|platelets?|plt|wbc|rbc|survival|os|pfs|futime|follow ?up)\b"
)


def words_in(name: object) -> str:
    """A name's words, in lower case and without accents: `CódigoPaciente` is `codigo paciente`."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", str(name)[:100]))  # bounds the cost
    return " ".join(_WORDS.findall(unicodedata.normalize("NFC", bare))).lower()


def is_date_name(name: object) -> bool:
    """`visit_date` is, and `days_since_visit_date` is not."""
    words = words_in(name)
    return bool(_DATE.search(words)) and not _DURATION.search(words)


def is_quantity_name(name: object) -> bool:
    words = words_in(name)
    return bool(_DURATION.search(words) or _AMOUNT.search(words))

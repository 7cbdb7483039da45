"""Counts, lists and probabilities, as messages and reports word them."""

from collections.abc import Collection
from itertools import islice


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Collection[object], most: int = 6) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, islice(names, most))) + more


def plain(value: float | str) -> str:
    """A state's name, or a number to 12 digits, which hides floating-point error."""
    return value if isinstance(value, str) else f"{value:.12g}"


def percent(probability: float) -> str:
    """A probability is never worded as a certainty, which floating point alone can make it."""
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"

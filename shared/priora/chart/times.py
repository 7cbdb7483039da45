"""ISO 8601 times of any precision, from a year to an instant."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time
from typing import Final, Self

_DAY_SECONDS = 86_400
_INSTANT = re.compile(r"\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+|)(?:Z|[+-]\d\d:\d\d)", re.ASCII)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)


class ChartTime:
    """A time that lies between `first_day` and `last_day`, in the zone that it was written in.

    `start` is the POSIX timestamp to sort by. `instant` is the same, or None without a time of day.
    This is not a dataclass, so that a parser can have msgspec decode it from a string.
    """

    __slots__ = ("first_day", "instant", "last_day", "start", "text")

    def __init__(self, text: object) -> None:
        if isinstance(text, str) and _INSTANT.fullmatch(text):
            exact = datetime.fromisoformat(text.replace(":59:60", ":59:59"))  # a leap second
            first = last = exact.date()
            instant = start = exact.timestamp()
        elif isinstance(text, str) and (parts := _DATE.fullmatch(text)):
            year, month, day = parts.groups()
            first = date(int(year), int(month or 1), int(day or 1))
            last = first.replace(month=int(month or 12))
            last = last if day else last.replace(day=monthrange(last.year, last.month)[1])
            instant, start = None, datetime.combine(first, time(), UTC).timestamp()
        else:
            raise ValueError("Write a date, as 2024-05-31, or a time, as 2024-05-31T14:30:00Z")
        self.text: Final[str] = text
        self.first_day: Final = first
        self.last_day: Final = last
        self.start: Final = start
        self.instant: Final = instant

    @classmethod
    def now(cls) -> Self:
        return cls(datetime.now().astimezone().isoformat(timespec="milliseconds"))

    def may_be_after(self, other: ChartTime) -> bool:
        """A date has no zone, so it is compared with the other's calendar day."""
        if self.instant is not None and other.instant is not None:
            return self.instant > other.instant
        return self.last_day > other.last_day

    def max_days_until(self, later: ChartTime) -> float:
        if self.instant is not None and later.instant is not None:
            return (later.instant - self.instant) / _DAY_SECONDS
        return (later.last_day - self.first_day).days

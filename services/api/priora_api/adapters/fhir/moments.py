"""FHIR's times, which may be as exact as an instant or as vague as a year."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time
from typing import Self

_DAY_SECONDS = 86_400
_FORM = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))?)?)?", re.ASCII
)


class Moment:
    """The `first` and `last` days that a time allows, on the calendar of whoever wrote it.

    `start` is what times are put in order by, and `instant` the same if the time has a clock.
    It is no dataclass, so that msgspec makes one from a text rather than from an object.
    """

    __slots__ = ("first", "instant", "last", "start", "text")

    def __init__(self, text: object) -> None:
        if not isinstance(text, str) or not (parts := _FORM.fullmatch(text)):
            raise ValueError("Write a date, as 2024-05-31, or a time, as 2024-05-31T14:30:00Z")
        self.text = text
        self.instant: float | None = None
        if parts[4]:
            exact = datetime.fromisoformat(text.replace(":59:60", ":59:59"))  # a leap second
            self.instant = self.start = exact.timestamp()
            self.first = self.last = exact.date()
        else:
            year, month, day, _ = parts.groups()
            self.first = date(int(year), int(month or 1), int(day or 1))
            final = self.first.replace(month=int(month or 12))
            self.last = final if day else final.replace(day=monthrange(final.year, final.month)[1])
            self.start = datetime.combine(self.first, time(), UTC).timestamp()

    @classmethod
    def now(cls) -> Self:
        return cls(datetime.now().astimezone().isoformat(timespec="milliseconds"))

    def may_be_after(self, other: Moment) -> bool:
        """A date has no zone, so it is compared with the other's calendar day."""
        if self.instant is not None and other.instant is not None:
            return self.instant > other.instant
        return self.last > other.last

    def days_until(self, later: Moment) -> float:
        """The most that there can be."""
        if self.instant is not None and later.instant is not None:
            return (later.instant - self.instant) / _DAY_SECONDS
        return (later.last - self.first).days

"""Detects dates and times, which say when a row was recorded and are no findings."""

import re

import numpy as np
from numpy.typing import NDArray

from priora.codebook.column_names import is_date_name, is_quantity_name
from priora.numerics.arrays import Floats

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = "|".join(
    [
        r"\d{4}([-/.])\d\d?\1\d\d?",
        r"\d\d?([-/.]) ?\d\d?\2 ?(?:\d\d|\d{4})",
        r"\d\d?(?:st|nd|rd|th)?[-/. ]+[^\W\d]{3,9}[-/., ]+(?:\d\d|\d{4})",
        rf"\d\d?{_MONTH}(?:\d\d|\d{{4}})",
        r"[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}",
        rf"{_MONTH}[-/ ](?:\d\d|\d{{4}})",
        r"(?:19|20)\d\d[-/][01]\d|[01]?\d/(?:19|20)\d\d",
        r"\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]",
        r"\d{8}(?=T)",
    ]
)
# 1:40 alone is a titre.
_TIME = r"(?!1:\d\d$)\d+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[ap]m| ?z|[-+][\d:]{2,5})?"
_DATE_OR_TIME = re.compile(
    rf"(?:[^\W\d]{{3,9}},? )?(?:{_DAY})(?:,?[T :]\d\d?:?\d\d.*)?|(?:-?\d+ days?,? \+?)?{_TIME}",
    re.IGNORECASE,
)
_SERIAL_DAYS = range(36_526, 51_136)
"""The years 2000 to 2039, as a spreadsheet counts days."""

_UNIX_SECONDS = range(946_684_800, 2_208_988_800)  # the same years
_LONGEST = 60  # no date is so long, and the pattern is slow on notes


def is_date(cell: str) -> bool:
    """Whether a text is a date, a time of day or both."""
    return len(cell) < _LONGEST and not cell.isalpha() and _DATE_OR_TIME.fullmatch(cell) is not None


def are_dates(name: str, numbers: Floats) -> bool:
    """Whether a sample of a column's numbers are dates, bar a tenth for codes like 99999999.

    They may be like 20240131 or 31012024, Unix time in s or ms, or a spreadsheet's serial days.
    Days before 2000 could as well be an age in days, so there the name must say so too.
    """
    if not len(numbers) or numbers[len(numbers) // 2] < 1000:  # too short even for a year
        return False
    if is_date_name(name):
        return True
    if np.median(numbers) < _SERIAL_DAYS.start:
        return False
    # Counts per litre reach these sizes too, but they are round.
    whole = numbers[(numbers % 1 == 0) & (numbers % 100_000 != 0)]
    formats = [
        _is_day(whole // 10_000, whole // 100 % 100, whole % 100),
        _is_day(whole // 10**8, whole // 10**6 % 100, whole // 10**4 % 100),
        _is_day(whole // 10**10, whole // 10**8 % 100, whole // 10**6 % 100),
        _is_day(whole % 10_000, whole // 10**4 % 100, whole // 10**6),
        _is_day(whole % 10_000, whole // 10**6, whole // 10**4 % 100),
        *((t >= _UNIX_SECONDS.start) & (t < _UNIX_SECONDS.stop) for t in (whole, whole / 1000)),
    ]
    days = (numbers >= _SERIAL_DAYS.start) & (numbers < _SERIAL_DAYS.stop)
    # Amounts of this size are mostly round hundreds, and dates are not.
    is_serial = days.all() and (numbers % 100 != 0).mean() > 0.5 and not is_quantity_name(name)
    return bool(is_serial or any(fits.sum() >= 0.9 * len(numbers) for fits in formats))


def _is_day(year: Floats, month: Floats, day: Floats) -> NDArray[np.bool_]:
    return (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)

"""Detects row numbers and identifiers, from a column's name, format and statistics.

A name can be enough. Without one, a column must look like a code and behave as no measurement
does: its values tie far less or far more often than chance allows, or rows that share a value are
much more alike than rows with neighbouring values. The thresholds are heuristics: the weaker the
hint from name and format, the stronger the statistical evidence must be.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from priora.codebook.column_names import is_quantity_name, words_in
from priora.numerics.arrays import Floats, Indices
from priora.screening.identifier_statistics import (
    MAX_SHARE,
    MIN_DISTINCT,
    IntegerStatistics,
    RowDistance,
)
from priora.text.spelling import UNKNOWN_IN_TABLES, is_padded

_NUMBER = (
    r"(no|nr|nro|num|number|numero|nummer|nbr|code|codigo|codice|kod|key|номер|код|编号|番号|번호)"
)
_ID = rf"(u?id|identifi(er|ant|cador)|{_NUMBER})"
_WHO = (
    r"(patient(en)?|pa[csz][ij]ente?|subject|sujeto?|participante?|proband(en)?|persona?"
    r"|individual|case|пациента?|患者|病人|환자)"
)
_ID_PREFIX = (
    r"(pat|pt|u?subj|donor|family|household|member|animal|nhs|medicalrecord|dossier|historia|fall)"
)
_PERSON = re.compile(
    rf"{_WHO}(name|{_ID})?|{_ID_PREFIX}{_ID}"
    rf"|(n|{_ID})(de|del|do|du)?({_WHO}|{_ID_PREFIX})"
    rf"|id(entifi(er|ant|cador)|{_NUMBER})?|[epr]id{_NUMBER}?|mrn|nhc|ipp|ssn|dni|cpf|seqn"
    r"|(sub|fam|hh|child|infant|baby|mother|volunteer|respondent|client|mouse|rat)id"
    r"|(full|last|sur)?name|nome?|姓名|病历号|住院号"
)
_ITEM = re.compile(r"(.* )?(u?id|uuid|guid|mrn)|id .*|(sample|record|encounter|study)id")
_SERIAL = re.compile(
    r"((row|line|s[lr]?|seq|serial|sample|record|study|hospital|chart|encounter|accession|lfd) ?)?"
    rf"({_NUMBER}|index|idx)|row( ?names?)?|obs(ervation)?|serial|sample|record|序号|unnamed \d+"
)
_SUFFIX = r"[-_./]+[A-Za-z0-9]{1,8}$"
_STEM = re.compile(r"[^\W\d]([^\W\d]|[ .#-])*0\S*")
_TIME = re.compile(r"\b(day|week|month|year|time)\b")

_FORMAT_SAMPLE = 200  # values enough to show a format, at a fixed cost
_MAX_VISITS = 5  # with more rows for each value, on average, a column could be a category
_LONG_DIGITS = 6  # few measurements are recorded to so many
_ALIKE, _VERY_ALIKE = 0.9, 0.75  # the `tie_ratio` needed with, and without, the format of a code


class IdKind(IntEnum):
    """What a column identifies, best first for grouping. An item is, say, a specimen."""

    PERSON = 0
    ITEM = 1
    ROW = 2


@dataclass(frozen=True)
class IdColumn:
    """A column as `codes` into its `distinct` values, with -1 for an empty cell."""

    codes: Indices
    distinct: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        positions, raw = pd.factorize(column)
        cells = raw.astype(str).str.strip().str.lower()
        codes, distinct = pd.factorize(cells.where(~cells.isin(UNKNOWN_IN_TABLES)))
        return cls(np.append(codes, -1)[positions], distinct)

    @classmethod
    def of_subjects(cls, column: pd.Series) -> Self:
        """Each row's subject. Where no value repeats, `S07_1` and `S07_2` are both of `S07`."""
        key = cls.of(column)
        if key.repeats or not key.distinct[:_FORMAT_SAMPLE].str.contains(_SUFFIX).any():
            return key
        stems, distinct = pd.factorize(key.distinct.str.replace(_SUFFIX, "", regex=True))
        subjects = cls(np.append(stems, -1)[key.codes], distinct)
        # Stems must average 1.5 values, and one that covers a tenth of the rows is a site.
        many = MIN_DISTINCT <= len(distinct) <= len(key.distinct) / 1.5
        return subjects if many and subjects.sizes.max() <= len(column) / 10 else key

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes[self.codes >= 0], minlength=1)

    @property
    def repeats(self) -> bool:
        return bool(self.sizes.max() > 1)

    @property
    def is_contiguous(self) -> bool:
        """Whether each value's rows are adjacent."""
        return bool(np.count_nonzero(np.diff(self.codes)) < len(self.distinct))

    def splits(self, other: Self) -> bool:
        """Whether rows that are one group to `other` fall into several here."""
        theirs = other.groups()
        return bool(len(np.unique(theirs * len(theirs) + self.groups())) > theirs.max() + 1)

    def groups(self) -> Indices:
        """A number for each row's group. A row with an empty cell is a group of its own."""
        empty = self.codes < 0
        return np.where(empty, len(self.distinct) + np.cumsum(empty) - 1, self.codes)


def kind_by_name(column: pd.Series) -> IdKind | None:
    """The values must agree: `patient` may be yes or no, and `NO` may be nitric oxide."""
    words = words_in(column.name)
    person = _PERSON.fullmatch(words.replace(" ", ""))
    if not (person or _ITEM.fullmatch(words) or _SERIAL.fullmatch(words)):
        return None
    key = IdColumn.of(column)
    count, sample = len(key.distinct), key.distinct[:_FORMAT_SAMPLE]
    fractional = sample.str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
    # Flags, fractions and a value that most rows share rule an identifier out.
    if count < 3 or fractional or key.sizes.max() > len(column) / 2:
        return None
    # Fewer than ten repeating values could be states, unless they are numbered like people.
    numbered = sample.str.contains(r"\d").all() and (count >= 5 or key.is_contiguous)
    if person and (count >= 10 or not key.repeats or numbered):
        return IdKind.PERSON
    if _ITEM.fullmatch(words):
        return IdKind.ITEM if key.sizes.mean() <= (_MAX_VISITS if count >= 10 else 1) else None
    return None if key.repeats else IdKind.ROW


def kind_of_integers(column: pd.Series, numbers: Floats, distance: RowDistance) -> IdKind | None:
    """What a column that was read as a measurement identifies, if anything."""
    if (stats := IntegerStatistics.of(numbers)) is None:
        return None
    if not stats.ties and stats.consecutive == stats.rows - 1:
        return IdKind.ROW
    name = str(column.name)
    if stats.is_coarse or is_quantity_name(name) or _TIME.search(words_in(name)):
        return None
    if stats.ties and _identifies_people(name, numbers, stats, distance):
        return IdKind.PERSON
    padded = not stats.ties and any(is_padded(str(cell)) for cell in column.iloc[:_FORMAT_SAMPLE])
    return IdKind.ROW if padded or _identifies_rows(stats) else None


def is_subject_constant(numbers: Floats, distance: RowDistance) -> bool:
    """Whether a measurement repeats for each person, as a birth weight does at every visit."""
    stats = IntegerStatistics.of(numbers)
    if stats is None or stats.is_coarse or not stats.digits:
        return False
    # Most values must repeat, and well beyond chance.
    excess_ties = stats.ties >= max(len(stats.distinct) / 2, 3 * stats.expected_ties)
    return bool(excess_ties) and distance.tie_ratio(numbers) < _VERY_ALIKE


def _identifies_people(
    name: str, numbers: Floats, stats: IntegerStatistics, distance: RowDistance
) -> bool:
    if stats.is_serial and stats.is_balanced and stats.adjacent_ties == 1:
        return True
    # Long numbers hardly ever tie by chance, unless they were computed from a coarser scale.
    excess_ties = stats.digits >= _LONG_DIGITS and stats.ties >= 3 + 10 * stats.expected_ties
    # Sorting also puts ties side by side, so the column must sometimes fall.
    entered_together = stats.adjacent_ties > 1 / 3 and np.mean(stats.steps < 0) > 0.01
    # A person's rows mostly share a label, which at least halves their distance on it.
    if excess_ties and (entered_together or distance.of_labels().tie_ratio(numbers) < 0.5):
        return True
    is_long = stats.digits >= _LONG_DIGITS - 1  # being uniform makes up for a digit
    coded = excess_ties or stats.is_serial or (stats.is_uniform and (is_long or stats.is_sorted))
    return bool(coded or _ITEM.fullmatch(words_in(name))) and distance.tie_ratio(numbers) < _ALIKE


def _identifies_rows(stats: IntegerStatistics) -> bool:
    if stats.ties:
        # A counter that restarted once or twice, or under a tenth of the ties expected.
        counts_up = np.mean(stats.steps == 1) > 0.9 and stats.sizes.mean() <= 3
        return bool(counts_up or stats.ties < stats.expected_ties / 10 - 2)
    one_width = stats.digits >= _LONG_DIGITS and stats.distinct[-1] < 10**stats.digits
    # No ties where ten are expected has a Poisson probability of 5e-5.
    return stats.expected_ties > 10 or (stats.is_sorted and (stats.is_uniform or one_width))


def kind_of_texts(column: pd.Series, distance: RowDistance) -> IdKind | None:
    """What a column of texts identifies, if anything."""
    key = IdColumn.of(column)
    if len(key.distinct) < MIN_DISTINCT or key.sizes.max() / len(column) > MAX_SHARE:
        return None
    sample = key.distinct[:500]  # bounds the cost of the patterns
    stems = sample.str.replace(r"\d+", "0", regex=True)
    # A cohort may have a prefix for each of a few arms or sites.
    serial = stems.nunique() <= 3 and all(map(_STEM.fullmatch, stems.unique()))
    # Eight hexadecimal digits make a 32-bit hash.
    hashed = sample.str.fullmatch(r"[0-9a-f-]{8,}").all() and sample.str.contains("[a-f]").any()
    coded = serial or hashed or _ITEM.fullmatch(words_in(column.name))
    if not key.repeats:
        return IdKind.ROW if coded else None
    # Mutations and ICD codes have this format too, but are in no order and do not count from 1.
    counting = sample.str.fullmatch(r"\D+\d*01|\D+1").any() and stems.nunique() == 1
    regular = counting or key.is_contiguous or key.sizes.min() == key.sizes.max()
    if hashed or (serial and regular and key.sizes.mean() <= _MAX_VISITS):
        return IdKind.PERSON
    ratio = distance.tie_ratio(np.where(key.codes < 0, np.nan, key.codes))
    alike = ratio < _ALIKE if coded else ratio < _VERY_ALIKE and key.sizes.mean() <= 2 * _MAX_VISITS
    return IdKind.PERSON if alike else None

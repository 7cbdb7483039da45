"""Tells row numbers and identifiers from findings, by name, by form and by behaviour.

A name can be enough. Without one, a column must have the form of a code and behave as no
measurement does: its values tie far less or far more often than chance allows, or rows that share
a value are much more alike than rows with neighbouring values.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from priora.codebook.headings import names_a_quantity, words_in
from priora.numerics.arrays import Floats, Indices
from priora.screening.signs import LEAST_DISTINCT, Likeness, Numbering
from priora.text.spelling import UNKNOWN_IN_TABLES, is_padded

_NUMBER = (
    r"(no|nr|nro|num|number|numero|nummer|nbr|code|codigo|codice|kod|key|номер|код|编号|番号|번호)"
)
_ID = rf"(u?id|identifi(er|ant|cador)|{_NUMBER})"
_SOMEONE = (
    r"(patient(en)?|pa[csz][ij]ente?|subject|sujeto?|participante?|proband(en)?|persona?"
    r"|individual|case|пациента?|患者|病人|환자)"
)
_THEIR_OWN = (
    r"(pat|pt|u?subj|donor|family|household|member|animal|nhs|medicalrecord|dossier|historia|fall)"
)
_PERSON = re.compile(
    rf"{_SOMEONE}(name|{_ID})?|{_THEIR_OWN}{_ID}|(n|{_ID})(de|del|do|du)?({_SOMEONE}|{_THEIR_OWN})"
    rf"|id(entifi(er|ant|cador)|{_NUMBER})?|[epr]id{_NUMBER}?|mrn|nhc|ipp|ssn|dni|cpf|seqn"
    r"|(sub|fam|hh|child|infant|baby|mother|volunteer|respondent|client|mouse|rat)id"
    r"|(full|last|sur)?name|nome?|姓名|病历号|住院号"
)
_THING = re.compile(r"(.* )?(u?id|uuid|guid|mrn)|id .*|(sample|record|encounter|study)id")
_SERIAL = re.compile(
    r"((row|line|s[lr]?|seq|serial|sample|record|study|hospital|chart|encounter|accession|lfd) ?)?"
    rf"({_NUMBER}|index|idx)|row( ?names?)?|obs(ervation)?|serial|sample|record|序号|unnamed \d+"
)
_LAST_PART = r"[-_./]+[A-Za-z0-9]{1,8}$"
_STEM = re.compile(r"[^\W\d]([^\W\d]|[ .#-])*0\S*")
_TIME = re.compile(r"\b(day|week|month|year|time)\b")


class Kind(IntEnum):
    """What a column identifies, from the best ground for grouping rows to the worst."""

    PERSON = 0
    THING = 1
    ROW = 2


@dataclass(frozen=True)
class Key:
    """A column as `codes` into its `distinct` values, with -1 for an empty cell."""

    codes: Indices
    distinct: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        positions, raw = pd.factorize(column)
        spelt = raw.astype(str).str.strip().str.lower()
        codes, distinct = pd.factorize(spelt.where(~spelt.isin(UNKNOWN_IN_TABLES)))
        return cls(np.append(codes, -1)[positions], distinct)

    @classmethod
    def of_owners(cls, column: pd.Series) -> Self:
        """Whose each row is. Where no value repeats, `S07_1` and `S07_2` are both of `S07`."""
        key = cls.of(column)
        if key.repeats or not key.distinct[:200].str.contains(_LAST_PART).any():
            return key
        stems, distinct = pd.factorize(key.distinct.str.replace(_LAST_PART, "", regex=True))
        owners = cls(np.append(stems, -1)[key.codes], distinct)
        many = LEAST_DISTINCT <= len(distinct) <= len(key.distinct) / 1.5
        return owners if many and owners.sizes.max() <= len(column) / 10 else key

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes[self.codes >= 0], minlength=1)

    @property
    def repeats(self) -> bool:
        return bool(self.sizes.max() > 1)

    @property
    def in_blocks(self) -> bool:
        """Whether the rows of each value come one after another."""
        return bool(np.count_nonzero(np.diff(self.codes)) < len(self.distinct))

    def splits(self, other: Self) -> bool:
        """Whether rows that are one group to `other` fall into several here."""
        theirs = other.groups()
        return bool(len(np.unique(theirs * len(theirs) + self.groups())) > theirs.max() + 1)

    def groups(self) -> Indices:
        """A number for each row's group. A row with an empty cell is a group of its own."""
        empty = self.codes < 0
        return np.where(empty, len(self.distinct) + np.cumsum(empty) - 1, self.codes)


def by_name(column: pd.Series) -> Kind | None:
    """The name must be borne out: `patient` may be yes or no, and `NO` may be nitric oxide."""
    words = words_in(column.name)
    person = _PERSON.fullmatch(words.replace(" ", ""))
    if not (person or _THING.fullmatch(words) or _SERIAL.fullmatch(words)):
        return None
    key = Key.of(column)
    count, sample = len(key.distinct), key.distinct[:200]
    fractional = sample.str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
    if count < 3 or fractional or key.sizes.max() > len(column) / 2:
        return None
    numbered = sample.str.contains(r"\d").all() and (count >= 5 or key.in_blocks)
    if person and (count >= 10 or not key.repeats or numbered):
        return Kind.PERSON
    if _THING.fullmatch(words):
        return Kind.THING if key.sizes.mean() <= (5 if count >= 10 else 1) else None
    return None if key.repeats else Kind.ROW


def by_numbers(column: pd.Series, numbers: Floats, others: Likeness) -> Kind | None:
    """What a column that was read as a measurement identifies, if anything."""
    if (form := Numbering.of(numbers)) is None:
        return None
    if not form.ties and form.neighbours == form.rows - 1:
        return Kind.ROW
    name = str(column.name)
    if form.is_coarse or names_a_quantity(name) or _TIME.search(words_in(name)):
        return None
    if form.ties and _numbers_people(name, numbers, form, others):
        return Kind.PERSON
    padded = not form.ties and any(is_padded(str(cell)) for cell in column.iloc[:200])
    return Kind.ROW if padded or _numbers_rows(form) else None


def marks_people(numbers: Floats, others: Likeness) -> bool:
    """Whether a measurement is each person's own, as a birth weight repeated at every visit is."""
    form = Numbering.of(numbers)
    if form is None or form.is_coarse or not form.digits:
        return False
    overtied = form.ties >= max(len(form.distinct) / 2, 3 * form.ties_by_chance)
    return bool(overtied) and others.among_ties(numbers) < 0.75


def _numbers_people(name: str, numbers: Floats, form: Numbering, others: Likeness) -> bool:
    if form.is_serial and form.is_even and form.ties_side_by_side == 1:
        return True
    # Long numbers hardly ever tie by chance, unless they were computed from a coarser scale.
    overtied = form.digits >= 6 and form.ties >= 3 + 10 * form.ties_by_chance
    entered_together = form.ties_side_by_side > 1 / 3 and np.mean(form.steps < 0) > 0.01
    if overtied and (entered_together or others.of_labels().among_ties(numbers) < 0.5):
        return True
    coded = overtied or form.is_serial or (form.is_flat and (form.digits >= 5 or form.is_sorted))
    return bool(coded or _THING.fullmatch(words_in(name))) and others.among_ties(numbers) < 0.9


def _numbers_rows(form: Numbering) -> bool:
    if form.ties:
        counts_up = np.mean(form.steps == 1) > 0.9 and form.sizes.mean() <= 3
        return bool(counts_up or form.ties < form.ties_by_chance / 10 - 2)
    one_width = form.digits >= 6 and form.distinct[-1] < 10**form.digits
    return form.ties_by_chance > 10 or (form.is_sorted and (form.is_flat or one_width))


def by_texts(column: pd.Series, others: Likeness) -> Kind | None:
    """What a column of texts identifies, if anything."""
    key = Key.of(column)
    if len(key.distinct) < LEAST_DISTINCT or key.sizes.max() > len(column) / 5:
        return None
    sample = key.distinct[:500]
    stems = sample.str.replace(r"\d+", "0", regex=True)
    serial = stems.nunique() <= 3 and all(map(_STEM.fullmatch, stems.unique()))
    hashed = sample.str.fullmatch(r"[0-9a-f-]{8,}").all() and sample.str.contains("[a-f]").any()
    coded = serial or hashed or _THING.fullmatch(words_in(column.name))
    if not key.repeats:
        return Kind.ROW if coded else None
    # Mutations and ICD codes have this form too, but are in no order and do not count from 1.
    counting = sample.str.fullmatch(r"\D+\d*01|\D+1").any() and stems.nunique() == 1
    regular = counting or key.in_blocks or key.sizes.min() == key.sizes.max()
    if hashed or (serial and regular and key.sizes.mean() <= 5):
        return Kind.PERSON
    likeness = others.among_ties(np.where(key.codes < 0, np.nan, key.codes))
    alike = likeness < 0.9 if coded else likeness < 0.75 and key.sizes.mean() <= 10
    return Kind.PERSON if alike else None

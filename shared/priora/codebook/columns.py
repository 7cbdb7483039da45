"""From a table's columns to variables, and to their values.

Nothing here looks at a diagnosis and a finding together, so it cannot leak labels between folds.
A frame's index numbers its rows in messages. A column of pandas' `category` type declares its
states, as a nominal attribute in an ARFF file does.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priora.codebook.book import Codebook
from priora.codebook.cells import Cells, Column, columns_of
from priora.codebook.dates import are_dates, is_date
from priora.codebook.declarations import Declaration
from priora.codebook.variables import Category, Variable
from priora.errors import InvalidInput, suggestion
from priora.text.spelling import UNKNOWN_IN_TABLES, fold, is_padded, number, span, text

MOST_CODES = 8
"""Up to this many distinct whole numbers, each repeating, are codes and not measurements."""

MOST_STATES = 100
"""More distinct texts than this are free text or identifiers, unless the study says otherwise."""

_FEWEST_TEXTS = 4
_FEWEST_STEPS = 5
_SAMPLE = 500
_UNDECLARED = Declaration()
_EMPTY = "It has no values."
_DATED = "It holds dates or times. Turn them into an age or a duration to use them."
_FREE_TEXT = (
    "Its values are too many or too seldom repeated to be states, so it looks like free text or "
    "an identifier. To use it, give it `kind: category` under `variables`."
)


class Unusable(InvalidInput):
    """A column that cannot be a variable. The message is the reason."""


@dataclass(frozen=True)
class Misfit:
    """The cells of one column that its variable refused: how many, and the first of them."""

    column: str
    cells: int
    row: object
    message: str

    def error(self) -> InvalidInput:
        return InvalidInput(f"Row {self.row}: {self.message}", fields=[self.column])


def infer_codebook(
    frame: pd.DataFrame,
    target: str,
    declarations: Mapping[str, Declaration] | None = None,
    unused: Mapping[str, str] | None = None,
) -> Codebook:
    """A codebook for every column but those `unused`. Undeclared cuts are left to be fitted."""
    declared, left_out = dict(declarations or {}), dict(unused or {})
    columns = columns_of(frame)
    if target not in columns:
        raise InvalidInput(
            f"The table has no column {target!r}.{suggestion(target, columns)}", fields=["target"]
        )
    findings = []
    for name, column in columns.items():
        if name != target and name not in left_out:
            try:
                findings.append(_infer(column, declared.get(name, _UNDECLARED)))
            except Unusable as reason:
                left_out[name] = str(reason)
    for finding in findings:
        if source := declared.get(finding.name, _UNDECLARED).fhir:
            source.check(finding)
    # A class that a file declares but no row has could not be learned, so `+` drops it.
    column, stated = columns[target], declared.get(target, _UNDECLARED)
    classes = _category(column, stated, +_known(column, column.cells(), stated))
    return Codebook(classes, tuple(findings), left_out)


def infer_variable(column: pd.Series, declared: Declaration) -> Variable:
    """The variable that a column holds, with whatever the study does not declare inferred."""
    return _infer(Column.of(column), declared)


def read_column(column: pd.Series, variable: Variable) -> tuple[NDArray[np.float64], Misfit | None]:
    """A column's values. Cells that the variable refuses are NaN, and are told of in the misfit."""
    values = np.empty(len(column))
    return values, _read(Column.of(column), variable, values)


def read_findings(
    frame: pd.DataFrame, codebook: Codebook
) -> tuple[NDArray[np.float64], list[Misfit]]:
    """The values of a codebook's findings, rows by findings. An absent column is unknown."""
    values = np.empty((len(frame), len(codebook.findings)), order="F")
    columns, misfits = columns_of(frame), []
    for position, finding in enumerate(codebook.findings):
        if finding.name not in columns:
            values[:, position] = np.nan
        elif misfit := _read(columns[finding.name], finding, values[:, position]):
            misfits.append(misfit)
    return values, misfits


def _infer(column: Column, declared: Declaration) -> Variable:
    if declared.states or declared.kind == "category":
        category = _category(column, declared, _known(column, column.cells(), declared))
        if not category.states:
            raise Unusable(_EMPTY)
        return category

    parts = column.cells()
    if declared.is_measurement:
        measurement = declared.measurement(column.name)
        if not np.isfinite(_strictly_read(column, replace(measurement, limits=None))).any():
            raise Unusable(_EMPTY)
        return measurement

    if parts:
        _refuse_many_words(parts[0])
    sample = _sample(parts)
    if _is_plainly_measured(column, sample, declared):
        measurement = declared.measurement(column.name)
        _refuse_dated_numbers(column.name, sample, measurement.missing_numbers)
        return measurement

    known = _known(column, parts, declared)
    counts = _without_blank(known, declared)
    if not counts.total():
        raise Unusable(_EMPTY)
    words = Counter({spelt: cells for spelt, cells in counts.items() if span(spelt) is None})
    numbers = np.array([value for value in map(number, counts) if value is not None])
    _refuse_dates(words, counts.total())
    _refuse_dated_numbers(column.name, numbers)
    if column.declares_states or _are_states(counts, words, numbers):
        if len(counts) > _FEWEST_TEXTS:
            _refuse_texts(+_by_state(counts))
        return _category(column, declared, known)
    measurement = declared.measurement(column.name)
    if words:
        _strictly_read(column, measurement)
    return measurement


def _is_plainly_measured(
    column: Column, sample: NDArray[np.float64], declared: Declaration
) -> bool:
    """Whether there are many numbers and nothing else but bounds, so that none need counting."""
    few = MOST_CODES + len(declared.missing)
    if all(len(set(part.tolist())) <= few for part in (sample[:32], sample)):
        return False
    others = _without_blank(_known(column, column.cells(), declared, numbers=False), declared)
    return all(span(spelt) is not None and not is_padded(spelt) for spelt in others)


def _are_states(counts: Counter[str], words: Counter[str], numbers: NDArray[np.float64]) -> bool:
    """Whether a column names states. If not, it is a measurement and its words are mistakes."""
    distinct, known = set(numbers.tolist()), counts.total()
    if not distinct:  # words, or bands such as <50 and >=50
        return True
    whole = all(value.is_integer() for value in distinct)
    repeating = len(distinct) <= 2 or known >= 3 * len(distinct)
    are_codes = whole and repeating and len(distinct) <= MOST_CODES
    if words and not are_codes:
        return len(words) >= len(distinct)
    if words:
        return words.total() >= 0.02 * known and not words.total() == 1 < len(distinct)
    if len(numbers) < len(counts):  # numbers and bounds, as in lab results
        return False
    both_01_and_1 = any(map(is_padded, counts)) and len(distinct) < len(_by_state(counts))
    if whole and both_01_and_1:
        return len(distinct) <= MOST_STATES
    return are_codes and not _run_on(counts, distinct)


def _run_on(counts: Counter[str], distinct: set[float]) -> bool:
    """Whether a few whole numbers are part of a longer scale, which the next patient will extend.

    Counts thin out into gaps and single values, and pulses or years are too large to be codes.
    """
    if len(distinct) < _FEWEST_STEPS:
        return False
    steps, has_gaps = _by_state(counts), max(distinct) - min(distinct) >= len(distinct)
    once = sum(cells == 1 for cells in steps.values())
    large = sum((number(spelt) or 0) >= 10 and not is_padded(spelt) for spelt in steps)
    return (has_gaps and once >= 2) or large >= _FEWEST_STEPS


def _category(column: Column, declared: Declaration, counts: Counter[str]) -> Category:
    if declared.states:
        states = declared.states
    elif column.declares_states:
        states = tuple(counts)
    else:
        states = _inferred_states(counts, declared.blank)
    spellings = states if declared.blank is None else (*states, declared.blank)
    numbered = not declared.states and all(span(spelt) is not None for spelt in spellings)
    category = declared.category(column.name, states, ordered=numbered or column.is_ordered)
    if declared.states:
        _strictly_read(column, category)
    return category


def _inferred_states(counts: Counter[str], blank: str | None) -> tuple[str, ...]:
    """In natural order. A blank in words comes first, whether or not any cell spells it out."""
    if blank is None:
        return tuple(sorted(_by_state(counts), key=_natural_order))
    states = sorted(_by_state(counts | Counter({blank: 1})), key=_natural_order)
    return tuple(states if span(blank) else sorted(states, key=lambda s: fold(s) != fold(blank)))


def _without_blank(counts: Counter[str], declared: Declaration) -> Counter[str]:
    """Cells that name the blank state in words say no more of a column's kind than empty ones."""
    if declared.blank is None or span(declared.blank):
        return counts
    blank = fold(declared.blank)
    return Counter({spelt: cells for spelt, cells in counts.items() if fold(spelt) != blank})


def _by_state(counts: Counter[str]) -> Counter[str]:
    """The counts with each value's spellings merged, under the commonest."""
    names: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for spelt in sorted(counts, key=lambda spelt: (-counts[spelt], len(spelt), spelt)):
        folded = fold(spelt)
        name = folded if "." in spelt and number(spelt) is not None else spelt
        merged[names.setdefault(folded, name)] += counts[spelt]
    return merged


def _natural_order(state: str) -> tuple[bool, tuple[float, ...], str]:
    interval = span(state)
    return interval is None, interval or (), state.casefold()


def _known(
    column: Column, parts: Iterable[Cells], declared: Declaration, *, numbers: bool = True
) -> Counter[str]:
    """How often each text occurs, without those that mean unknown."""
    counts: Counter[str] = Counter()
    unknown = ("", "?") if column.declares_states else UNKNOWN_IN_TABLES
    for part in parts:
        for raw, cells in part.tally(numbers=numbers):
            if (spelt := text(raw)).casefold() not in unknown:
                counts[spelt] = counts.get(spelt, 0) + cells
    if missing := set(map(fold, declared.missing)):
        # YAML reads the code 09 as 9, so 9 stands for 09 too unless the column has both.
        loose = missing - set(map(fold, counts))
        for spelt in list(counts):
            if fold(spelt) in missing or fold(spelt, keep_padding=False) in loose:
                del counts[spelt]
    return counts


def _sample(parts: Sequence[Cells]) -> NDArray[np.float64]:
    """Some of a column's plain numbers, from all along it."""
    runs = [part.numbers for part in parts if part.numbers is not None]
    if not runs:
        return np.empty(0)
    step = sum(map(len, runs)) // _SAMPLE + 1
    sample: NDArray[np.float64] = np.concatenate([run[::step] for run in runs])
    return sample[~np.isnan(sample)]


def _refuse_dates(words: Counter[str], known: int) -> None:
    if 2 * sum(cells for word, cells in words.items() if is_date(word)) > known:
        raise Unusable(_DATED)


def _refuse_dated_numbers(
    name: str, numbers: NDArray[np.float64], missing: frozenset[float] = frozenset()
) -> None:
    if are_dates(name, numbers[~np.isin(numbers, list(missing))] if missing else numbers):
        raise Unusable(f"{_DATED} If they are not dates, give it a `kind` under `variables`.")


def _refuse_many_words(part: Cells) -> None:
    """Know notes, dates and identifiers by a column's start, without spelling out all of it."""
    if len(part.spellings) > max(MOST_STATES, len(part) - len(part.rows)):
        words = Counter(map(text, part.spellings[:20]))
        distinct = {spelt.strip().casefold() for spelt in part.spellings[: 10 * MOST_STATES]}
        if len(distinct - UNKNOWN_IN_TABLES) > MOST_STATES and not any(map(span, words)):
            _refuse_dates(words, words.total())
            raise Unusable(_FREE_TEXT)


def _refuse_texts(counts: Counter[str]) -> None:
    """Refuse values that are too many, or repeat too seldom, to be states."""
    distinct, cells = len(counts), counts.total()
    alone = sum(count == 1 for count in counts.values())
    if (
        distinct > MOST_STATES
        or (distinct > 2 * MOST_CODES and 2 * distinct > cells)
        or (alone > _FEWEST_TEXTS and 2 * alone > cells)
    ):
        raise Unusable(_FREE_TEXT)


def _strictly_read(column: Column, variable: Variable) -> NDArray[np.float64]:
    """A column's values, if its variable takes every one."""
    values = np.empty(len(column.rows))
    if misfit := _read(column, variable, values):
        raise InvalidInput(
            f"{misfit.error()} Correct the cell or, in the study, list the value under the "
            "variable's `missing`, list all of its `states`, or `ignore` the column.",
            fields=[variable.name],
        )
    return values


def _read(column: Column, variable: Variable, values: NDArray[np.float64]) -> Misfit | None:
    """Fill `values` from a column, asking the variable once for each distinct cell."""
    start, refused, first, blank = 0, 0, None, variable.blank
    for part in column.cells():
        run = values[start : start + len(part)]
        if part.numbers is not None:
            run[:] = part.numbers
            if blank is not None:
                run[np.isnan(run)] = variable.read(blank)  # spelt cells are written over below
            part = part.spelling(_in_doubt(part.numbers, variable))
        refusals, read = {}, [np.nan] * len(part.spellings)
        for position, raw in enumerate(part.spellings):
            try:
                read[position] = variable.read(raw if blank is None else text(raw) or blank)
            except InvalidInput as refusal:
                if part.counts[position] and text(raw).casefold() not in UNKNOWN_IN_TABLES:
                    refusals[position] = str(refusal)
        part.spread(read, run)
        if refusals:
            row, position = part.first_of(list(refusals))
            first = first or (column.rows[start + row], refusals[position])
            refused += sum(part.counts[position] for position in refusals)
        start += len(part)
    return Misfit(variable.name, refused, *first) if first else None


def _in_doubt(numbers: NDArray[np.float64], variable: Variable) -> NDArray[np.bool_] | None:
    """The plain numbers that a variable may not read as themselves; None if there are none."""
    if isinstance(variable, Category):
        return ~np.isnan(numbers)
    if not variable.limits and not variable.missing:
        return None
    low, high = variable.limits or (-np.inf, np.inf)
    return (numbers < low) | (numbers > high) | np.isin(numbers, list(variable.missing_numbers))

"""Whether a column is a category, a measurement or unusable, and what its states are.

The thresholds are heuristics, which a study overrides with `kind` or `states`.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from priora.codebook.cells import ParsedColumn
from priora.codebook.dates import are_dates, is_date
from priora.codebook.declarations import Declaration
from priora.codebook.variables import Category, Variable
from priora.errors import InvalidInput
from priora.numerics.arrays import Floats
from priora.text.spelling import UNKNOWN_IN_TABLES, fold, is_padded, number, span, text

MAX_CODES = 8
"""Up to this many distinct integers are codes. It covers grades, but not scores out of 10."""

MAX_STATES = 100
"""More distinct texts are free text or identifiers: most would have too few rows to learn from."""

_FEW_TEXTS = 4  # so few are states even if none repeats, as in a tiny table
_MIN_SCALE_VALUES = 5  # fewer integers are too few to show a tail
_MIN_WORD_SHARE = 0.02  # rarer words among codes are more likely typos than a state
_SAMPLE_ROWS = 500  # enough to tell a column's type, at a fixed cost

_EMPTY = "It has no values."
_DATED = "It holds dates or times. Turn them into an age or a duration to use them."
_FREE_TEXT = (
    "Its values are too many or too seldom repeated to be states, so it looks like free text or "
    "an identifier. To use it, give it `kind: category` under `variables`."
)


class UnusableColumn(InvalidInput):
    """A column that cannot be a variable. The message is the reason."""


def infer_classes(column: ParsedColumn, declared: Declaration) -> Category:
    # A class that a file declares but no row has could not be learned, so `+` drops it.
    return _category(column, declared, +_known_counts(column, declared))


def infer_finding(column: ParsedColumn, declared: Declaration) -> Variable:
    if declared.states or declared.kind == "category":
        category = _category(column, declared, _known_counts(column, declared))
        if not category.states:
            raise UnusableColumn(_EMPTY)
        return category

    if declared.is_measurement:
        measurement = declared.measurement(column.name)
        if not np.isfinite(_read_strictly(column, replace(measurement, limits=None))).any():
            raise UnusableColumn(_EMPTY)
        return measurement

    _refuse_many_words(column)
    sample = column.numbers[column.codes[:: len(column.codes) // _SAMPLE_ROWS + 1]]
    sample = sample[~np.isnan(sample)]
    if _is_clearly_numeric(column, sample, declared):
        measurement = declared.measurement(column.name)
        _refuse_numeric_dates(column.name, sample, measurement.missing_numbers)
        return measurement

    known = _known_counts(column, declared)
    counts = _without_blank(known, declared)
    if not counts.total():
        raise UnusableColumn(_EMPTY)
    words = Counter({cell: count for cell, count in counts.items() if span(cell) is None})
    numbers = np.array([value for value in map(number, counts) if value is not None])
    _refuse_dates(words, counts.total())
    _refuse_numeric_dates(column.name, numbers)
    if column.declares_states or _is_categorical(counts, words, numbers):
        if len(counts) > _FEW_TEXTS:
            _refuse_free_text(+_by_state(counts))
        return _category(column, declared, known)
    measurement = declared.measurement(column.name)
    if words:
        _read_strictly(column, measurement)
    return measurement


def _is_clearly_numeric(column: ParsedColumn, sample: Floats, declared: Declaration) -> bool:
    """A fast path: many distinct numbers and otherwise only bounds, so none need be counted."""
    if len(set(sample.tolist())) <= MAX_CODES + len(declared.missing):
        return False
    others = _without_blank(_known_counts(column, declared, numbers=False), declared)
    return all(span(cell) is not None and not is_padded(cell) for cell in others)


def _is_categorical(counts: Counter[str], words: Counter[str], numbers: Floats) -> bool:
    """If it is not, the column is a measurement and any words in it are mistakes."""
    distinct, known = set(numbers.tolist()), counts.total()
    if not distinct:  # words, or bands such as <50 and >=50
        return True
    whole = all(value.is_integer() for value in distinct)
    # Codes recur, three times on average, unlike the ages in a tiny table.
    repeating = len(distinct) <= 2 or known >= 3 * len(distinct)
    are_codes = whole and repeating and len(distinct) <= MAX_CODES
    if words and not are_codes:
        return len(words) >= len(distinct)
    if words:
        return words.total() >= _MIN_WORD_SHARE * known and not words.total() == 1 < len(distinct)
    if len(numbers) < len(counts):  # numbers and bounds, as in lab results
        return False
    both_01_and_1 = any(map(is_padded, counts)) and len(distinct) < len(_by_state(counts))
    if whole and both_01_and_1:
        return len(distinct) <= MAX_STATES
    return are_codes and not _is_open_scale(counts, distinct)


def _is_open_scale(counts: Counter[str], distinct: set[float]) -> bool:
    """Whether a few integers are part of a longer scale, which the next patient may extend.

    A count's tail has gaps and singletons, and pulses or years have more digits than codes do.
    """
    if len(distinct) < _MIN_SCALE_VALUES:
        return False
    steps, has_gaps = _by_state(counts), max(distinct) - min(distinct) >= len(distinct)
    singletons = sum(count == 1 for count in steps.values())
    large = sum((number(cell) or 0) >= 10 and not is_padded(cell) for cell in steps)
    return (has_gaps and singletons >= 2) or large >= _MIN_SCALE_VALUES


def _category(column: ParsedColumn, declared: Declaration, counts: Counter[str]) -> Category:
    if declared.states:
        states = declared.states
    elif column.declares_states:
        states = tuple(counts)
    else:
        states = _inferred_states(counts, declared.blank)
    spellings = states if declared.blank is None else (*states, declared.blank)
    numbered = not declared.states and all(span(cell) is not None for cell in spellings)
    ordered = numbered or (column.declares_states and bool(column.series.cat.ordered))
    category = declared.category(column.name, states, ordered=ordered)
    if declared.states:
        _read_strictly(column, category)
    return category


def _inferred_states(counts: Counter[str], blank: str | None) -> tuple[str, ...]:
    """In natural order. A non-numeric blank state comes first, even if no cell names it."""
    if blank is None:
        return tuple(sorted(_by_state(counts), key=_natural_order))
    states = sorted(_by_state(counts | Counter({blank: 1})), key=_natural_order)
    return tuple(states if span(blank) else sorted(states, key=lambda s: fold(s) != fold(blank)))


def _without_blank(counts: Counter[str], declared: Declaration) -> Counter[str]:
    """Cells that name a non-numeric blank state are no evidence of a column's type."""
    if declared.blank is None or span(declared.blank):
        return counts
    blank = fold(declared.blank)
    return Counter({cell: count for cell, count in counts.items() if fold(cell) != blank})


def _by_state(counts: Counter[str]) -> Counter[str]:
    """The counts with each value's spellings merged, under the commonest."""
    names: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for cell in sorted(counts, key=lambda cell: (-counts[cell], len(cell), cell)):
        folded = fold(cell)
        name = folded if "." in cell and number(cell) is not None else cell
        merged[names.setdefault(folded, name)] += counts[cell]
    return merged


def _natural_order(state: str) -> tuple[bool, tuple[float, ...], str]:
    interval = span(state)
    return interval is None, interval or (), state.casefold()


def _known_counts(
    column: ParsedColumn, declared: Declaration, *, numbers: bool = True
) -> Counter[str]:
    """How often each text occurs, without those that mean unknown."""
    counts: Counter[str] = Counter()
    unknown = ("", "?") if column.declares_states else UNKNOWN_IN_TABLES
    spellings = column.spellings(~np.isnan(column.numbers)) if numbers else column.texts
    for code, raw in spellings.items():
        if (cell := text(raw)).casefold() not in unknown:
            counts[cell] = counts.get(cell, 0) + int(column.counts[code])
    if missing := set(map(fold, declared.missing)):
        # YAML reads the code 09 as 9, so 9 stands for 09 too unless the column has both.
        unpadded = missing - set(map(fold, counts))
        for cell in list(counts):
            if fold(cell) in missing or fold(cell, keep_padding=False) in unpadded:
                del counts[cell]
    return counts


def _refuse_dates(words: Counter[str], known: int) -> None:
    if 2 * sum(count for word, count in words.items() if is_date(word)) > known:
        raise UnusableColumn(_DATED)


def _refuse_numeric_dates(
    name: str, numbers: Floats, missing: frozenset[float] = frozenset()
) -> None:
    if are_dates(name, numbers[~np.isin(numbers, list(missing))] if missing else numbers):
        raise UnusableColumn(f"{_DATED} If they are not dates, give it a `kind` under `variables`.")


def _refuse_many_words(column: ParsedColumn) -> None:
    """A fast path: notes, dates and identifiers show in a column's first distinct texts."""
    if len(column.texts) <= MAX_STATES:
        return
    texts = {code: cell for code, cell in column.texts.items() if cell}
    text_rows = 0 if column.declares_states else column.counts[list(texts)].sum()
    if len(texts) > len(column.codes) - text_rows:
        first = list(texts.values())[: 10 * MAX_STATES]  # allows ten spellings of each
        words = Counter(map(text, first[:20]))  # enough for a vote on dates
        distinct = {cell.strip().casefold() for cell in first} - UNKNOWN_IN_TABLES
        if len(distinct) > MAX_STATES and not any(map(span, words)):
            _refuse_dates(words, words.total())
            raise UnusableColumn(_FREE_TEXT)


def _refuse_free_text(counts: Counter[str]) -> None:
    """Refuse values that are too many, average under two rows each, or are mostly singletons."""
    distinct, rows = len(counts), counts.total()
    singletons = sum(count == 1 for count in counts.values())
    if (
        distinct > MAX_STATES
        or (distinct > 2 * MAX_CODES and 2 * distinct > rows)
        or (singletons > _FEW_TEXTS and 2 * singletons > rows)
    ):
        raise UnusableColumn(_FREE_TEXT)


def _read_strictly(column: ParsedColumn, variable: Variable) -> Floats:
    values, invalid = column.read(variable)
    if invalid:
        raise InvalidInput(
            f"{invalid.error()} Correct the cell or, in the study, list the value under the "
            "variable's `missing`, list all of its `states`, or `ignore` the column.",
            fields=[variable.name],
        )
    return values

"""Findings that tell the diagnosis too well: by being recorded at all, or by their value."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Category, Codebook, Variable
from priora.codebook.headings import words_in
from priora.numerics.arrays import Floats, Indices
from priora.scores import binary_auc
from priora.screening.cautions import LEAST_ROWS, Caution
from priora.screening.placeholders import recorded
from priora.text.phrases import listed

NEAR_PERFECT = 0.97
"""The AUC from which one finding alone is pointed out."""

_THE_LABEL = 0.99
"""The gap between classes from which a column of ticks is the label under another name."""

_ROWS_PER_CLASS = 2000
_RARE = 4
"""States with fewer rows are judged as one. Each alone would fit its few labels by chance."""

_SPAN = r"(time|days|weeks|months|years)"
_FOLLOW_UP = re.compile(
    rf"\b(follow ?up|survival|surv|fu|os|pfs|dfs|rfs) ?{_SPAN}\b|\b{_SPAN} (of )?follow ?up\b"
    rf"|\b{_SPAN} (to|until) (death|event|relapse|recurrence|progression|last)\b|^follow ?up$"
)
_EVENT = re.compile(r"\b(death|dead|died|event|status|cens\w*|relapse|recurrence|surviv\w*)\b")


def presence_leaks(codebook: Codebook, values: Floats, labels: Indices) -> dict[str, str]:
    """The findings whose mere presence gives the label away, each with the reason.

    Either one class alone has the finding, so that its values can tell no classes apart, or some
    classes nearly always have it and the others nearly never. Chance must be ruled out.
    Ticks whose `blank` is declared are a sign like any other, unless they repeat the label.
    """
    leaks = {}
    for finding, having, (high, low), account in _uneven_recording(codebook, values, labels):
        exclusive = np.count_nonzero(having) == 1 and low <= 0.05 * high
        if not exclusive and high - low < 0.85:
            continue
        reason = f"Its mere presence gives the label away: {account}."
        if not _is_ticks(finding) or high - low >= _THE_LABEL:
            also = "" if finding.blank else ", and give it a `blank` if an empty cell has a meaning"
            remedy = f"If it is known before the diagnosis, list it under `keep`{also}."
            leaks[finding.name] = f"{reason} {remedy}"
        elif finding.blank is None:
            leaks[finding.name] = f"{reason} {blank_remedy(finding)}"
    return leaks


def blank_remedy(ticks: Variable) -> str:
    example = f'{ticks.name}: {{blank: "no"}}'
    return f"If an empty cell means no, say so under `variables`, as in `{example}`."


def _is_ticks(finding: Variable) -> bool:
    """Whether a finding has only one state besides its blank."""
    return isinstance(finding, Category) and len({*finding.states} - {finding.blank}) == 1


def suspects(codebook: Codebook, values: Floats, labels: Indices) -> Iterator[Caution]:
    """Findings that stay in the model, but may be consequences of the diagnosis."""
    advice = "Check that it is known before the diagnosis; if not, list it under `ignore`."
    for finding, _, (high, low), account in _uneven_recording(codebook, values, labels):
        if high - low >= 0.5 and not (finding.blank and _is_ticks(finding)):
            name = finding.name
            message = f"Whether {name!r} is known says much of the label: {account}. {advice}"
            yield Caution("uneven_recording", message, (name,))
    for name in _follow_ups(codebook):
        message = (
            f"{name!r} is named like the length of follow-up, which the outcome itself cuts "
            f"short, so it may raise the scores falsely. It was kept. {advice}"
        )
        yield Caution("follow_up", message, (name,))
    areas = _separations(codebook, values, labels).max(axis=1)
    names = list(codebook.position)
    strong = sorted(
        (-area, name) for area, name in zip(areas, names, strict=True) if area >= NEAR_PERFECT
    )
    if strong:
        best, columns = -strong[0][0], tuple(name for _, name in strong)
        yield Caution(
            "near_perfect",
            f"{listed(columns, 12)}: {'each is ' if len(columns) > 1 else ''}a near-perfect "
            f"predictor, which alone tells a class from the rest with an AUC of up to {best:.3f}. "
            f"It was kept. {advice}",
            columns,
        )


def _follow_ups(codebook: Codebook) -> Iterator[str]:
    """A bare `time` or `OS` is one too, where the target is named like an event."""
    of_events = _EVENT.search(words_in(codebook.target.name))
    for finding in codebook.findings:
        words = "" if isinstance(finding, Category) else words_in(finding.name)
        if _FOLLOW_UP.search(words) or (of_events and words in ("time", "os", "pfs", "dfs", "rfs")):
            yield finding.name


def _separations(codebook: Codebook, values: Floats, labels: Indices) -> Floats:
    """The AUC of each finding alone for each class, findings by classes; 0.5 if not tried."""
    classes = len(codebook.target.states)
    members = [np.flatnonzero(labels == k) for k in range(classes)]
    rows = np.concatenate([each[:: len(each) // _ROWS_PER_CLASS + 1] for each in members])
    judged = [
        k for k in range(classes) if LEAST_ROWS <= len(members[k]) <= len(labels) - LEAST_ROWS
    ]
    outcomes = {k: labels[rows] == k for k in (judged[:1] if classes == 2 else judged)}
    areas = np.full((len(codebook.findings), classes), 0.5)
    for column, finding in enumerate(codebook.findings):
        sample = values[rows, column]
        unknown = ~np.isfinite(sample)
        if unknown.all():
            continue
        for k, is_case in outcomes.items():
            if isinstance(finding, Category):
                states = finding.encode(sample) + 2
                states[np.bincount(states)[states] < _RARE] = 0
                risks = (np.bincount(states, is_case) / np.bincount(states).clip(1))[states]
            else:
                risks = np.where(unknown, np.median(sample[~unknown]), sample)
            areas[column, k] = 0.5 + abs(binary_auc(is_case, risks) - 0.5)
    return areas


def _uneven_recording(
    codebook: Codebook, values: Floats, labels: Indices
) -> Iterator[tuple[Variable, NDArray[np.bool_], tuple[float, float], str]]:
    """Findings that some classes have much more often than the others, beyond chance.

    With each come those classes, the share that has it among them and among the rest, and words.
    """
    sizes = np.bincount(labels, minlength=len(codebook.target.states))
    for finding, its_values in zip(codebook.findings, values.T, strict=True):
        if (present := recorded(finding, its_values)).all():
            continue
        known = np.bincount(labels[present], minlength=len(sizes))
        rates = known / sizes.clip(1)
        having = rates > rates[sizes >= min(5, int(sizes.max()))].max() / 2
        table = np.array(
            [[n[side].sum() for n in (known, sizes - known)] for side in (having, ~having)]
        )
        if table.sum(axis=1).all() and _beyond_chance(table, len(codebook.findings)):
            high, low = table[:, 0] / table.sum(axis=1)
            classes = listed([codebook.target.states[k] for k in np.flatnonzero(having)])
            account = f"it is recorded for {high:.0%} of class {classes} and {low:.0%} of the rest"
            yield finding, having, (high, low), account


def _beyond_chance(table: NDArray[np.int64], tests: int) -> bool:
    """Whether a 2 by 2 table's likelihood ratio is past 1,000 for each test made."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    filled = table > 0
    return bool(table[filled] @ np.log(table[filled] / expected[filled]) > np.log(1000 * tests))

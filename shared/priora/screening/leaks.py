"""Target leakage: findings that reveal the diagnosis by their presence or their value."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from priora.codebook import Category, Codebook, Variable
from priora.codebook.column_names import words_in
from priora.numerics.arrays import Floats, Indices
from priora.scores import binary_auc
from priora.screening.cautions import MIN_CLASS_ROWS, Caution
from priora.screening.placeholders import recorded
from priora.text.phrases import listed

_NEAR_PERFECT_AUC = 0.97
"""Few single findings reach it honestly. Some do, so it brings only a caution."""

_CAUTION_GAP, _LEAK_GAP = 0.5, 0.85
"""Differences between classes in how often a finding is recorded. Selective testing can explain
the first, which brings a caution. At the second, presence nearly is the label."""

_EXCLUSIVE_RATIO = 0.05  # a finding of one class alone, allowing for a few stray entries
_MIN_LIKELIHOOD_RATIO = 1000  # strict, since a false alarm drops a finding

_LABEL_COPY_GAP = 0.99
"""A checkbox may be a strong sign, so it leaks only if it is the label under another name."""

_ROWS_PER_CLASS = 2000  # bounds the cost, and leaves an AUC's standard error under 0.01
_MIN_STATE_ROWS = 4
"""States with fewer rows are pooled. Each alone would fit its few labels by chance."""

_SPAN = r"(time|days|weeks|months|years)"
_FOLLOW_UP = re.compile(
    rf"\b(follow ?up|survival|surv|fu|os|pfs|dfs|rfs) ?{_SPAN}\b|\b{_SPAN} (of )?follow ?up\b"
    rf"|\b{_SPAN} (to|until) (death|event|relapse|recurrence|progression|last)\b|^follow ?up$"
)
_EVENT = re.compile(r"\b(death|dead|died|event|status|cens\w*|relapse|recurrence|surviv\w*)\b")


def presence_leaks(codebook: Codebook, values: Floats, labels: Indices) -> dict[str, str]:
    """The findings whose mere presence reveals the label, each with the reason.

    Either one class alone has the finding, so that its values cannot separate classes, or some
    classes nearly always have it and the others nearly never. The gap must be significant.
    A checkbox whose `blank` is declared is an ordinary finding, unless it repeats the label.
    """
    leaks = {}
    for finding, having, (high, low), summary in _uneven_recording(codebook, values, labels):
        exclusive = np.count_nonzero(having) == 1 and low <= _EXCLUSIVE_RATIO * high
        if not exclusive and high - low < _LEAK_GAP:
            continue
        reason = f"Its mere presence gives the label away: {summary}."
        if not _is_checkbox(finding) or high - low >= _LABEL_COPY_GAP:
            also = "" if finding.blank else ", and give it a `blank` if an empty cell has a meaning"
            remedy = f"If it is known before the diagnosis, list it under `keep`{also}."
            leaks[finding.name] = f"{reason} {remedy}"
        elif finding.blank is None:
            leaks[finding.name] = f"{reason} {blank_remedy(finding)}"
    return leaks


def blank_remedy(checkbox: Variable) -> str:
    example = f'{checkbox.name}: {{blank: "no"}}'
    return f"If an empty cell means no, say so under `variables`, as in `{example}`."


def _is_checkbox(finding: Variable) -> bool:
    """Whether a finding has only one state besides its blank."""
    return isinstance(finding, Category) and len({*finding.states} - {finding.blank}) == 1


def leak_cautions(codebook: Codebook, values: Floats, labels: Indices) -> Iterator[Caution]:
    """Findings that stay in the model, but may be consequences of the diagnosis."""
    advice = "Check that it is known before the diagnosis; if not, list it under `ignore`."
    for finding, _, (high, low), summary in _uneven_recording(codebook, values, labels):
        if high - low >= _CAUTION_GAP and not (finding.blank and _is_checkbox(finding)):
            name = finding.name
            message = f"Whether {name!r} is known says much of the label: {summary}. {advice}"
            yield Caution("uneven_recording", message, (name,))
    for name in _follow_ups(codebook):
        message = (
            f"{name!r} is named like the length of follow-up, which the outcome itself cuts "
            f"short, so it may raise the scores falsely. It was kept. {advice}"
        )
        yield Caution("follow_up", message, (name,))
    areas = _univariate_aucs(codebook, values, labels).max(axis=1)
    named = zip(areas, codebook.position, strict=True)
    if strong := sorted((-area, name) for area, name in named if area >= _NEAR_PERFECT_AUC):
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


def _univariate_aucs(codebook: Codebook, values: Floats, labels: Indices) -> Floats:
    """The AUC of each finding alone for each class, findings by classes; 0.5 if not tried."""
    classes = len(codebook.target.states)
    members = [np.flatnonzero(labels == k) for k in range(classes)]
    rows = np.concatenate([each[:: len(each) // _ROWS_PER_CLASS + 1] for each in members])
    sizes = np.bincount(labels, minlength=classes)
    judged = np.flatnonzero(np.minimum(sizes, len(labels) - sizes) >= MIN_CLASS_ROWS)
    outcomes = {k: labels[rows] == k for k in (judged[:1] if classes == 2 else judged)}
    areas = np.full((len(codebook.findings), classes), 0.5)
    for column, finding in enumerate(codebook.findings):
        sample = values[rows, column]
        unknown = ~np.isfinite(sample)
        if unknown.all():
            continue
        for k, is_case in outcomes.items():
            if isinstance(finding, Category):
                states = finding.encode(sample) + 2  # 0 is for rare states, and 1 for unknown
                states[np.bincount(states)[states] < _MIN_STATE_ROWS] = 0
                risks = (np.bincount(states, is_case) / np.bincount(states).clip(1))[states]
            else:
                risks = np.where(unknown, np.median(sample[~unknown]), sample)
            areas[column, k] = 0.5 + abs(binary_auc(is_case, risks) - 0.5)
    return areas


def _uneven_recording(
    codebook: Codebook, values: Floats, labels: Indices
) -> Iterator[tuple[Variable, NDArray[np.bool_], tuple[float, float], str]]:
    """Findings that some classes have much more often than the others, beyond chance.

    Each comes with those classes, its rate among them and among the rest, and a sentence.
    """
    sizes = np.bincount(labels, minlength=len(codebook.target.states))
    for finding, column in zip(codebook.findings, values.T, strict=True):
        if (present := recorded(finding, column)).all():
            continue
        known = np.bincount(labels[present], minlength=len(sizes))
        rates = known / sizes.clip(1)
        # A class of under five rows has too noisy a rate to set the scale.
        having = rates > rates[sizes >= min(5, int(sizes.max()))].max() / 2
        table = np.array(
            [[n[side].sum() for n in (known, sizes - known)] for side in (having, ~having)]
        )
        if table.sum(axis=1).all() and _is_significant(table, len(codebook.findings)):
            high, low = table[:, 0] / table.sum(axis=1)
            classes = listed([codebook.target.states[k] for k in np.flatnonzero(having)])
            summary = f"it is recorded for {high:.0%} of class {classes} and {low:.0%} of the rest"
            yield finding, having, (high, low), summary


def _is_significant(table: NDArray[np.int64], tests: int) -> bool:
    """A likelihood-ratio test of independence in a 2 by 2 table, with Bonferroni's correction."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return bool(rel_entr(table, expected).sum() > np.log(_MIN_LIKELIHOOD_RATIO * tests))

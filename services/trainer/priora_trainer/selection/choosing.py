"""Joins the method and the search that a study's selection names."""

import hashlib
from collections.abc import Iterator

import numpy as np

from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import reproducibly, sample
from priora_trainer.selection.filters import correlation_merit, discretise, information_gains
from priora_trainer.selection.searches import search
from priora_trainer.selection.wrappers import wrapper_merit

_MOST_SEARCHED = 100
_MOST_WRAPPED_ROWS = 2000

_MOST_REMEMBERED = 4096
_wrapped: dict[bytes, list[str]] = {}
"""Wrappers' choices by the digest of their input, since every classifier of a fold asks again."""


def select_findings(cohort: Cohort, selection: Selection | None, seed: int) -> tuple[str, ...]:
    """The names of at least one finding, in the codebook's order. Components use them all.

    Findings are tried in the order of their names, so the table's order cannot break a tie.
    """
    names = sorted(cohort.codebook.position)
    if not selection or selection.method in ("none", "pca") or min(len(names), len(cohort)) < 2:
        chosen = names
    elif selection.method == "information_gain":
        chosen = _most_informative(cohort, names, selection.count)
    else:
        if len(names) > _MOST_SEARCHED:
            names = _most_informative(cohort, names, _MOST_SEARCHED)
        choose = _correlate if selection.method == "cfs" else _wrap
        chosen = choose(cohort, names, selection, seed)
    return tuple(sorted(chosen, key=cohort.codebook.position.__getitem__))


def selection_bounds(cohort: Cohort, selection: Selection | None) -> Iterator[str]:
    """A sentence for each way in which `select_findings` bounds its work on this cohort."""
    method = selection and selection.method
    if method in ("cfs", "wrapper") and len(cohort.codebook.findings) > _MOST_SEARCHED:
        yield f"Selection searched the {_MOST_SEARCHED} findings of highest information gain."
    if method == "wrapper" and len(cohort) > _MOST_WRAPPED_ROWS:
        yield f"The wrapper judged subsets on a stratified sample of {_MOST_WRAPPED_ROWS:,} rows."


def _most_informative(cohort: Cohort, names: list[str], count: int | None) -> list[str]:
    """The best `count`, or else all that gain anything."""
    gains = information_gains(discretise(cohort, names), cohort.labels).round(12)
    best = np.argsort(-gains, kind="stable")[: count or max(np.count_nonzero(gains), 1)]
    return sorted(names[index] for index in best)


def _correlate(cohort: Cohort, names: list[str], selection: Selection, seed: int) -> list[str]:
    merit = correlation_merit(discretise(cohort, names), cohort.labels)
    return [names[index] for index in search(merit, len(names), selection, seed)]


def _wrap(cohort: Cohort, names: list[str], selection: Selection, seed: int) -> list[str]:
    cohort = sample(cohort, _MOST_WRAPPED_ROWS, seed)
    question = repr((cohort.codebook, names, selection, seed)).encode()
    arrays = (array.tobytes() for array in (cohort.values, cohort.labels, cohort.groups))
    digest = hashlib.sha256(b"".join([question, *arrays])).digest()
    if (chosen := _wrapped.get(digest)) is None:
        with reproducibly():
            merit = wrapper_merit(cohort, names, selection, seed)
            chosen = [names[index] for index in search(merit, len(names), selection, seed)]
        if len(_wrapped) >= _MOST_REMEMBERED:
            _wrapped.clear()
        _wrapped[digest] = chosen
    return chosen

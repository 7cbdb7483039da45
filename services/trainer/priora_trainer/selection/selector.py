"""Runs the method and the search that a study's selection names."""

import hashlib
from collections.abc import Iterator

import numpy as np
from cachetools import LRUCache

from priora.study.baselines import Selection
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import single_threaded, stratified_sample
from priora_trainer.selection.filters import correlation_merit, discretise, information_gains
from priora_trainer.selection.searches import search
from priora_trainer.selection.wrappers import wrapper_merit

_MAX_FINDINGS = 100
"""Each step of a search tries every finding, so a wider table is first cut to a shortlist."""

_MAX_WRAPPER_ROWS = 2000
"""A wrapper cross-validates every subset, so it trades the precision of its scores for time."""

_CACHE_SIZE = 4096  # only a bound on a long-lived worker's memory
_wrapper_cache: LRUCache[bytes, list[str]] = LRUCache(_CACHE_SIZE)
"""Wrappers' choices by the digest of their input, since every classifier of a fold asks again."""


def select_findings(cohort: Cohort, selection: Selection | None, seed: int) -> tuple[str, ...]:
    """The names of at least one finding, in the codebook's order. PCA keeps them all.

    Findings are tried in the order of their names, so the table's order cannot break a tie.
    """
    names = sorted(cohort.codebook.position)
    if not selection or selection.method in ("none", "pca") or min(len(names), len(cohort)) < 2:
        chosen = names
    elif selection.method == "information_gain":
        chosen = _most_informative(cohort, names, selection.count)
    else:
        if len(names) > _MAX_FINDINGS:
            names = _most_informative(cohort, names, _MAX_FINDINGS)
        choose = _select_by_cfs if selection.method == "cfs" else _select_by_wrapper
        chosen = choose(cohort, names, selection, seed)
    return tuple(sorted(chosen, key=cohort.codebook.position.__getitem__))


def selection_notes(cohort: Cohort, selection: Selection | None) -> Iterator[str]:
    """A sentence for each way in which `select_findings` bounds its work on this cohort."""
    method = selection and selection.method
    if method in ("cfs", "wrapper") and len(cohort.codebook.findings) > _MAX_FINDINGS:
        yield f"Selection searched the {_MAX_FINDINGS} findings of highest information gain."
    if method == "wrapper" and len(cohort) > _MAX_WRAPPER_ROWS:
        yield f"The wrapper judged subsets on a stratified sample of {_MAX_WRAPPER_ROWS:,} rows."


def _most_informative(cohort: Cohort, names: list[str], count: int | None) -> list[str]:
    """The best `count`, or else all with any gain. Rounding makes equal gains tie exactly."""
    gains = information_gains(discretise(cohort, names), cohort.labels).round(12)
    best = np.argsort(-gains, kind="stable")[: count or max(np.count_nonzero(gains), 1)]
    return sorted(names[index] for index in best)


def _select_by_cfs(cohort: Cohort, names: list[str], selection: Selection, seed: int) -> list[str]:
    merit = correlation_merit(discretise(cohort, names), cohort.labels)
    return [names[index] for index in search(merit, len(names), selection, seed)]


def _select_by_wrapper(
    cohort: Cohort, names: list[str], selection: Selection, seed: int
) -> list[str]:
    cohort = stratified_sample(cohort, _MAX_WRAPPER_ROWS, seed)
    arguments = repr((cohort.codebook, names, selection, seed)).encode()
    arrays = (array.tobytes() for array in (cohort.values, cohort.labels, cohort.groups))
    digest = hashlib.sha256(b"".join([arguments, *arrays])).digest()
    if (chosen := _wrapper_cache.get(digest)) is None:
        with single_threaded():
            merit = wrapper_merit(cohort, names, selection, seed)
            chosen = [names[index] for index in search(merit, len(names), selection, seed)]
        _wrapper_cache[digest] = chosen
    return chosen

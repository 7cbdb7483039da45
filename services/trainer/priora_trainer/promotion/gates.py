"""What a version must pass to be promoted to production."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priora.diagnosis import diagnose
from priora.errors import Damaged, InvalidInput, PrioraError
from priora.numerics.arrays import Floats
from priora.registry import Registry
from priora.registry.database import Document, Paging
from priora.registry.predictions import Prediction, Search
from priora.registry.versions import Version
from priora.scores import auc
from priora.scores.summary import LEAST_PROBABILITY, surprises
from priora_trainer.promotion.comparison import Answers, Contender

FEWEST_ROWS = 30
EQUAL, WORSE = 0.02, 0.15
"""Shares of the base rate's log loss. A version that loses less than the first counts as equal,
and one that loses more than the second as worse. In between, two standard errors decide."""
MOST_AUC_LOST = 0.1
RECENT_RECORDS = 1000


def run_gates(registry: Registry, version: Version, serving: Version | None) -> list[Document]:
    new = Contender(registry, version)
    gates = [_beats_base_rate(new)]
    if serving and serving.number != version.number:
        try:
            live = Contender(registry, serving)
            gates += [_no_worse(new, live), _accepts_traffic(registry, new, live)]
        except Damaged as damage:  # an override must still get past a broken production version
            gates.append(_gate("no_worse", False, f"The two cannot be compared. {damage}"))
    return gates


def _beats_base_rate(new: Contender) -> Document:
    if (answers := new.held_out) is None:
        detail = f"{new.version} was never validated on a cohort, so only an admin can promote it."
        return _gate("base_rate", False, detail)
    loss, base = _losses(answers), _base_rate_losses(answers)
    gain, error = _mean_and_error(base - loss, answers.groups)
    detail = (
        f"In cross-validation {new.version} has a log loss of {loss.mean():.3f}, and the base rate "
        f"alone {base.mean():.3f}: {'better' if gain > error else 'no better'}, given a standard "
        f"error of {error:.3f}."
    )
    figures = {"log_loss": loss.mean(), "base_rate": base.mean(), "standard_error": error}
    return _gate("base_rate", gain > error, detail, **figures)


def _no_worse(new: Contender, live: Contender) -> Document:
    ours, theirs = new.held_out, live.answers_on(new)
    if ours is None or theirs is None:
        detail = f"{new.version} has no stored cohort on which to compare it with {live.version}."
        return _gate("no_worse", False, detail)
    rows, which = ~theirs.in_cohort, "rows that neither was fitted on"
    if np.count_nonzero(rows) < FEWEST_ROWS:
        rows, which = np.ones_like(rows), "rows, each held out of both fits"
    loss, live_loss = _losses(ours)[rows], _losses(theirs)[rows]
    excess, error = _mean_and_error(loss - live_loss, ours.groups[rows])
    scale = _base_rate_losses(ours).mean()
    passed = excess <= np.clip(2 * error, EQUAL * scale, WORSE * scale)
    detail = (
        f"On {len(loss):,} {which}, {new.version} has a log loss of {loss.mean():.3f} and "
        f"{live.version} {live_loss.mean():.3f}: {'no worse' if passed else 'worse'}, given a "
        f"standard error of {error:.3f}."
    )
    figures = {"log_loss": loss.mean(), "live": live_loss.mean(), "standard_error": error}
    if collapse := _collapse(new, live):
        passed, detail = False, f"{detail} {collapse}"
    return _gate("no_worse", passed, detail, rows=len(loss), **figures)


def _collapse(new: Contender, live: Contender) -> str | None:
    """A cohort with swapped labels or changed units agrees with itself, and not with the last."""
    ours, theirs = new.answers_on(live), live.held_out
    if ours is None or theirs is None or np.count_nonzero(~ours.in_cohort) < FEWEST_ROWS:
        return None
    rows = ~ours.in_cohort & (ours.labels >= 0)
    if not rows.any():
        return f"It has none of the classes of {live.version}."
    area, live_area = (auc(each.labels[rows], each.probabilities[rows]) for each in (ours, theirs))
    if not area < live_area - MOST_AUC_LOST:
        return None
    return (
        f"On the cohort of {live.version} its AUC is only {area:.2f}, against {live_area:.2f}. "
        "Check that labels and units mean the same in both."
    )


def _accepts_traffic(registry: Registry, new: Contender, live: Contender) -> Document:
    recent = registry.predictions.page(Search(model=new.version.model), Paging(RECENT_RECORDS))
    pairs = zip(_faults(new, recent.items), _faults(live, recent.items), strict=True)
    refused = [ours for ours, theirs in pairs if ours and not theirs]
    detail = (
        f"{new.version} would refuse {len(refused):,} of the {len(recent.items):,} latest requests"
    )
    detail += f", because of {', '.join(sorted(set().union(*refused)))}." if refused else "."
    return _gate("accepts_traffic", not refused, detail, refused=len(refused), of=len(recent.items))


def _faults(contender: Contender, requests: Sequence[Prediction]) -> Iterator[set[str]]:
    """The names of what a version would refuse in each request. Messages would quote values."""
    model, version = contender.model, contender.version
    variables = version.provenance.get("study", {}).get("variables") or {}
    reads_fhir = any(declared and declared.get("fhir") for declared in variables.values())
    for request, answer in zip(
        requests, diagnose(model, [r.record for r in requests]), strict=True
    ):
        options = request.options or {}
        faults = set(answer.fields or ["record"]) if isinstance(answer, PrioraError) else set()
        if options.get("classifier") not in (None, *version.baselines):
            faults.add("classifier")
        if request.source and not reads_fhir:
            faults.add("FHIR")
        try:
            diagnose(model, [], prevalence=options.get("prevalence"))
        except InvalidInput:
            faults.add("prevalence")
        yield faults


def _losses(answers: Answers) -> Floats:
    losses = surprises(answers.labels, answers.probabilities)
    return np.where(answers.labels < 0, -np.log(LEAST_PROBABILITY), losses)


def _base_rate_losses(answers: Answers) -> Floats:
    shares = np.bincount(answers.labels) / len(answers.labels)
    return np.asarray(-np.log(shares[answers.labels]))


def _mean_and_error(differences: Floats, groups: NDArray[np.intp]) -> tuple[float, float]:
    """The standard error takes each group, and not each row, as one draw."""
    mean = float(differences.mean())
    return mean, float(np.linalg.norm(np.bincount(groups, differences - mean)) / len(differences))


def _gate(name: str, passed: Any, detail: str, **figures: Any) -> Document:
    plain = {
        key: value if isinstance(value, int) else float(value) for key, value in figures.items()
    }
    return {"gate": name, "passed": bool(passed), "detail": detail, "figures": plain}

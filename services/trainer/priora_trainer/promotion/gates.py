"""The promotion gates: `base_rate`, `no_worse` and `accepts_traffic`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from priora.diagnosis import diagnose
from priora.errors import Damaged, InvalidInput, PrioraError
from priora.numerics.arrays import Floats, Indices
from priora.registry import Registry
from priora.registry.database import Document, Paging
from priora.registry.predictions import Prediction, PredictionFilter
from priora.registry.versions import Version
from priora.scores import auc
from priora.scores.summary import MIN_PROBABILITY, log_losses
from priora_trainer.promotion.comparison import ComparedVersion, ScoredRows

_MIN_ROWS = 30  # the rule of thumb for trusting a standard error
_MIN_MARGIN, _MAX_MARGIN = 0.02, 0.15
"""Bounds on the non-inferiority margin of two standard errors, as shares of the base rate's log
loss. They keep a large cohort from refusing a tiny loss, and a small one from passing any."""
_MAX_AUC_DROP = 0.1  # a whole letter grade, to leave room for a change of case mix
_RECENT_REQUESTS = 1000  # more would catch rarer fields, and slow each promotion


def run_gates(registry: Registry, version: Version, serving: Version | None) -> list[Document]:
    new = ComparedVersion(registry, version)
    gates = [_beats_base_rate(new)]
    if serving and serving.number != version.number:
        try:
            live = ComparedVersion(registry, serving)
            gates += [_no_worse(new, live), _accepts_traffic(registry, new, live)]
        except Damaged as damage:  # an override must still get past a broken production version
            gates.append(_gate("no_worse", False, f"The two cannot be compared. {damage}"))
    return gates


def _beats_base_rate(new: ComparedVersion) -> Document:
    if (scored := new.held_out) is None:
        detail = f"{new.version} was never validated on a cohort, so only an admin can promote it."
        return _gate("base_rate", False, detail)
    loss, base = _losses(scored), _base_rate_losses(scored)
    gain, error = _mean_and_error(base - loss, scored.groups)
    detail = (
        f"In cross-validation {new.version} has a log loss of {loss.mean():.3f}, and the base rate "
        f"alone {base.mean():.3f}: {'better' if gain > error else 'no better'}, given a standard "
        f"error of {error:.3f}."
    )
    figures = {"log_loss": loss.mean(), "base_rate": base.mean(), "standard_error": error}
    return _gate("base_rate", gain > error, detail, **figures)


def _no_worse(new: ComparedVersion, live: ComparedVersion) -> Document:
    ours, theirs = new.held_out, live.predict_cohort_of(new)
    if ours is None or theirs is None:
        detail = f"{new.version} has no stored cohort on which to compare it with {live.version}."
        return _gate("no_worse", False, detail)
    rows, which = ~theirs.in_cohort, "rows that neither was fitted on"
    if np.count_nonzero(rows) < _MIN_ROWS:
        rows, which = np.ones_like(rows), "rows, each held out of both fits"
    loss, live_loss = _losses(ours)[rows], _losses(theirs)[rows]
    excess, error = _mean_and_error(loss - live_loss, ours.groups[rows])
    scale = _base_rate_losses(ours).mean()
    passed = excess <= np.clip(2 * error, _MIN_MARGIN * scale, _MAX_MARGIN * scale)
    detail = (
        f"On {len(loss):,} {which}, {new.version} has a log loss of {loss.mean():.3f} and "
        f"{live.version} {live_loss.mean():.3f}: {'no worse' if passed else 'worse'}, given a "
        f"standard error of {error:.3f}."
    )
    figures = {"log_loss": loss.mean(), "live": live_loss.mean(), "standard_error": error}
    if drop := _auc_drop(new, live):
        passed, detail = False, f"{detail} {drop}"
    return _gate("no_worse", passed, detail, rows=len(loss), **figures)


def _auc_drop(new: ComparedVersion, live: ComparedVersion) -> str | None:
    """Swapped labels or changed units pass cross-validation, but fail on production's cohort."""
    ours, theirs = new.predict_cohort_of(live), live.held_out
    if ours is None or theirs is None or np.count_nonzero(~ours.in_cohort) < _MIN_ROWS:
        return None
    rows = ~ours.in_cohort & (ours.labels >= 0)
    if not rows.any():
        return f"It has none of the classes of {live.version}."
    new_auc, live_auc = (auc(x.labels[rows], x.probabilities[rows]) for x in (ours, theirs))
    if not new_auc < live_auc - _MAX_AUC_DROP:
        return None
    return (
        f"On the cohort of {live.version} its AUC is only {new_auc:.2f}, against {live_auc:.2f}. "
        "Check that labels and units mean the same in both."
    )


def _accepts_traffic(registry: Registry, new: ComparedVersion, live: ComparedVersion) -> Document:
    recent = registry.predictions.page(
        PredictionFilter(model=new.version.model), Paging(_RECENT_REQUESTS)
    )
    pairs = zip(_refusals(new, recent.items), _refusals(live, recent.items), strict=True)
    refused = [ours for ours, theirs in pairs if ours and not theirs]
    detail = (
        f"{new.version} would refuse {len(refused):,} of the {len(recent.items):,} latest requests"
    )
    detail += f", because of {', '.join(sorted(set().union(*refused)))}." if refused else "."
    return _gate("accepts_traffic", not refused, detail, refused=len(refused), of=len(recent.items))


def _refusals(each: ComparedVersion, requests: Sequence[Prediction]) -> Iterator[set[str]]:
    """The names of each request's refused fields. Messages would quote patients' values."""
    model, version = each.model, each.version
    variables = version.provenance.get("study", {}).get("variables") or {}
    reads_fhir = any(declared and declared.get("fhir") for declared in variables.values())
    replies = diagnose(model, [request.record for request in requests])
    for request, reply in zip(requests, replies, strict=True):
        options = request.options or {}
        fields = set(reply.fields or ["record"]) if isinstance(reply, PrioraError) else set()
        if options.get("classifier") not in (None, *version.baselines):
            fields.add("classifier")
        if request.source and not reads_fhir:
            fields.add("FHIR")
        try:
            diagnose(model, [], prevalence=options.get("prevalence"))
        except InvalidInput:
            fields.add("prevalence")
        yield fields


def _losses(scored: ScoredRows) -> Floats:
    losses = log_losses(scored.labels, scored.probabilities)
    return np.where(scored.labels < 0, -np.log(MIN_PROBABILITY), losses)


def _base_rate_losses(scored: ScoredRows) -> Floats:
    shares = np.bincount(scored.labels) / len(scored.labels)
    return np.asarray(-np.log(shares[scored.labels]))


def _mean_and_error(differences: Floats, groups: Indices) -> tuple[float, float]:
    """The mean and its cluster-robust standard error."""
    mean = float(differences.mean())
    return mean, float(np.linalg.norm(np.bincount(groups, differences - mean)) / len(differences))


def _gate(name: str, passed: Any, detail: str, **figures: Any) -> Document:
    plain = {key: x if isinstance(x, int) else float(x) for key, x in figures.items()}
    return {"gate": name, "passed": bool(passed), "detail": detail, "figures": plain}

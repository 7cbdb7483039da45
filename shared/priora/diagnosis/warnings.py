"""Warnings about a record: values outside the training range, and conflicting findings."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from priora.codebook import BLANK, Codebook, Measurement
from priora.codebook.records import ParsedRecord
from priora.model import Model
from priora.numerics.arrays import Floats
from priora.numerics.kernels import kernel

_NAMED_FINDINGS = 3  # keeps the message short


def warning(code: str, fields: Iterable[str], message: str) -> dict[str, Any]:
    return {"code": code, "fields": list(fields), "message": message}


def outside_training_range(codebook: Codebook, record: ParsedRecord) -> Iterator[dict[str, Any]]:
    for column, value in record.items():
        finding = codebook.findings[int(column)] if value else None
        if not (value and isinstance(finding, Measurement) and finding.seen):
            continue
        if value[1] < finding.seen[0] or finding.seen[1] < value[0] < BLANK:
            seen = f"{finding.seen[0]:g} to {finding.seen[1]:g} {finding.unit or ''}".strip()
            yield warning(
                "outside_training_range",
                [finding.name],
                f"{finding.name} is outside the range of the training rows, {seen}, so the model "
                "has seen no such patient. Check the value and its unit.",
            )


def conflicts(model: Model, spans: Floats) -> dict[int, dict[str, Any]]:
    """Warnings, by row, for findings that are far rarer together than apart (Jensen's measure).

    The exact measure is computed only for rows whose naive Bayes approximation exceeds half the
    limit.
    """
    if (table := model.likelihoods_and_marginals) is None:
        message = "The network is too large to check the findings for conflict."
        return {row: warning("conflict_not_checked", [], message) for row in range(len(spans))}
    marginals, limit = model.states.sums(table, spans), model.conflict_limit
    measures = enumerate(_naive_conflict(marginals, model.base_rate).tolist())
    if not (suspects := [row for row, measure in measures if measure > limit / 2]):
        return {}
    return {
        row: _conflict_warning(model, marginals[row])
        for row, measure in zip(suspects, conflict(model, spans[suspects]).tolist(), strict=True)
        if measure > limit
    }


def conflict(model: Model, spans: Floats) -> Floats:
    """Jensen's conflict measure, ln(product of P(finding) / P(all findings)). It is NaN if the
    findings are impossible or the network is too large."""
    if (table := model.likelihoods_and_marginals) is None:
        return np.full(len(spans), np.nan)
    chances = model.states.sums(table[:, -1:].copy(), spans)[:, :, 0]
    apart, together = np.log(chances + (chances == 0)).sum(axis=1), model.log_probabilities(spans)
    return np.where(together > -np.inf, apart - together, np.nan)


@kernel
def _naive_conflict(marginals: Floats, base_rate: Floats) -> Floats:
    """The same measure if findings were independent within each class.

    `marginals` is rows by findings by P(finding | each class), then P(finding). Unknown is 0.
    """
    measures = np.zeros(len(marginals))
    for row in range(len(marginals)):
        total = -np.inf
        for label, rate in enumerate(base_rate):
            score = np.log(max(rate, 1e-300))
            for column in range(marginals.shape[1]):
                overall = marginals[row, column, -1]
                if overall > 0:
                    score += np.log(marginals[row, column, label] / overall)
            total = np.logaddexp(total, score)
        measures[row] = -total
    return measures


def _conflict_warning(model: Model, marginals: Floats) -> dict[str, Any]:
    logs = np.log(marginals + (marginals == 0))
    lifts = logs[:, :-1] - logs[:, -1:]
    leading = int(np.where(model.base_rate > 0, lifts.sum(axis=0), -np.inf).argmax())
    ranked = sorted(zip(lifts[:, leading].tolist(), model.codebook.position, strict=True))
    supporting = [name for lift, name in ranked[::-1][:_NAMED_FINDINGS] if lift > 0]
    opposing = [name for lift, name in ranked[:_NAMED_FINDINGS] if lift < 0]
    name = model.codebook.target.states[leading]
    return warning(
        "conflicting_findings",
        supporting + opposing,
        f"These findings are rarely seen together. For {name}: {', '.join(supporting) or 'none'}. "
        f"Against: {', '.join(opposing) or 'none'}. Check them: one may be wrong, or the case may "
        "be of a kind that the model does not know.",
    )

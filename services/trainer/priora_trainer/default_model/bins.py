"""The default model's bins, and where each lies on its finding's scale."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from priora.calibration import Floats
from priora.codebook import Codebook, Measurement, Variable
from priora.study.network import NetworkPlan
from priora_trainer.cohort import Cohort
from priora_trainer.learning.cuts import fit_cuts, mdl_cuts

MOST_BINS = 16
"""Even a small cohort gains from this many, since its tables are smoothed across them."""

_FEWEST_ROWS = 5
_LONGEST_SCALE = 256
_WIDEST_GRADES = 2.5
_TAILS = 0.25
"""A margin that keeps a normal distribution's tails, which hold much of the spread within bins."""


def fit_bins(cohort: Cohort, plan: NetworkPlan) -> Codebook:
    """Quantiles, moved to wherever the classes change sharply."""
    bins = plan.bins or min(max(len(cohort) // _FEWEST_ROWS, 2), MOST_BINS)
    codebook = fit_cuts(cohort, bins, plan.discretisation)
    if plan.bins or plan.discretisation == "mdl":
        return codebook
    findings = list(codebook.findings)
    for column, given in enumerate(cohort.codebook.findings):
        fitted = findings[column]
        if needs_bins(given):
            assert isinstance(fitted, Measurement)
            findings[column] = _sharpened(fitted, cohort.values[:, column], cohort.labels, bins)
    return replace(codebook, findings=tuple(findings))


def needs_bins(finding: Variable) -> bool:
    return isinstance(finding, Measurement) and finding.cuts is None


def is_scale(finding: Variable) -> bool:
    """Whether neighbouring states are alike."""
    ordered = isinstance(finding, Measurement) or finding.ordered or len(finding.states) == 2
    ordered = ordered and not (isinstance(finding, Measurement) and finding.blank)
    return ordered and len(finding.states) <= _LONGEST_SCALE


def positions(finding: Variable, values: Floats, codes: NDArray[np.int32]) -> Floats:
    """Each state's mean value in standard units, or zeros for a finding that is no scale.

    Outliers are drawn in first, and a rare grade is not put far out for being rare.
    """
    states, values, codes = len(finding.states), values[codes >= 0], codes[codes >= 0]
    rows = np.bincount(codes, minlength=states)
    if not is_scale(finding) or np.count_nonzero(rows) < 2:
        return np.zeros(states)
    places = np.arange(states, dtype=float)
    least_spread = (states - 1) / _WIDEST_GRADES
    if isinstance(finding, Measurement):
        means = np.bincount(codes, _drawn_in(values), states)[rows > 0]
        places = np.interp(places, places[rows > 0], means / rows[rows > 0])
        least_spread = 1e-9
    places -= np.average(places, weights=rows)
    return places / max(float(np.sqrt(np.average(places**2, weights=rows))), least_spread)


def blur(values: Floats, codes: NDArray[np.int32]) -> float:
    """A measurement's standard deviation within its bins, as a part of its whole one."""
    values, codes = values[np.isfinite(values)], codes[np.isfinite(values)]
    if not len(values):
        return 0.0
    values = _drawn_in(values, _TAILS)
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return float((values - means[codes]).std() / (values.std() or 1))


def _drawn_in(values: Floats, margin: float = 0.0) -> Floats:
    """Scaled so that no square overflows, and clipped to the range of all but the outer
    hundredths, widened at each end by a `margin` of its length."""
    ends = np.quantile(values, [0.01, 0.99], method="nearest")
    unit = np.abs(ends).max() or 1
    low, high = ends / unit
    with np.errstate(over="ignore"):
        scaled: Floats = values / unit
    return scaled.clip(low - margin * (high - low), high + margin * (high - low))


def _sharpened(
    finding: Measurement, values: Floats, labels: NDArray[np.intp], bins: int
) -> Measurement:
    """A supervised cut takes the place of any quantile within half a bin of it."""
    if not finding.cuts:
        return finding
    known = np.isfinite(values)
    if not (sharp := mdl_cuts(values[known], labels[known], bins // 2)):
        return finding
    ranks = np.sort(values[known]).searchsorted
    gaps = np.abs(ranks(finding.cuts)[:, None] - ranks(sharp)).min(axis=1)
    kept = np.array(finding.cuts)[gaps > known.sum() / bins / 2]
    return replace(finding, cuts=tuple(sorted([*kept.tolist(), *sharp])))

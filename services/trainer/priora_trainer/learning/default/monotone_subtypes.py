"""Keeps a monotone finding monotone in partial records, where it also shifts the subtype.

Let a step along the finding favour subtype h over k by d in log odds, and let the unknown findings
give k at most a more log odds of the positive class than h. The step then lowers those log odds by
at most d tanh(a / 4), since two subtypes are the worst case. So d is limited to keep that under the
step's direct effect.
"""

import numpy as np

from priora.model.states import StateIndex
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.monotone import MonotoneScale
from priora_trainer.learning.default.potentials import Conditionals, RiskPotentials

_MARGIN = 0.95  # of the direct effect; the rest allows for bounds and values between knots
_ROUNDING = 1e-13


def without_reversals(
    states: StateIndex,
    scales: list[MonotoneScale],
    risk: RiskPotentials,
    tables: Conditionals,
    effects: Floats,
) -> Floats:
    """`effects`, states by subtypes, with each monotone finding's steps limited."""
    effects, positive = effects.copy(), scales[0].positive
    ratios = np.exp(risk.main[:, [positive]] - risk.main)[:, :, None]
    log_odds = np.log(states.by_finding(tables.marginals * ratios))
    log_odds[[column for pair in tables.arcs for column in pair]] = 0  # added by pair below
    against = np.array([_shortfalls(by_class).sum(axis=0) for by_class in log_odds.swapaxes(0, 1)])
    for (parent, child), table in tables.arcs.items():
        above, below, term = states.of(parent), states.of(child), risk.pairs[parent, child]
        joint = tables.marginals[above, None] * table
        pair_ratios = np.exp(term[..., [positive]] - term)[..., None]
        tilted = joint * ratios[above, None] * ratios[below] * pair_ratios
        # Either finding of the pair may be known, in any state, or neither.
        cases = [tilted.sum(axis) / joint.sum(axis) for axis in (0, 1)]
        cases.append((tilted.sum(axis=(0, 1)) / joint.sum(axis=(0, 1)))[None])
        against += _shortfalls(np.log(np.concatenate(cases))).max(axis=0)
    for scale in scales:
        worst = np.tanh((against - _shortfalls(log_odds[scale.column])) / 4)
        room = _MARGIN * np.diff(scale.log_odds(risk.main), axis=0).clip(min=0)[:, :, None, None]
        limits = np.where(worst > _ROUNDING, room / np.maximum(worst, _ROUNDING), np.inf)
        steps = scale.direction * np.diff(effects[scale.states], axis=0)
        safe = scale.direction * _within(steps, limits.min(axis=1))
        effects[scale.states[1:]] = effects[scale.states[0]] + safe.cumsum(axis=0)
    return effects


def _within(steps: Floats, limits: Floats) -> Floats:
    """Each row of `steps`, changed so that entry h exceeds entry k by at most `limits[row, h, k]`.

    That is the mean of the greatest such row below it and the least above it.
    """
    limits = np.where(np.eye(steps.shape[1], dtype=bool), 0, limits)
    for via in range(steps.shape[1]):  # Floyd-Warshall
        limits = np.minimum(limits, limits[:, :, [via]] + limits[:, [via]])
    below, above = (steps[:, None] + limits).min(axis=2), (steps[:, :, None] - limits).max(axis=1)
    return np.asarray((below + above) / 2)


def _shortfalls(values: Floats) -> Floats:
    """Along the last axis, how far each entry h is below each entry k, or 0."""
    return np.maximum(values[..., None, :] - values[..., :, None], 0)

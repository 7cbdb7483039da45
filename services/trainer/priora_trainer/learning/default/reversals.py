"""Keeps a monotone finding monotone in partial records, where it also tells of unknown findings."""

import numpy as np

from priora.model.states import StateIndex
from priora.numerics.arrays import Floats
from priora_trainer.learning.default.monotone import Scale
from priora_trainer.learning.default.potentials import Conditionals, Risk

_MARGIN = 0.95
"""The part of a finding's own slope that what it tells of unknown findings may cancel, at worst.
The rest is left for bounds and values between knots, of which that worst case takes no account."""

_ROUNDING = 1e-13


def without_reversals(
    states: StateIndex, scales: list[Scale], risk: Risk, tables: Conditionals, shape: Floats
) -> Floats:
    """`shape`, states by subtypes, with each monotone finding's steps made safe.

    A step along the finding moves the subtype, and so what the unknown findings are expected to be.
    Suppose that it favours subtype h over k by d, and that unknown findings can give k a lead of at
    most a in log odds. Then it lowers the log odds by no more than d tanh(a / 4). Two subtypes are
    the worst case.
    """
    shape, positive = shape.copy(), scales[0].positive
    ratios = np.exp(risk.main[:, [positive]] - risk.main)[:, :, None]
    leads = np.log(states.by_finding(tables.marginals * ratios))
    leads[[column for pair in tables.arcs for column in pair]] = 0  # they come with their pairs
    against = np.array([_shortfalls(by_class).sum(axis=0) for by_class in leads.swapaxes(0, 1)])
    for (parent, child), table in tables.arcs.items():
        above, below, term = states.of(parent), states.of(child), risk.pairs[parent, child]
        joint = tables.marginals[above, None] * table
        tilted = (
            joint
            * ratios[above, None]
            * ratios[below]
            * np.exp(term[..., [positive]] - term)[..., None]
        )
        # Either finding of the pair may be known, in any state, or neither.
        cases = [tilted.sum(axis) / joint.sum(axis) for axis in (0, 1)]
        cases.append((tilted.sum(axis=(0, 1)) / joint.sum(axis=(0, 1)))[None])
        against += _shortfalls(np.log(np.concatenate(cases))).max(axis=0)
    for scale in scales:
        worst = np.tanh((against - _shortfalls(leads[scale.column])) / 4)
        room = _MARGIN * np.diff(scale.leads(risk.main), axis=0).clip(min=0)[:, :, None, None]
        limits = np.where(worst > _ROUNDING, room / np.maximum(worst, _ROUNDING), np.inf).min(
            axis=1
        )
        steps = scale.direction * np.diff(shape[scale.states], axis=0)
        safe = scale.direction * _within(steps, limits)
        shape[scale.states[1:]] = shape[scale.states[0]] + safe.cumsum(axis=0)
    return shape


def _within(steps: Floats, limits: Floats) -> Floats:
    """Each row of `steps`, changed so that entry h exceeds entry k by at most `limits[row, h, k]`.

    That is the mean of the greatest such row below it and the least above it.
    """
    limits = np.where(np.eye(steps.shape[1], dtype=bool), 0, limits)
    for via in range(steps.shape[1]):  # Floyd and Warshall's closure
        limits = np.minimum(limits, limits[:, :, [via]] + limits[:, [via]])
    below, above = (steps[:, None] + limits).min(axis=2), (steps[:, :, None] - limits).max(axis=1)
    return np.asarray((below + above) / 2)


def _shortfalls(values: Floats) -> Floats:
    """Along the last axis, how far each entry h is below each entry k, or 0."""
    return np.maximum(values[..., None, :] - values[..., :, None], 0)

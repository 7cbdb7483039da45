"""Fits how findings go together: latent subtypes, around a risk score that stays as it is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from priora.model.states import StateIndex
from priora.numerics.arrays import Codes, Floats, Indices
from priora.numerics.kernels import kernel, unsigned
from priora.scores.crosstab import crosstab
from priora_trainer.learning.default.factors import NOISE, principal_axes
from priora_trainer.learning.default.monotone import Scale
from priora_trainer.learning.default.potentials import Conditionals, Risk, conditionals
from priora_trainer.learning.default.reversals import without_reversals
from priora_trainer.learning.default.sample import TrainingSet
from priora_trainer.learning.default.tables import smoothing_kernels
from priora_trainer.learning.default.terms import Pair

_FEW, _MANY, _ENOUGH_FOR_MANY = 16, 32, 2000
"""Subtypes, and the patients from which there are many."""

_RANK = 6
_MOST_LOG = 25.0
_MONOTONE_ROUNDS = 5

_BATCH, _FEWEST_STEPS, _MOST_STEPS = 256, 50, 400
_EFFORT, _FEWEST_STEPS_IF_WIDE = 1e5, 10
"""Multiplications for each patient. A very wide table takes fewer steps to stay near them."""

_RATE, _MOMENTUM, _MEMORY = 0.1, 0.8, 0.98
"""Adam's step size, which falls to zero over the second half, and its two decay rates."""

_RIDGE = 10.0
"""The prior precision of a loading, against the log likelihood of all patients."""

_TABLE_WEIGHTS = (4.0, 30.0)
"""What a finding's own table counts for, beside the likelihood of whole rows: one for each 700
patients, between these. The more patients, the less error sampling can excuse."""


class Targets(NamedTuple):
    """The findings that depend on the subtype. `axes` are those of `TrainingSet`, and `margins` is
    P(state, class)."""

    states: StateIndex
    segments: Indices
    unordered: NDArray[np.bool_]
    axes: Floats
    margins: Floats
    monotone: list[Scale]


class Patients(NamedTuple):
    """Rows that together stand for `size` patients, each in proportion to its weight."""

    codes: Codes
    labels: Indices
    weights: Floats
    size: float

    @classmethod
    def of(cls, sample: TrainingSet) -> Patients:
        """The kept rows, weighted to restore the cohort's size and class mix."""
        kept = np.bincount(sample.labels, sample.weights)[sample.labels]
        weights = sample.weights / kept * sample.new_rows[sample.labels]
        size = sample.new_patients
        return cls(sample.codes, sample.labels, weights * size / weights.sum(), size)

    def draw(self, rows: int, random: np.random.Generator) -> Indices:
        """Systematic sampling, shuffled: a row comes as often as its weight says, within one."""
        ends = self.weights.cumsum()
        places = (np.arange(rows) + random.random()) / rows * ends[-1]
        return random.permutation(ends.searchsorted(places).clip(max=len(ends) - 1))


class Subtypes(NamedTuple):
    tables: Conditionals
    joint: Floats  # P(class, subtype)


def fit_subtypes(targets: Targets, patients: Patients, risk: Risk, seed: int) -> Subtypes:
    """A state's log weight in a subtype is its offset plus its loadings times the subtype's point.

    Adam raises the log likelihood of the rows, plus that of each finding with the class.
    """
    states, random = targets.states, np.random.default_rng(seed)
    columns, axes = states.columns, targets.axes
    base_rate = targets.margins[states.of(0)].sum(axis=0)
    count = _MANY if patients.size >= _ENOUGH_FOR_MANY else _FEW
    steps = int(np.clip(patients.size / 10, _FEWEST_STEPS, _MOST_STEPS))
    batch = min(_BATCH, len(patients.labels) // 2 + 16)
    effort = (len(states) * 10 + len(states.sizes) * batch) * len(base_rate) * count
    steps = int(np.clip(_EFFORT * patients.size / effort, _FEWEST_STEPS_IF_WIDE, steps))
    batches = patients.draw(steps * batch, random).reshape(steps, batch)
    slopes, points, sizes = _start(
        targets, patients.codes[np.unique(batches.ravel()[:2000])], count, random
    )
    frequencies = targets.margins.sum(axis=1)
    offsets, shares = np.log(frequencies), np.log(sizes + 2)
    bends = np.zeros((len(states), points.shape[1]))
    # States with no order need loadings of their own. On a scale, they only bend its slope.
    flexibility = np.where(targets.unordered, 1.0, 0.5)[columns, None]
    pair_rows = {
        arc: _pair_counts(states, patients.codes[:, arc][batches.ravel()], arc)
        for arc in risk.pairs
    }

    def current() -> tuple[Floats, Floats, Conditionals, Floats]:
        loadings = np.einsum("sa,sar->sr", axes, slopes[columns]) + flexibility * bends
        shape = (offsets[:, None] + loadings @ points.T).clip(-_MOST_LOG, _MOST_LOG)
        tables = conditionals(states, risk, shape)
        return loadings, shape, tables, tables.classes * softmax(shares)

    def match_frequencies() -> Risk:
        """A step of iterative proportional fitting, on what does not bear on the class."""
        *_, tables, joint = current()
        change = np.log(frequencies / np.tensordot(tables.marginals, joint))
        pairs = dict(risk.pairs)
        for arc, rows in pair_rows.items():
            model = np.einsum(
                "pkh,pskh->ps", tables.marginals[states.of(arc[0])] * joint, tables.arcs[arc]
            )
            model *= np.exp(change[states.of(arc[0]), None] + change[states.of(arc[1])])
            pairs[arc] = (
                pairs[arc] + _dependence(targets, arc, rows, model, patients.size)[:, :, None]
            )
        offsets[:] += change
        return replace(risk, pairs=pairs)

    for _ in range(4):
        risk = match_frequencies()
    adam = _Adam([offsets, slopes, bends, points, shares])
    for step, rows in enumerate(batches):
        if risk.pairs and step % 8 == 7 and step < steps / 2:
            risk = match_frequencies()
        loadings, _, tables, joint = current()
        of_shape, of_shares = _gradients(targets, patients, rows, tables, joint)
        of_loadings, ridge = of_shape @ points, _RIDGE / patients.size
        gradients = [
            of_shape.sum(axis=1),
            states.by_finding(axes[:, :, None] * of_loadings[:, None]) - ridge * slopes,
            flexibility * of_loadings - ridge * bends,
            of_shape.T @ loadings - ridge / 8 * points,
            of_shares + 2 / patients.size * (1 - count * softmax(shares)),
        ]
        adam.step(gradients, _RATE * min(1, 2 * (1 - step / steps)))
    _, shape, tables, joint = current()
    for _ in range(_MONOTONE_ROUNDS if targets.monotone else 0):
        shape += np.log(frequencies / np.tensordot(tables.marginals, joint))[:, None]
        shape = without_reversals(states, targets.monotone, risk, tables, shape)
        tables = conditionals(states, risk, shape)
        joint = tables.classes * softmax(shares)
    return Subtypes(tables, _with_base_rate(joint, base_rate))


def _with_base_rate(joint: Floats, base_rate: Floats) -> Floats:
    """It moves the intercepts, by little if the subtypes fit."""
    exact: Floats = joint * (base_rate / joint.sum(axis=1))[:, None]
    return exact


def _gradients(
    targets: Targets, patients: Patients, rows: Indices, tables: Conditionals, joint: Floats
) -> tuple[Floats, Floats]:
    """Of the objective: in each state's log weight by subtype, and in the subtypes' log shares.

    Both are counts that the rows imply less those that the model expects. A finding's table counts
    as rows in which only that finding is known.
    """
    states, codes, labels = targets.states, patients.codes[rows], patients.labels[rows]
    members = joint[labels]
    for (parent, child), table in tables.arcs.items():
        above, own = codes[:, parent], codes[:, child]
        ratios = table[above, own, labels] / tables.marginals[states.first[child] + own, labels]
        members *= np.where(((above >= 0) & (own >= 0))[:, None], ratios, 1)
    counts = np.zeros((len(states), joint.shape[1]))
    seen = np.zeros((len(states.sizes), *joint.shape))
    _expect(states.first, codes, labels, tables.marginals, members, counts, seen)
    implied = np.zeros_like(joint)
    np.add.at(implied, labels, members)

    alone = tables.marginals * joint
    weight = np.clip(patients.size / 700, *_TABLE_WEIGHTS)
    alone *= (weight * targets.margins / alone.sum(axis=2))[:, :, None]
    by_finding = states.by_finding(alone)
    implied += by_finding.sum(axis=0)
    shares, in_subtype = joint.sum(axis=0), implied.sum(axis=0)
    expected = seen + by_finding - (implied - tables.classes * in_subtype)
    counts += alone.sum(axis=1)
    counts -= np.einsum("skh,skh->sh", expected.repeat(states.sizes, axis=0), tables.marginals)
    return counts, in_subtype - shares * in_subtype.sum()


@kernel(fastmath={"reassoc"})
def _expect(
    first: Indices,
    codes: Codes,
    labels: Indices,
    marginals: Floats,
    members: Floats,
    counts: Floats,
    seen: Floats,
) -> None:
    """Turns `members`, rows by subtypes, from a prior into each row's posterior over their number.

    It adds that to the `counts` of the row's states, and to `seen`, which is findings by classes by
    subtypes, for each finding that the row knows. Findings are the outer loop, to stay in cache.
    """
    rows, subtypes = members.shape
    for column in range(len(first)):
        for row in range(rows):
            if codes[row, column] >= 0:
                state, label = unsigned(first[column] + codes[row, column]), unsigned(labels[row])
                for subtype in range(subtypes):
                    members[row, subtype] *= marginals[state, label, subtype]
        if column % 8 == 7 or column == len(first) - 1:
            for row in range(rows):
                total = 0.0
                for subtype in range(subtypes):
                    members[row, subtype] += 1e-200  # a zero would be final, and denormals are slow
                    total += members[row, subtype]
                for subtype in range(subtypes):
                    members[row, subtype] *= 1 / (total * rows)
    for column in range(len(first)):
        for row in range(rows):
            if codes[row, column] >= 0:
                state, label = unsigned(first[column] + codes[row, column]), unsigned(labels[row])
                for subtype in range(subtypes):
                    counts[state, subtype] += members[row, subtype]
                for subtype in range(subtypes):
                    seen[column, label, subtype] += members[row, subtype]


def _start(
    targets: Targets, codes: Codes, count: int, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Each finding's slopes, and each subtype's point and size, by k-means on principal axes."""
    varied = targets.states.by_finding(np.abs(targets.axes)) > 0
    positions = (targets.axes[targets.states.first + codes] * (codes >= 0)[:, :, None])[:, varied]
    axes, variances = principal_axes(positions, 0.0, _RANK)
    components = positions @ axes
    centres = components[random.choice(len(components), count, replace=len(components) < count)]
    for _ in range(10):
        nearest = (components @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = np.eye(count)[nearest]
        sizes = members.sum(axis=0)
        centres = (members.T @ components + 1e-3 * centres) / (sizes[:, None] + 1e-3)
    spreads = np.sqrt(sizes @ centres**2 / sizes.sum()) + 1e-6
    loadings = axes * spreads * np.sqrt(np.clip(1 - NOISE / (variances + 1e-9), 0.02, 1))
    uniqueness = np.maximum(1 - (loadings**2).sum(axis=1), 0.2)
    slopes = np.zeros((*varied.shape, len(variances)))
    slopes[varied] = loadings / uniqueness[:, None]
    return slopes, centres / spreads, sizes


def _pair_counts(states: StateIndex, codes: Codes, arc: Pair) -> Floats:
    """The share of the rows that know both in each pair of states."""
    shape = states.sizes[list(arc)] + 1
    counts = crosstab(codes[:, 0] + 1, codes[:, 1] + 1, (shape[0], shape[1]))[1:, 1:]
    return counts / max(int(counts.sum()), 1)


def _dependence(
    targets: Targets, arc: Pair, observed: Floats, model: Floats, patients: float
) -> Floats:
    """The log of how much commoner each pair of states is than the model has it, smoothed."""
    down, across = (smoothing_kernels(targets.segments[targets.states.of(c)])[:2][-1] for c in arc)
    seen, expected = (
        down @ table @ across + 2 / patients for table in (observed, model / model.sum())
    )
    return np.asarray(np.log(seen / expected))


class _Adam:
    """Kingma and Ba's method, which here climbs. It changes the parameters in place."""

    def __init__(self, parameters: list[Floats]) -> None:
        self._parameters, self._steps = parameters, 0
        self._ends = np.cumsum([parameter.size for parameter in parameters])
        self._mean, self._square = np.zeros((2, self._ends[-1]))

    def step(self, gradients: list[Floats], rate: float) -> None:
        gradient = np.concatenate([each.ravel() for each in gradients])
        self._steps += 1
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - _MEMORY**self._steps)) + 1e-6
        change = rate / (1 - _MOMENTUM**self._steps) * self._mean / spread
        for parameter, end in zip(self._parameters, self._ends.tolist(), strict=True):
            parameter += change[end - parameter.size : end].reshape(parameter.shape)

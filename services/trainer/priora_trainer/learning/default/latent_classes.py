"""Fits the latent class model of how findings depend on each other, with the risk score fixed.

The log potential of state s in subtype h has low rank:

    g(s, h) = offset(s) + loadings(s) . point(h),  loadings(s) = axes(s) . slopes + deviation(s)

Adam maximises a penalised composite likelihood: that of whole rows, plus a multiple of that of each
finding with the class, which keeps the network's margins close to the cohort's.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from priora.model.states import StateIndex
from priora.numerics.arrays import Codes, Floats, Indices
from priora.numerics.kernels import kernel, unsigned
from priora.scores.crosstab import crosstab
from priora_trainer.learning.default.factor_analysis import NOISE, principal_axes
from priora_trainer.learning.default.likelihoods import smoothing_kernels
from priora_trainer.learning.default.monotone import MonotoneScale
from priora_trainer.learning.default.monotone_subtypes import without_reversals
from priora_trainer.learning.default.potentials import Conditionals, RiskPotentials, conditionals
from priora_trainer.learning.default.terms import Pair
from priora_trainer.learning.default.training_set import TrainingSet

# Sizes and step counts trade the fit to partial records against time and overfitting.
_FEW, _MANY, _ENOUGH_FOR_MANY = 16, 32, 2000  # subtypes, and the patients that many need
_RANK = 6
_BATCH, _MIN_STEPS, _MAX_STEPS = 256, 50, 400
_EFFORT, _MIN_STEPS_IF_WIDE = 1e5, 10  # a wide table's budget of multiplications per patient
_MONOTONE_ROUNDS = 5

_MAX_LOG = 25.0  # bounds g, so that products cannot overflow
_RATE, _BETA_1, _BETA_2 = 0.1, 0.8, 0.98  # Adam's step and decay rates, set for short runs
_RIDGE = 10.0  # the prior precision of a loading
_MARGIN_WEIGHTS = (4.0, 30.0)  # bound the multiple, n / 700, which grows as sampling error shrinks


class Children(NamedTuple):
    """The subtype's children. `axes` are those of `TrainingSet`; `margins` is P(state, class)."""

    states: StateIndex
    segments: Indices
    unordered: NDArray[np.bool_]
    axes: Floats
    margins: Floats
    monotone: list[MonotoneScale]


class WeightedRows(NamedTuple):
    """Rows that together stand for `size` patients, each in proportion to its weight."""

    codes: Codes
    labels: Indices
    weights: Floats
    size: float

    @classmethod
    def of(cls, data: TrainingSet) -> WeightedRows:
        """The kept rows, weighted to restore the cohort's size and class mix."""
        kept = np.bincount(data.labels, data.weights)[data.labels]
        weights = data.weights / kept * data.new_rows[data.labels]
        size = data.new_patients
        return cls(data.codes, data.labels, weights * size / weights.sum(), size)

    def draw(self, rows: int, random: np.random.Generator) -> Indices:
        """Systematic sampling in proportion to weight, shuffled."""
        ends = self.weights.cumsum()
        places = (np.arange(rows) + random.random()) / rows * ends[-1]
        return random.permutation(ends.searchsorted(places).clip(max=len(ends) - 1))


def fit_subtypes(
    children: Children, patients: WeightedRows, risk: RiskPotentials, seed: int
) -> tuple[Conditionals, Floats]:
    """The findings' tables, and P(class, subtype)."""
    states, random = children.states, np.random.default_rng(seed)
    columns, axes = states.columns, children.axes
    base_rate = children.margins[states.of(0)].sum(axis=0)
    count = _MANY if patients.size >= _ENOUGH_FOR_MANY else _FEW
    steps = int(np.clip(patients.size / 10, _MIN_STEPS, _MAX_STEPS))
    batch = min(_BATCH, len(patients.labels) // 2 + 16)
    effort = (len(states) * 10 + len(states.sizes) * batch) * len(base_rate) * count
    steps = int(np.clip(_EFFORT * patients.size / effort, _MIN_STEPS_IF_WIDE, steps))
    batches = patients.draw(steps * batch, random).reshape(steps, batch)
    slopes, points, sizes = _initialise(
        children, patients.codes[np.unique(batches.ravel()[:2000])], count, random
    )
    frequencies = children.margins.sum(axis=1)
    offsets, shares = np.log(frequencies), np.log(sizes + 2)
    deviations = np.zeros((len(states), points.shape[1]))
    # Nominal states need loadings of their own. Ordered ones deviate less from their slope.
    flexibility = np.where(children.unordered, 1.0, 0.5)[columns, None]
    pair_rows = {
        arc: _pair_counts(states, patients.codes[:, arc][batches.ravel()], arc)
        for arc in risk.pairs
    }

    def current() -> tuple[Floats, Floats, Conditionals, Floats]:
        loadings = np.einsum("sa,sar->sr", axes, slopes[columns]) + flexibility * deviations
        effects = (offsets[:, None] + loadings @ points.T).clip(-_MAX_LOG, _MAX_LOG)
        tables = conditionals(states, risk, effects)
        return loadings, effects, tables, tables.classes * softmax(shares)

    def match_frequencies() -> RiskPotentials:
        """A step of iterative proportional fitting, on the terms that do not involve the class."""
        *_, tables, joint = current()
        change = np.log(frequencies / np.tensordot(tables.marginals, joint))
        pairs = dict(risk.pairs)
        for arc, rows in pair_rows.items():
            model = np.einsum(
                "pkh,pskh->ps", tables.marginals[states.of(arc[0])] * joint, tables.arcs[arc]
            )
            model *= np.exp(change[states.of(arc[0]), None] + change[states.of(arc[1])])
            correction = _dependence(children, arc, rows, model, patients.size)
            pairs[arc] = pairs[arc] + correction[:, :, None]
        offsets[:] += change
        return replace(risk, pairs=pairs)

    for _ in range(4):
        risk = match_frequencies()
    adam = _Adam([offsets, slopes, deviations, points, shares])
    for step, rows in enumerate(batches):
        if risk.pairs and step % 8 == 7 and step < steps / 2:  # then Adam converges undisturbed
            risk = match_frequencies()
        loadings, _, tables, joint = current()
        d_effects, d_shares = _gradients(children, patients, rows, tables, joint)
        d_loadings, ridge = d_effects @ points, _RIDGE / patients.size
        gradients = [
            d_effects.sum(axis=1),
            states.by_finding(axes[:, :, None] * d_loadings[:, None]) - ridge * slopes,
            flexibility * d_loadings - ridge * deviations,
            d_effects.T @ loadings - ridge / 8 * points,  # weak, so that subtypes can spread
            # A Dirichlet prior of two patients per subtype.
            d_shares + 2 / patients.size * (1 - count * softmax(shares)),
        ]
        adam.step(gradients, _RATE * min(1, 2 * (1 - step / steps)))
    _, effects, tables, joint = current()
    for _ in range(_MONOTONE_ROUNDS if children.monotone else 0):
        effects += np.log(frequencies / np.tensordot(tables.marginals, joint))[:, None]
        effects = without_reversals(states, children.monotone, risk, tables, effects)
        tables = conditionals(states, risk, effects)
        joint = tables.classes * softmax(shares)
    # Restoring the exact base rate moves the intercepts, by little if the subtypes fit.
    return tables, joint * (base_rate / joint.sum(axis=1))[:, None]


def _gradients(
    children: Children, patients: WeightedRows, rows: Indices, tables: Conditionals, joint: Floats
) -> tuple[Floats, Floats]:
    """The objective's gradients in g and in the subtypes' log shares.

    Each is the posterior's expected counts less the model's. A margin counts as rows in which only
    that finding is known.
    """
    states, codes, labels = children.states, patients.codes[rows], patients.labels[rows]
    members = joint[labels]
    for (parent, child), table in tables.arcs.items():
        above, own = codes[:, parent], codes[:, child]
        ratios = table[above, own, labels] / tables.marginals[states.first[child] + own, labels]
        members *= np.where(((above >= 0) & (own >= 0))[:, None], ratios, 1)
    counts = np.zeros((len(states), joint.shape[1]))
    seen = np.zeros((len(states.sizes), *joint.shape))
    _e_step(states.first, codes, labels, tables.marginals, members, counts, seen)
    implied = np.zeros_like(joint)
    np.add.at(implied, labels, members)

    alone = tables.marginals * joint
    weight = np.clip(patients.size / 700, *_MARGIN_WEIGHTS)
    alone *= (weight * children.margins / alone.sum(axis=2))[:, :, None]
    by_finding = states.by_finding(alone)
    implied += by_finding.sum(axis=0)
    shares, in_subtype = joint.sum(axis=0), implied.sum(axis=0)
    expected = seen + by_finding - (implied - tables.classes * in_subtype)
    counts += alone.sum(axis=1)
    counts -= np.einsum("skh,skh->sh", expected.repeat(states.sizes, axis=0), tables.marginals)
    return counts, in_subtype - shares * in_subtype.sum()


@kernel(fastmath={"reassoc"})
def _e_step(
    first: Indices,
    codes: Codes,
    labels: Indices,
    marginals: Floats,
    members: Floats,
    counts: Floats,
    seen: Floats,
) -> None:
    """Turns `members`, rows by subtypes, from priors into posteriors divided by the number of rows.

    It adds them to `counts`, states by subtypes, and to `seen`, findings by classes by subtypes,
    for each known finding. Findings are the outer loop, to stay in cache.
    """
    rows, subtypes = members.shape
    for column in range(len(first)):
        for row in range(rows):
            if codes[row, column] >= 0:
                state, label = unsigned(first[column] + codes[row, column]), unsigned(labels[row])
                for subtype in range(subtypes):
                    members[row, subtype] *= marginals[state, label, subtype]
        if column % 8 == 7 or column == len(first) - 1:  # rescale before the product underflows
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


def _initialise(
    children: Children, codes: Codes, count: int, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Each finding's slopes, and each subtype's point and size, by k-means on principal components.

    It is only a start, so ten iterations do, and floors keep the slopes finite and above zero.
    """
    varied = children.states.by_finding(np.abs(children.axes)) > 0
    positions = (children.axes[children.states.first + codes] * (codes >= 0)[:, :, None])[:, varied]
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
    """The joint frequencies of two findings, over the rows in which both are known."""
    shape = states.sizes[list(arc)] + 1
    counts = crosstab(codes[:, 0] + 1, codes[:, 1] + 1, (shape[0], shape[1]))[1:, 1:]
    return counts / max(int(counts.sum()), 1)


def _dependence(
    children: Children, arc: Pair, observed: Floats, model: Floats, patients: float
) -> Floats:
    """log(observed / expected) for each pair of states, with kernel smoothing and pseudo-counts."""
    segments = (children.segments[children.states.of(column)] for column in arc)
    down, across = (smoothing_kernels(own)[:2][-1] for own in segments)  # the least smoothing
    seen, expected = (
        down @ table @ across + 2 / patients for table in (observed, model / model.sum())
    )
    return np.asarray(np.log(seen / expected))


class _Adam:
    """Gradient ascent by Adam (Kingma and Ba, 2015). It changes the parameters in place."""

    def __init__(self, parameters: list[Floats]) -> None:
        self._parameters, self._steps = parameters, 0
        self._ends = np.cumsum([parameter.size for parameter in parameters])
        self._mean, self._square = np.zeros((2, self._ends[-1]))

    def step(self, gradients: list[Floats], rate: float) -> None:
        gradient = np.concatenate([each.ravel() for each in gradients])
        self._steps += 1
        self._mean += (1 - _BETA_1) * (gradient - self._mean)
        self._square += (1 - _BETA_2) * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - _BETA_2**self._steps)) + 1e-6
        change = rate / (1 - _BETA_1**self._steps) * self._mean / spread
        for parameter, end in zip(self._parameters, self._ends.tolist(), strict=True):
            parameter += change[end - parameter.size : end].reshape(parameter.shape)

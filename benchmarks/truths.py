"""Cohorts simulated from known models, each with its rows' true posteriors."""

import os
from pathlib import Path

import numpy as np
from scipy.special import expit

from priora import Network
from priora.codebook import Category, Codebook, Measurement
from priora.model import Model
from priora_trainer.cohort import Cohort


def measured(values, labels, classes="AB"):
    findings = tuple(Measurement(f"m{at}") for at in range(values.shape[1]))
    codebook = Codebook(Category("class", tuple(classes)), findings)
    return Cohort(codebook, values, np.asarray(labels, np.intp), np.arange(len(labels)))


def records_of(cohort):
    return [
        {
            finding.name: finding.states[int(value)] if isinstance(finding, Category) else value
            for finding, value in zip(cohort.codebook.findings, row, strict=True)
            if not np.isnan(value)
        }
        for row in cohort.values.tolist()
    ]


def imported(name, target):
    path = Path(os.environ["PRIORA_REFERENCE_DATA"], "networks", f"{name}.bif")
    return Model.of_network(Network.load(path), target)


def naive(seed, findings=10, classes=2):
    random = np.random.default_rng(seed)
    states = {f"f{at}": "abcd"[: 2 + at % 3] for at in range(findings)}
    tables = {name: random.dirichlet([2] * len(own), classes) for name, own in states.items()}
    network = Network(
        {"class": tuple("ABCD"[:classes])} | {name: tuple(own) for name, own in states.items()},
        dict.fromkeys(states, ("class",)),
        {"class": random.dirichlet([10] * classes)} | tables,
    )
    return Model.of_network(network, "class")


def from_network(truth, rows, seed, hidden=0.0):
    order, codebook = list(truth.network.states), truth.codebook
    drawn = truth.network.sample_codes(rows, seed)
    values = drawn[:, [order.index(name) for name in codebook.position]].astype(float)
    values[np.random.default_rng(seed).random(values.shape) < hidden] = np.nan
    labels = drawn[:, order.index(codebook.target.name)].astype(np.intp)
    return Cohort(codebook, values, labels, np.arange(rows)), truth.probabilities(values)


def from_normals(rows, seed, hidden=0.0, findings=8, correlation=0.0, share=0.5, shifts=None):
    """Measurements whose means differ by class. The truth is their linear discriminant."""
    random = np.random.default_rng(seed)
    shifts = np.linspace(0.2, 1.2, findings) if shifts is None else np.array(shifts)
    labels = random.random(rows) < share
    values = np.sqrt(1 - correlation) * random.normal(size=(rows, len(shifts)))
    values += np.sqrt(correlation) * random.normal(size=(rows, 1))
    values += shifts * (labels[:, None] - 0.5)
    values[random.random(values.shape) < hidden] = np.nan
    # The inverse of an equicorrelation matrix, over the findings that each row knows.
    known = ~np.isnan(values)
    common = correlation / (1 + (known.sum(axis=1) - 1) * correlation + 1e-12)
    odds = np.nansum(values * shifts, axis=1) - common * np.nansum(values, 1) * (known @ shifts)
    risks = expit(odds / (1 - correlation) + np.log(share / (1 - share)))
    return measured(values, labels), np.column_stack([1 - risks, risks])


def from_causes(log_odds, rows, seed, hidden=0.0, findings=10, binary=0):
    """Independent causes: `binary` of them signs, -1 or 1, and the rest standard normal.

    The truth for a partial record is the mean over a thousand draws of what it lacks.
    """
    random = np.random.default_rng(seed)

    def draw(count):
        values = random.normal(size=(count, findings))
        values[:, :binary] = np.sign(values[:, :binary])
        return values

    values = draw(rows)
    risks = expit(log_odds(values.T))
    labels = random.random(rows) < risks
    if hidden:
        values[random.random(values.shape) < hidden] = np.nan
        others = draw(1000)
        risks = np.array(
            [expit(log_odds(np.where(np.isnan(v), others, v).T)).mean() for v in values]
        )
    return measured(values, labels), np.column_stack([1 - risks, risks])


PLANTED = {
    "A product": (lambda x: 1.5 * x[0] * x[1], 0, [(0, 1)]),
    "A product beside main effects": (lambda x: x[0] * x[1] + x[2] - 0.5 * x[0] - 1, 0, [(0, 1)]),
    "Three products in a chain": (
        lambda x: x[0] * x[1] - x[1] * x[2] + x[2] * x[3],
        0,
        [(0, 1), (1, 2), (2, 3)],
    ),
    "An exclusive-or of two signs": (lambda x: 2 * x[0] * x[1], 5, [(0, 1)]),
    "An exclusive-or of two thresholds": (
        lambda x: 2.2 * np.sign(x[0]) * np.sign(x[1] - 0.4),
        0,
        [(0, 1)],
    ),
    "A sign that reverses a slope": (lambda x: 1.5 * x[0] * x[5] + 0.5 * x[6], 2, [(0, 5)]),
    "Nothing: lines": (lambda x: x[0] + x[1] - 0.7 * x[2] + 0.5 * x[3], 2, []),
    "Nothing: curves": (lambda x: np.sin(2 * x[0]) + 0.6 * x[1] ** 2 + x[2] - 2, 0, []),
}
"""Log odds, the number of binary findings, and the pairs that interact."""

SMOOTH = {
    "A line": lambda x: 1.5 * x,
    "A steep line": lambda x: 4 * x - 2,
    "A bowl": lambda x: 0.7 * x**2 - 2,
    "A wave": lambda x: 1.5 * np.sin(1.5 * x),
    "A plateau": lambda x: 2 * np.tanh(1.5 * x),
    "A hinge": lambda x: 2 * np.logaddexp(0, 2 * x - 1) / 2 - 2,
}
"""Log odds along one standard normal measurement."""

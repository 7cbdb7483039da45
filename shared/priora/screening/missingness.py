"""Informative missingness: findings whose absence is associated with the class."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, entr

from priora.codebook import Codebook
from priora.numerics.arrays import Floats, Indices
from priora.scores.crosstab import crosstab
from priora.screening.cautions import Caution
from priora.text.phrases import listed

_FAMILYWISE_ERROR = 0.01
"""The chance of any false alarm, if all values are missing completely at random."""

_MIN_INFORMATION = 0.02
"""As a share of the class's entropy: a gap of about 16 points between two classes explains it."""

_RISKS = (
    "A form left unfilled is not a test that nobody ordered, and habits of ordering and recording "
    "differ between sites and change once a model is in use."
)


def missingness_cautions(
    codebook: Codebook, values: Floats, labels: Indices, patients: float
) -> Iterator[Caution]:
    """What the model ignores for want of a `blank`, and what it relies on because of one."""
    unknown, blank = {}, {}
    for finding, column in zip(codebook.findings, values.T, strict=True):
        if finding.blank is None:
            unknown[finding.name] = np.isnan(column)
        else:
            blank[finding.name] = column == finding.read(finding.blank)
    if names := _informative(unknown, labels, patients):
        yield Caution(
            "informative_blanks",
            f"Having no value for {listed(names, 12)} tells about the class, and the network does "
            "not use that. If an empty cell has a meaning, name it under `variables`, as in "
            f"`{names[0]}: {{blank: not measured}}`; cells such as NA or ? stay unknown. Do so "
            f"only if it will mean the same where the model is used. {_RISKS}",
            names,
        )
    if names := _informative(blank, labels, patients):
        yield Caution(
            "relies_on_blanks",
            f"The blank state of {listed(names, 12)} tells about the class, so the model relies "
            f"on it. {_RISKS} Check that it is known before the diagnosis, and send the state by "
            "name: a field that a record leaves out is unknown.",
            names,
        )


def _informative(
    marks: dict[str, NDArray[np.bool_]], labels: Indices, patients: float
) -> tuple[str, ...]:
    """The findings whose marks have enough mutual information I with the class, strongest first.

    The test is G = 2 n I with Bonferroni's correction, where n is the effective sample size.
    """
    tested = {name: marked for name, marked in marks.items() if marked.any()}
    shares = np.bincount(labels) / len(labels)
    entropy, freedom, found = entr(shares).sum(), np.count_nonzero(shares) - 1, []
    for name, marked in tested.items():
        joint = crosstab(labels, marked.view(np.uint8), (len(shares), 2)) / len(labels)
        information = entropy + entr(joint.sum(axis=0)).sum() - entr(joint).sum()
        significant = chdtrc(freedom, 2 * patients * information) < _FAMILYWISE_ERROR / len(tested)
        if significant and information >= _MIN_INFORMATION * entropy:
            found.append((-information, name))
    return tuple(name for _, name in sorted(found))

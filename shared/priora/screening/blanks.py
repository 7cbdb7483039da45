"""Cautions about findings whose absence tells about the class."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, entr

from priora.codebook import Codebook
from priora.numerics.arrays import Floats, Indices
from priora.scores.crosstab import crosstab
from priora.screening.cautions import Caution
from priora.text.phrases import listed

_FALSE_ALARMS = 0.01
"""The chance of naming any finding in a cohort whose blanks are all random."""

_USEFUL = 0.02
"""The share of the class's entropy that a gap of about 16 points between two classes explains."""

_RISKS = (
    "A form left unfilled is not a test that nobody ordered, and habits of ordering and recording "
    "differ between sites and change once a model is in use."
)


def blank_cautions(
    codebook: Codebook, values: Floats, labels: Indices, patients: float
) -> Iterator[Caution]:
    """What the model ignores for want of a `blank`, and what it relies on because of one."""
    unknown, blank = {}, {}
    for finding, its_values in zip(codebook.findings, values.T, strict=True):
        if finding.blank is None:
            unknown[finding.name] = np.isnan(its_values)
        else:
            blank[finding.name] = its_values == finding.read(finding.blank)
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
    """The findings whose marked rows differ in class clearly and usefully, the strongest first.

    Clearly means by a G-test with Bonferroni's correction, at the cohort's worth in patients.
    """
    tested = {name: marked for name, marked in marks.items() if marked.any()}
    shares = np.bincount(labels) / len(labels)
    entropy, freedom, found = entr(shares).sum(), np.count_nonzero(shares) - 1, []
    for name, marked in tested.items():
        joint = crosstab(labels, marked.view(np.uint8), (len(shares), 2)) / len(labels)
        information = entropy + entr(joint.sum(axis=0)).sum() - entr(joint).sum()
        is_clear = chdtrc(freedom, 2 * patients * information) < _FALSE_ALARMS / len(tested)
        if is_clear and information >= _USEFUL * entropy:
            found.append((-information, name))
    return tuple(name for _, name in sorted(found))

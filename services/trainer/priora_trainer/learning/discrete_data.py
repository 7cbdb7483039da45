"""Rows of discrete variables, laid out for fast contingency tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from priora.codebook import Codebook
from priora.numerics.arrays import Codes, Floats, Indices
from priora_trainer.cohort import Cohort

type Mask = NDArray[np.bool_]
type Parents = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class DiscreteData:
    """`codes` is variables by rows, with -1 for unknown, and `sizes` counts each one's states.

    Variables are sorted by name, so that nothing learned depends on the order of the columns.
    """

    names: tuple[str, ...]
    sizes: Indices
    codes: Codes

    @classmethod
    def of_columns(
        cls, sizes: Mapping[str, int], columns: Mapping[str, NDArray[np.integer]], rows: int
    ) -> Self:
        """A variable that has a size and no column is latent: it is unknown in every row."""
        names = tuple(sorted(sizes))
        codes = np.empty((len(names), rows), dtype=np.int32)
        for variable, name in enumerate(names):
            codes[variable] = columns.get(name, -1)
        return cls(names, np.array([sizes[name] for name in names], dtype=np.intp), codes)

    @classmethod
    def of_cohort(
        cls, cohort: Cohort, codebook: Codebook, states: Mapping[str, Sequence[str]]
    ) -> Self:
        """The cohort in the bins of `codebook`, with the latent variables among `states`."""
        findings = zip(codebook.findings, cohort.values.T, strict=True)
        columns = {finding.name: finding.encode(values) for finding, values in findings}
        sizes = {name: len(labels) for name, labels in states.items()}
        return cls.of_columns(sizes, {codebook.target.name: cohort.labels, **columns}, len(cohort))

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def position(self) -> Mapping[str, int]:
        return {name: variable for variable, name in enumerate(self.names)}

    @cached_property
    def complete(self) -> Mask:
        """Whether each variable is known in every row."""
        return np.asarray(self.codes.min(axis=1, initial=0) >= 0)

    @cached_property
    def bits(self) -> NDArray[np.uint64]:
        """A bitset of rows for each state of each variable."""
        packed = np.zeros((self.sizes.sum(), -(-len(self) // 64) * 8), dtype=np.uint8)
        for codes, size, end in zip(self.codes, self.sizes, self.sizes.cumsum(), strict=True):
            rows = np.packbits(codes == np.arange(size, dtype=np.int32)[:, None], axis=1)
            packed[end - size : end, : rows.shape[1]] = rows
        return packed.view(np.uint64)

    def take(self, rows: Indices) -> Self:
        return replace(self, codes=self.codes.take(rows, axis=1))

    def count(self, family: Sequence[int]) -> Floats:
        """The contingency table of these variables, over the rows in which all are known."""
        members = list(family)
        codes, shape = self.codes[members], self.sizes[members].tolist()
        if not self.complete[members].all():
            codes = codes[:, codes.min(axis=0) >= 0]
        cells = np.ravel_multi_index(tuple(codes), shape)
        return np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(np.float64)

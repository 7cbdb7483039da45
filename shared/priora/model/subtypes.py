"""The default model: a latent class model, with a few arcs between findings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priora.engine.mixture import Mixture
from priora.model.base import Model, RecordPosterior
from priora.model.regression import Regression
from priora.model.subtype_intervals import SubtypeIntervals
from priora.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class SubtypeModel(Model):
    """A finding's parents are, in this order, any of: one other finding, the class, the subtype.

    The network alone gives every probability. Intervals and updates need `regression`, and
    `unexplained`: each finding's sum of squared correlations that the network does not reproduce.
    """

    kind = "subtypes"

    regression: Regression
    unexplained: Floats

    @cached_property
    def subtype(self) -> str | None:
        """The latent variable's name. A model in which no finding needs it has none."""
        latent = self.network.states.keys() - {self.codebook.target.name, *self.codebook.position}
        return next(iter(latent), None)

    @cached_property
    def interactions(self) -> list[tuple[str, str]]:
        """The arcs from one finding to another."""
        return [arc for arc in self.network.arcs if arc[0] in self.codebook.position]

    @cached_property
    def likelihoods(self) -> Floats:
        return self._mixture.marginals()

    def posteriors(self, spans: Floats) -> Floats:
        return self._mixture.posteriors(spans)

    def posteriors_after_toggles(self, spans: Floats, toggles: Indices) -> Floats:
        return self._mixture.posteriors_after_toggles(spans, toggles)

    def log_probabilities(self, spans: Floats) -> Floats:
        return self._mixture.log_probabilities(spans)

    def interval(self, record: RecordPosterior, prevalence: Floats | None) -> Floats:
        served = self.at_prevalence(record.posterior, prevalence)
        return self._intervals.of(record, served, certain_prior=prevalence is not None)

    @cached_property
    def _intervals(self) -> SubtypeIntervals:
        return SubtypeIntervals(self.regression, self.unexplained, self.states, self.likelihoods)

    @cached_property
    def _mixture(self) -> Mixture:
        network, position, target = self.network, self.codebook.position, self.codebook.target.name
        prior = self.base_rate[:, None] * (network.tables[self.subtype] if self.subtype else 1)
        roots, arcs = np.zeros((len(self.states), *prior.shape)), {}
        for name, column in position.items():
            parents, table = network.parents[name], network.tables[name]
            causes = np.where([target in parents, self.subtype in parents], prior.shape, 1)
            table = table.reshape(-1, *causes, table.shape[-1]).transpose(0, 3, 1, 2)
            if parents and parents[0] in position:
                arcs[column] = position[parents[0]], table * np.ones(prior.shape)
            else:
                roots[self.states.of(column)] = table[0]
        return Mixture(prior, self.states.sizes, roots, arcs)

"""A network whose tables were estimated from counts, or from an expert's pseudo-counts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from priora.model.base import Model, RecordPosterior
from priora.model.delta_method import interval_ends, log_odds_variances
from priora.model.states import is_wide
from priora.network import Network
from priora.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class CountedModel(Model):
    """`counts[v]` has the shape of the table of `v`.

    A `power` other than 1 is the exponent with which the tables were tempered.
    """

    kind = "counts"

    counts: Mapping[str, Floats]
    rows_per_patient: float = 1.0
    power: float = 1.0

    def interval(self, record: RecordPosterior, prevalence: Floats | None) -> Floats:
        """The delta method, with an independent Dirichlet posterior for each row of each table.

        A log probability's gradient in log t, for an entry t, is its expected count g. A row of n
        patients adds sum((g - t sum(g))^2 / (t n)) to the variance. A given prevalence is exact.
        """
        network, served = self.network, self.at_prevalence(record.posterior, prevalence)
        entries = flat(network.tables, network)
        widths = np.concatenate(
            [np.full(t.size // t.shape[-1], t.shape[-1]) for t in network.tables.values()]
        )

        def row_totals(cells: Floats) -> Floats:
            totals = np.add.reduceat(cells, np.cumsum(widths) - widths, axis=-1)
            return np.repeat(totals, widths, axis=-1)

        gradients = self.power * self._expected_counts(record.spans, served)
        if power_of_prior := (prevalence is None) - self.power:
            gradients += power_of_prior * self._expected_counts(self.no_findings, served)
        patients = row_totals(self._pseudo_counts(record))
        deviations = np.sqrt(np.where(entries > 0, entries * patients, np.inf))
        roots = (gradients - row_totals(gradients) * entries) / deviations
        return interval_ends(served, log_odds_variances(served, roots @ roots.T))

    def _pseudo_counts(self, record: RecordPosterior) -> Floats:
        """The Dirichlet parameters: effective counts, plus 1/2 each (Jeffreys' prior).

        A bound splits a childless finding in two, so its states share the prior of a binary one.
        """
        network, prior = self.network, dict.fromkeys(self.counts, 0.5)
        for column in np.flatnonzero(is_wide(record.spans)).tolist():
            finding = self.codebook.findings[column]
            if not any(finding.name in parents for parents in network.parents.values()):
                prior[finding.name] = 1 / len(finding.states)
        patients = {v: self.counts[v] / self.rows_per_patient + prior[v] for v in prior}
        return flat(patients, network)

    def _expected_counts(self, spans: Floats, served: Floats) -> Floats:
        """Classes by the entries of all tables, with zeros for a class that is ruled out."""
        codes, likelihoods = self.evidence_by_class(spans)
        counts = np.zeros((len(served), sum(table.size for table in self.counts.values())))
        for label in np.flatnonzero(served).tolist():
            weights = None if likelihoods is None else likelihoods[[label]]
            expected = self.network.expected_counts(codes[[label]], likelihoods=weights)
            counts[label] = flat(expected.counts, self.network)
        return counts


def flat(tables: Mapping[str, Floats], network: Network) -> Floats:
    """Arrays shaped like the network's tables, flattened and concatenated."""
    return np.concatenate([tables[name].ravel() for name in network.states])

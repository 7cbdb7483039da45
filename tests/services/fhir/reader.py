"""Reads Bundles as the gateway does, with no gateway."""

from priora.codebook import Category, Measurement
from priora.study import load_study
from priora_api.adapters.fhir.chart import read_chart
from priora_api.adapters.fhir.mapping import FhirMapping, Mapped
from priora_api.adapters.fhir.moments import Moment
from priora_api.adapters.fhir.reading import read_record
from tests.services.fhir.charts import STUDY, bundle


def mapping_for(**variables):
    """The mapping of `variables`, or else the sample study's."""
    study = load_study({"model": "m", "target": "y", "variables": variables or STUDY["variables"]})
    mapped = {}
    for name, said in study.variables.items():
        if said.states:
            finding = Category(name, said.states, said.codes, said.missing, unit=said.unit)
        else:
            finding = Measurement(name, said.cuts, said.range, None, said.missing, said.unit)
        if said.fhir:
            mapped[name] = Mapped(finding, said.fhir)
    return FhirMapping(mapped)


def read_bundle(whole, mapping, as_of="2024-06-01"):
    return read_record(read_chart({"Bundle": whole}, mapping.codes), mapping, Moment(as_of))


def read(*resources, as_of="2024-06-01", **variables):
    return read_bundle(bundle(*resources), mapping_for(**variables), as_of)


def reasons(reading):
    return [passed["reason"] for passed in reading.account()["passed_over"]]

"""Reads Bundles as the gateway does, with no gateway."""

from priora.chart import ChartTime, read_record
from priora_api.adapters.fhir.parser import parse_chart
from tests.library.chart.charts import mapping_for
from tests.services.adapters.charts import STUDY, bundle

MAPPING = mapping_for(**STUDY["variables"])


def read_bundle(whole, mapping=MAPPING, as_of="2024-06-01"):
    return read_record(parse_chart({"Bundle": whole}, mapping.codes), mapping, ChartTime(as_of))


def read(*resources, as_of="2024-06-01", **variables):
    mapping = mapping_for(**variables) if variables else MAPPING
    return read_bundle(bundle(*resources), mapping, as_of)

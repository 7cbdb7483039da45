"""Turns a patient's timed observations into a record, by the same rules for every protocol.

A parser fills a `Chart` with the values in `entries`. `read_record` then lists each finding's
`candidates`, picks the latest valid one, and converts it to the cohort's unit or state.
"""

from priora.chart.entries import Chart
from priora.chart.extraction import Extraction, read_record
from priora.chart.mapping import ChartMapping
from priora.chart.times import ChartTime

__all__ = ["Chart", "ChartMapping", "ChartTime", "Extraction", "read_record"]

"""The one place where raw values become states.

A raw value is first *read* into a number: a measurement stays itself, a category becomes the index
of its state, and an unknown becomes NaN. A measurement's blank state becomes `BLANK`. Values are
then *encoded* into states' indices, with -1 for unknown. Baselines take values; the network takes
codes.

`records` checks and parses one record. `columns` makes a codebook from a table, and needs pandas.
"""

from priora.codebook.book import Codebook
from priora.codebook.variables import BLANK, Category, Measurement, Variable

__all__ = ["BLANK", "Category", "Codebook", "Measurement", "Variable"]

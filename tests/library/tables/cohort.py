"""A small invented cohort, and what it should be read as in any format."""

import io

import numpy as np

from priora.codebook import Category, Codebook, Measurement
from priora.codebook.columns import infer_codebook, read_findings
from priora.tables import TableLimits, TableOptions, read_table

NAMES = ["sex", "âge", "glucose", "grade", "город", "diagnosis"]
ROWS = [
    ["Male", 50, 5.4, 1, "Zürich", "sick"],
    ["Female", 41, 6.25, 2, "東京", "well"],
    ["Male", 63, None, 3, "Zürich", "sick"],
    ["Female", 38, 4.125, 1, "Lyon, FR", "well"],
    ["Female", 72, 11.5, 2, "Zürich", "sick"],
    ["Male", 55, 7.1, 3, "東京", "well"],
    ["Male", 47, 5.9, 1, "Zürich", "sick"],
    ["Female", 66, 8.3, 2, "Lyon, FR", "well"],
    ["Male", 59, 0.75, 3, "Zürich", "sick"],
]
CODEBOOK = Codebook(
    Category("diagnosis", ("sick", "well")),
    (
        Category("sex", ("Female", "Male")),
        Measurement("âge"),
        Measurement("glucose"),
        Category("grade", ("1", "2", "3"), ordered=True),
        Category("город", ("Lyon, FR", "Zürich", "東京")),
    ),
)
VALUES = np.array(
    [
        [1, 0, 1, 0, 0, 1, 1, 0, 1],
        [50, 41, 63, 38, 72, 55, 47, 66, 59],
        [5.4, 6.25, np.nan, 4.125, 11.5, 7.1, 5.9, 8.3, 0.75],
        [0, 1, 2, 0, 1, 2, 0, 1, 2],
        [1, 2, 1, 0, 1, 2, 1, 0, 1],
    ]
).T


def delimited(delimiter=",", *, quote_all=False, decimal="."):
    def cell(value):
        spelt = "" if value is None else str(value).replace(".", decimal)
        return f'"{spelt}"' if quote_all or "," in set(spelt) & set(delimiter) else spelt

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in [NAMES, *ROWS])


def read(content, filename="cohort.csv", limits=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(
        io.BytesIO(data), filename, TableOptions(**options), TableLimits(**limits or {})
    )


def assert_is_the_cohort(frame):
    codebook = infer_codebook(frame, "diagnosis")
    values, invalid_cells = read_findings(frame, codebook)
    assert codebook == CODEBOOK
    assert invalid_cells == []
    np.testing.assert_array_equal(values, VALUES)

import io
import math

import numpy as np
import pandas as pd
import pytest

from priora.client.dataframes import records_of
from priora.codebook import BLANK, Codebook, Measurement
from priora.codebook.columns import infer_codebook, read_findings
from priora.errors import InvalidInput
from priora.tables import read_table
from tests.library.screening.cohorts import study

LACTATE = Measurement("lactate", cuts=(2, 4), blank="not measured")
BLANKS = {"rash": {"blank": "no"}, "lactate": {"blank": "not measured"}}


def read(frame, variables, **keys):
    declared = study(variables=variables, **keys).variables
    codebook = infer_codebook(frame.assign(diagnosis="ill"), "diagnosis", declared)
    values, invalid_cells = read_findings(frame, codebook)
    assert not invalid_cells
    return codebook, values


def test_a_measurements_blank_is_a_last_state_that_no_bound_includes():
    assert LACTATE.states == ("<2", "2 to <4", ">=4", "not measured")
    assert LACTATE.read("Not measured") == BLANK
    assert LACTATE.encode(np.array([1, 1e300, BLANK, np.nan])).tolist() == [0, 2, 3, -1]
    assert [*LACTATE.allowed("not measured")] == [3]
    assert [*LACTATE.allowed(">0")] == [0, 1, 2]


@pytest.mark.parametrize("raw", [None, "", "?"])
def test_an_empty_field_of_a_record_is_still_unknown(raw):
    assert math.isnan(LACTATE.read(raw))
    assert [*LACTATE.allowed(raw)] == [0, 1, 2, 3]


@pytest.mark.parametrize("raw", [math.inf, "inf", "not done"])
def test_only_its_name_says_the_blank_state(raw):
    with pytest.raises(InvalidInput, match="'not measured', or null"):
        LACTATE.read(raw)


def test_empty_cells_are_the_state_while_codes_and_words_stay_unknown():
    frame = pd.DataFrame(
        {
            "rash": ["x", "", "  ", None, "?", "NA", "9", "no"],
            "lactate": ["1.5", "", "  ", None, "?", "NaN", "999", "not measured"],
        }
    )
    variables = {name: BLANKS[name] | {"missing": [9, 999]} for name in BLANKS}

    codebook, values = read(frame, variables)

    assert codebook.findings[0].states == ("no", "x")
    np.testing.assert_equal(values[:, 0], [1, 0, 0, 0, np.nan, np.nan, np.nan, 0])
    np.testing.assert_equal(values[:, 1], [1.5, BLANK, BLANK, BLANK, np.nan, np.nan, np.nan, BLANK])
    assert Codebook.from_json(codebook.to_json()) == codebook


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.jsonl", "t.arff"])
def test_each_formats_own_empty_cell_is_blank(name):
    table = pd.DataFrame({"rash": ["x", None, "x"], "lactate": [1.5, 2.5, None]})
    data = {
        "t.csv": table.to_csv(index=False).encode(),
        "t.parquet": table.to_parquet(),
        "t.jsonl": table.to_json(orient="records", lines=True).encode(),
        "t.arff": b"@attribute rash {x}\n@attribute lactate real\n@data\nx,1.5\n?,2.5\nx,?\n",
    }[name]

    _, values = read(read_table(io.BytesIO(data), name), BLANKS)

    assert values.tolist() == [[1, 1.5], [0, 2.5], [1, BLANK]]


@pytest.mark.parametrize(
    ("cells", "declared", "states", "blank"),
    [
        (["1", "2", ""], {"blank": 0}, ("0", "1", "2"), "0"),
        (["1", "1", ""], {"blank": "no"}, ("no", "1"), "no"),
        (["Yes", "No", ""], {"blank": "no"}, ("No", "Yes"), "No"),
        (["1", "1", ""], {"states": {1: "yes", 2: "no"}, "blank": 2}, ("yes", "no"), "no"),
        (["mild", "", ""], {"states": ["mild"], "blank": "none"}, ("none", "mild"), "none"),
    ],
)
def test_a_categorys_blank_is_one_of_its_states_or_is_added(cells, declared, states, blank):
    codebook, values = read(pd.DataFrame({"sign": cells}), {"sign": declared})

    assert (codebook.findings[0].states, codebook.findings[0].blank) == (states, blank)
    assert values[-1, 0] == states.index(blank)


@pytest.mark.parametrize(
    ("declared", "keys", "remedy"),
    [
        ({"dose": {"blank": 0}}, {}, "Name it in words"),
        ({"dose": {"blank": "NA"}}, {}, "means unknown"),
        ({"dose": {"blank": "none", "missing": ["none"]}}, {}, "means unknown"),
        ({"dose": {"monotone": "increasing"}}, {}, "Name it as `positive`"),
        ({"site": {"monotone": "increasing"}}, {"positive": "ill"}, "ordered: true"),
        (
            {"dose": {"monotone": "increasing"}},
            {"positive": "ill", "network": {"structure": "tan"}},
            "Only the default model",
        ),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(declared, keys, remedy):
    frame = pd.DataFrame({"dose": [0.5, 1.5, None], "site": ["arm", "leg", "face"]})

    with pytest.raises(InvalidInput, match=remedy):
        read(frame, declared, **keys)


def test_monotone_gives_measurements_and_scales_a_direction():
    frame = pd.DataFrame({"dose": [0.5, 1.5, 2.5], "sign": ["no", "yes", "no"], "age": [1.5] * 3})
    variables = {"dose": {"monotone": "decreasing"}, "sign": {"monotone": "increasing"}}

    codebook, _ = read(frame, variables, positive="ill")

    assert [finding.monotone for finding in codebook.findings] == [-1, 1, 0]


def test_a_client_sends_a_tables_empty_cells_as_the_cohort_read_them():
    frame = pd.DataFrame({"rash": ["x", " ", None, "NaN"], "age": [50, None, 60, 70]})
    schema = {"properties": {"rash": {"x-blank": "no"}, "age": {}}}

    assert records_of(frame, {"rash": "rash", "age": "age"}, schema) == [
        {"rash": "x", "age": 50},
        {"rash": "no"},
        {"rash": "no", "age": 60},
        {"age": 70},
    ]

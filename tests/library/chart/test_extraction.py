import subprocess
import sys
from itertools import permutations

import pytest

from priora.chart.entries import Quantity, UnsupportedValue
from priora.errors import InvalidInput
from tests.library.chart.charts import FINGERSTICK, observation, observed, read, reasons


def test_the_latest_value_not_after_the_time_asked_about_counts_in_any_order():
    values = [
        observation(91, "2024-03-01T09:00:00Z"),
        observation(92, "2024-03-01T10:30:00+02:00"),  # half an hour earlier
        observation(93, "2024-06-02"),
        observation(94, "2024-02-01", issued="2024-05-01T00:00:00Z"),
    ]

    assert {read(*order).record["glucose"] for order in permutations(values)} == {91}


@pytest.mark.parametrize(
    ("when", "as_of", "is_used"),
    [
        ("2024-06-01T23:30:00-05:00", "2024-06-01", True),
        ("2024-06-02T00:30:00+09:00", "2024-06-01", False),
        ("2024-06-01T12:00:01Z", "2024-06-01T12:00:00Z", False),
        ("2024-06-01", "2024-06-01T00:00:00Z", True),
        ("2024", "2024-06-01", False),
        ("2023-06-02", "2024-06-01", True),  # 365 days, since 2024 is a leap year
        ("2023-06-01", "2024-06-01", False),
        ("2023-06", "2024-06-01", False),
        (None, "2024-06-01", False),
    ],
)
def test_a_value_is_used_only_if_it_is_certainly_within_the_time_window(when, as_of, is_used):
    assert bool(read(observation(90, when), as_of=as_of).record) == is_used


def test_a_value_older_than_the_limit_is_unknown_with_a_warning():
    extraction = read(observation(90, "2020-01-01"))

    assert (extraction.record, extraction.origins) == ({}, [])
    assert extraction.warnings[0]["fields"] == ["glucose"]
    assert "older than max_age_days, 365" in extraction.warnings[0]["message"]


@pytest.mark.parametrize(
    ("newer", "reason"),
    [
        (observation(300, invalid="it was deleted"), "it was deleted"),
        (observation(None), "it has no value"),
    ],
)
def test_an_invalid_or_empty_observation_gives_way_to_an_older_one(newer, reason):
    extraction = read(observation(90, "2024-01-01"), newer)

    assert (extraction.record, reasons(extraction)) == ({"glucose": 90}, [reason])


@pytest.mark.parametrize("doubt", [{"status": "preliminary"}, {"when": None}])
def test_a_preliminary_or_undated_value_is_used_with_a_warning(doubt):
    extraction = read(observation(150, **doubt), x={"unit": "mg/dL", "fhir": observed()})

    assert extraction.record == {"x": 150}
    assert [warning["code"] for warning in extraction.warnings] == ["doubtful_value"]


def test_a_value_from_a_clock_that_runs_ahead_is_passed_over_with_a_warning():
    ahead = observation(300, "2024-06-02")

    extraction = read(observation(90), ahead, as_of="2024-06-01T23:00:00Z")

    assert extraction.record == {"glucose": 90}
    assert "just after" in extraction.warnings[0]["message"]


def test_values_of_the_same_time_must_agree():
    disputed = read(observation(80, "2024-01-01"), observation(90), observation(190))

    assert disputed.record == {}
    assert "disagrees" in disputed.warnings[0]["message"]
    assert read(observation(90), observation(Quantity(0.9, "g/L"))).record == {"glucose": 90}


def test_a_tie_goes_to_the_first_code_then_to_a_correction_then_to_the_last_issued():
    ranked = [
        observation(91, status="corrected", issued="2024-05-03"),
        observation(92, status="corrected", issued="2024-05-02"),
        observation(93, issued="2024-05-04"),
        observation(94, code=FINGERSTICK, status="corrected", issued="2024-05-05"),
    ]

    winners = [read(*reversed(ranked[start:])).record["glucose"] for start in range(4)]

    assert winners == [91, 92, 93, 94]


def test_an_unreadable_value_is_refused_only_if_it_is_the_latest():
    unreadable = observation(UnsupportedValue("It is an image."), path="row 2")

    with pytest.raises(InvalidInput, match="It is an image") as refusal:
        read(observation(90, "2024-01-01"), unreadable)

    assert refusal.value.fields == ("row 2",)
    assert read(observation(90, "2024-05-02"), unreadable).record == {"glucose": 90}


def test_the_provenance_of_many_readings_stays_short():
    readings = [observation(90 + n, f"2024-05-01T10:{n:02}:00Z") for n in range(50)]

    provenance = read(*readings).provenance()

    assert (len(provenance["passed_over"]), provenance["not_listed"]) == (20, 29)


def test_importing_the_package_loads_no_service_and_no_slow_library():
    unwanted = {"flask", "numba", "pandas", "pgmpy", "pint", "priora_api", "sklearn", "sqlalchemy"}
    check = f"import sys, priora.chart; sys.exit(sys.modules.keys() & {unwanted} or 0)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0

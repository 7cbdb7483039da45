import pytest

from tests.library.chart.charts import ESSENTIAL, SECONDARY, condition, read, reasons

DIAGNOSED = {"condition": [ESSENTIAL, SECONDARY]}


@pytest.mark.parametrize("states", [["yes", "no"], ["True", "False"], ["1", "0"], ["Y", "N"]])
def test_a_condition_is_yes_a_refuted_one_no_and_none_unknown(states):
    variable = {"states": states[::-1], "fhir": DIAGNOSED}
    charts = (condition(), condition(refuted=True), condition("urn:disease|other"))

    assert [read(one, x=variable).record.get("x") for one in charts] == [*states, None]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([condition(invalid="it is provisional")], None),
        ([condition(onset="2024-07-01")], None),
        ([condition(inactive=True)], None),
        ([condition(abatement="2024-01-01")], None),
        ([condition(inactive=True, abatement="2024-07-01")], "yes"),
        ([condition(recorded="2020"), condition(refuted=True, recorded="2021")], "no"),
        ([condition(recorded="2022"), condition(refuted=True, recorded="2021")], "yes"),
        ([condition(), condition(SECONDARY, refuted=True, recorded="2021")], "yes"),
        ([condition(), condition(recorded="2021", abatement="2022")], "yes"),
        ([condition(), condition(refuted=True)], None),
        ([condition(), condition(refuted=True, recorded="2021")], None),
        ([condition(), condition(refuted=True), condition(SECONDARY)], "yes"),
    ],
)
def test_a_condition_counts_as_it_stood_at_the_time_asked_about(conditions, expected):
    for order in (conditions, conditions[::-1]):
        extraction = read(*order, x={"states": ["yes", "no"], "fhir": DIAGNOSED})

        assert extraction.record.get("x") == expected
        assert bool(extraction.warnings) == (expected is None)


def test_a_study_can_count_a_resolved_condition_as_a_history_of_it():
    history = {"states": ["yes", "no"], "fhir": DIAGNOSED | {"values": {"resolved": "yes"}}}

    extraction = read(condition(inactive=True), x=history)

    assert (extraction.record, reasons(extraction)) == ({"x": "yes"}, [])

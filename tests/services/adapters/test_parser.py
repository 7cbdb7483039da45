import copy
import random
from contextlib import suppress

import pytest

from priora.errors import InvalidInput
from tests.services.adapters.charts import (
    NEVER_SMOKED,
    SMOKES_DAILY,
    SMOKING,
    SNOMED,
    SYSTOLIC,
    bundle,
    concept,
    condition,
    observation,
    patient,
    quantity,
)
from tests.services.adapters.reader import MAPPING, read, read_bundle


def about(reference):
    return observation(90, subject={"reference": reference})


def at(url, resource):
    return {"fullUrl": url, "resource": resource}


MRN = {"system": "urn:mrn", "value": "7"}


@pytest.mark.parametrize(
    "resources",
    [
        [about("Patient/p1")],
        [about("Patient/p1/_history/2"), patient(), patient()],
        [about("urn:uuid:1"), about("Patient/p1"), at("urn:uuid:1", patient())],
        [about("https://a.example/Patient/p1"), at("https://a.example/Patient/p1", patient())],
        [observation(90, subject={"identifier": MRN}), patient(identifier=[MRN])],
        [about("Patient?identifier=urn:mrn%7C7"), patient(identifier=[MRN])],
        [observation(90, subject=None), patient()],
    ],
)
def test_one_patient_may_go_by_several_names(resources):
    extraction = read(*resources)

    assert (extraction.subject, extraction.record) == ("Patient/p1", {"glucose": 90})


@pytest.mark.parametrize(
    "resources",
    [
        [patient(), patient(id="p2")],
        [patient(gender="male"), patient(gender="female")],
        [patient(id=None), patient(id=None)],
        [at("urn:uuid:1", patient(id=None)), at("urn:uuid:2", patient(id=None))],
        [patient(), about("Patient/p2")],
        [about("Patient/p1"), about("Patient/p2")],
        [at("urn:uuid:1", patient()), about("urn:uuid:2")],
        [about("https://a.example/Patient/p1"), about("https://b.example/Patient/p1")],
        [patient(), observation(90, subject={"identifier": MRN})],
        [patient(), observation(1, code="unmapped", subject={"reference": "Patient/p2"})],
        [patient(), {"resourceType": "Immunization", "patient": {"reference": "Patient/p2"}}],
        [patient(), bundle(patient(id="p2"))],
    ],
)
def test_resources_of_two_patients_are_refused(resources):
    with pytest.raises(InvalidInput, match="different patient") as refusal:
        read(*resources)

    assert refusal.value.fields[0].startswith("Bundle.entry[")


def test_a_bundle_about_nobody_is_refused():
    with pytest.raises(InvalidInput, match="which patient"):
        read(observation(90, subject=None))


@pytest.mark.parametrize(
    ("resource", "place"),
    [
        (observation("90"), "valueQuantity.value"),
        (observation(True), "valueQuantity.value"),
        (observation(float("nan")), "valueQuantity.value"),
        (observation(valueQuantity=quantity(1, comparator="~")), "valueQuantity.comparator"),
        (observation(90, "2024-02-30"), "effectiveDateTime"),
        (observation(90, "2024-05-01T10:00:00"), "effectiveDateTime"),
        (observation(90, status="done"), "status"),
        (observation(90, component=[7]), "component[0]"),
        (observation(90, subject="Patient/p1"), "subject"),
        (patient(gender="M"), "gender"),
        ({"resource": {}}, "resourceType"),
    ],
)
def test_a_malformed_resource_is_refused_with_its_path(resource, place):
    with pytest.raises(InvalidInput) as refusal:
        read(resource)

    assert refusal.value.fields == (f"Bundle.entry[0].resource.{place}",)


def test_bundles_within_bundles_are_read_and_a_missing_page_is_reported():
    smoking = observation(code=SMOKING, valueCodeableConcept=concept(NEVER_SMOKED, SNOMED))
    page = bundle(smoking, link=[{"relation": "next", "url": "https://ehr.example/page/2"}])

    extraction = read(page, {"response": {"status": "404"}})

    assert extraction.record == {"smoker": "no"}
    assert [warning["code"] for warning in extraction.warnings] == ["incomplete_bundle"]


def test_a_history_is_refused_because_it_may_hold_withdrawn_values():
    versions = [observation(300, status="entered-in-error"), observation(300)]

    with pytest.raises(InvalidInput, match="history"):
        read(bundle(*versions, type="history"))


def test_a_malformed_observation_that_the_model_does_not_use_is_ignored():
    unwanted = observation("high", "last week", code="unmapped", status="done")

    assert read(unwanted, observation(90)).record == {"glucose": 90}


ODDITIES = [
    *(None, True, 0, -1, 1e308, 10**400, float("inf"), [], {}, [[]], [None], [{}], {"value": 1}),
    *("", " ", "\0", "x" * 3000, "#p", "0000", "0001-01-01T00:00:00+23:59", "9999-12-31", "٢٠٢٤"),
    *("Bundle", "Patient", "Condition", "Observation", "1e999", "<5", "dB", "Cel/s", "/0", "{"),
]


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def test_a_damaged_bundle_raises_nothing_but_invalid_input():
    part = {"code": concept(SYSTOLIC), "valueRange": {"low": quantity(20, "kPa")}}
    sound = bundle(
        at("urn:uuid:1", patient(birthDate="1962", gender="male", identifier=[MRN])),
        observation(valueQuantity=quantity(5, "mmol/L", comparator="<"), component=[part]),
        observation(code=SMOKING, valueCodeableConcept=concept(SMOKES_DAILY, SNOMED, display="Y")),
        bundle(condition(onsetPeriod={"start": "2020"}, abatementPeriod={"end": "2030"})),
    )
    places = len(list(slots(sound)))
    assert len(read_bundle(sound).record) == 6

    chance = random.Random(0)
    for place in range(places):
        for oddity in ODDITIES:
            damaged = copy.deepcopy(sound)
            everywhere = list(slots(damaged))
            node, key = everywhere[place]
            node[key] = oddity
            if chance.random() < 0.2:
                node, key = chance.choice(everywhere)
                del node[key]
            with suppress(InvalidInput):
                for name, value in read_bundle(damaged).record.items():
                    MAPPING.findings[name].finding.read(value)

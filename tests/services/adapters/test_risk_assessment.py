import json

import pytest
from fhir.resources.R4B.operationoutcome import OperationOutcome
from fhir.resources.R4B.riskassessment import RiskAssessment

from tests.services.adapters.charts import (
    STUDY,
    bundle,
    condition,
    has_no_empty_part,
    observation,
    patient,
    percent_given,
    publish,
    quantity,
)
from tests.services.api import Api
from tests.services.samples import screening_bif

OPERATION = "/fhir/RiskAssessment/$predict"


def assess(api, model, whole, query="&as_of=2024-06-01", **options):
    reply = api.send("POST", f"{OPERATION}?model={model}{query}", whole, **options)
    assert (reply.status, reply.headers["Content-Type"]) == (200, "application/fhir+json"), (
        reply.data
    )
    RiskAssessment.model_validate_json(reply.data)
    assert has_no_empty_part(reply.json())
    return reply.json()


def risk(assessment):
    return assessment["prediction"][0]["probabilityDecimal"]


def notes(assessment):
    return " ".join(note["text"] for note in assessment["note"])


def issue_of(reply, status):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/fhir+json")
    OperationOutcome.model_validate_json(reply.data)
    assert has_no_empty_part(reply.json())
    return reply.json()["issue"][0]


def test_a_bundle_gets_bayes_answer_in_percent_with_the_resources_that_it_rests_on(api, model):
    chart = bundle(
        patient(birthDate="1950-01-01"),
        observation(7.5, unit="mmol/L"),
        observation(80, "2024-04-01", id="older"),
        condition("refuted"),
    )

    assessment = assess(api, model, chart)

    expected = percent_given(0.5 / 0.2, 0.6 / 0.05, 0.4 / 0.7)
    assert [(p["outcome"]["text"], p["probabilityDecimal"]) for p in assessment["prediction"]] == [
        ("diabetes", pytest.approx(expected)),
        ("healthy", pytest.approx(100 - expected)),
    ]
    assert assessment["prediction"][0]["rationale"].startswith("65.6%")
    assert assessment["subject"] == {"reference": "Patient/p1"}
    assert [used["reference"] for used in assessment["basis"]] == [
        *("Patient/p1", "Observation/o1", "Condition/c1")
    ]
    assert "Base rate assumed: diabetes 10.0%, healthy 90.0%." in notes(assessment)
    assert "Unknown: sex, systolic, smoker." in notes(assessment)


def test_the_stored_prediction_shows_the_record_and_why_anything_was_passed_over(api, model):
    chart = bundle(patient(gender="male"), observation(130, "2020-01-01"))

    assessment = assess(api, model, chart)

    stored = api.get(f"/v1/predictions/{assessment['id']}")
    assert (stored["record"], stored["subject"]) == ({"sex": "Male"}, "Patient/p1")
    assert stored["source"]["used"]["sex"]["reference"] == "Patient/p1"
    (passed,) = stored["source"]["passed_over"]
    assert (passed["field"], passed["reference"]) == ("glucose", "Observation/o1")
    assert "older than" in passed["reason"]
    assert "glucose is unknown" in notes(assessment)


@pytest.mark.parametrize(
    ("resource", "ratio"),
    [
        (observation(valueQuantity=quantity(100, comparator=">")), (0.3 + 0.6) / (0.25 + 0.05)),
        (observation(valueQuantity=quantity(126, comparator="<")), (0.1 + 0.3) / (0.7 + 0.25)),
        (patient(birthDate="1962"), (0.3 + 0.5) / (0.3 + 0.2)),
        (patient(id=None), 1),
    ],
)
def test_a_bound_is_evidence_over_all_the_bins_that_it_allows(api, model, resource, ratio):
    assert risk(assess(api, model, bundle(resource))) == pytest.approx(percent_given(ratio))


def test_the_prevalence_is_the_requests_or_else_the_sites(api, model, name):
    api.put(f"/v1/models/{model}/sites/{name}", {"prevalence": 0.02})
    ward, chart = api.with_new_key(name, "predict", site=name), bundle(observation(130))

    at_site = assess(ward, model, chart)
    stated = assess(ward, model, chart, "&as_of=2024-06-01T00:00:00+02:00&prevalence=0.5")

    assert risk(at_site) == pytest.approx(percent_given(12, prior=0.02))
    assert risk(stated) == pytest.approx(percent_given(12, prior=0.5))
    assert "diabetes 2.0%" in notes(at_site)


def test_a_repeated_request_is_stored_once_and_read_by_its_first_version(api, name):
    publish(api, name)
    chart, once = bundle(patient(gender="male")), {"Idempotency-Key": name}
    first = assess(api, name, chart, "", headers=once)
    unmapped = {n: {k: v[k] for k in v if k != "fhir"} for n, v in STUDY["variables"].items()}
    publish(api, name, STUDY | {"variables": unmapped})

    assert assess(api, name, chart, "", headers=once) == first
    assert len(api.get(f"/v1/predictions?model={name}")["items"]) == 1


def test_a_synthea_patient_is_assessed(api, model, reference_data):
    whole = json.loads(next((reference_data / "fhir").glob("Louis*")).read_text())

    assessment = assess(api, model, whole, "&as_of=2021-01-16")

    pressure = api.get(f"/v1/predictions/{assessment['id']}")["record"]["systolic"]
    ratios = (0.3 / 0.3, 0.3 / 0.25, 0.7 / 0.8, 0.4 / 0.2 if pressure >= 140 else 0.6 / 0.8)
    assert risk(assessment) == pytest.approx(percent_given(*ratios))
    assert len(assessment["basis"]) == 4


@pytest.mark.parametrize(
    ("query", "body", "status", "said"),
    [
        ("", bundle(patient()), 422, "model"),
        ("model=nothing", bundle(patient()), 404, "no model"),
        ("model={}&as_of=2024", bundle(patient()), 422, "as_of"),
        ("model={}&asof=2024-01-01", bundle(patient()), 422, "Did you mean 'as_of'"),
        ("model={}", b"<Bundle/>", 400, "not valid JSON"),
        ("model={}", b'{"resourceType": "Bundle", "entry": ' + b"[" * 5000, 400, "not valid JSON"),
        ("model={}", [], 422, "Bundle: Expected `object`"),
        ("model={}", patient(), 422, "Bundle.resourceType"),
        ("model={}", bundle(patient(), patient(id="p2")), 422, "different patient"),
    ],
    ids=range(9),
)
def test_a_bad_request_gets_an_operation_outcome(api, model, query, body, status, said):
    data = body if isinstance(body, bytes) else json.dumps(body)

    reply = api.send("POST", f"{OPERATION}?{query.format(model)}", body=data)

    assert said in issue_of(reply, status)["diagnostics"]


def test_a_refused_value_is_located_and_nothing_is_stored(api, model, name):
    ward, chart = api.with_new_key(name, "predict"), bundle(patient(), observation(5, unit="kg"))

    reply = ward.send("POST", f"{OPERATION}?model={model}&as_of=2024-06-01", chart)

    assert issue_of(reply, 422)["expression"] == ["Bundle.entry[1].resource"]
    assert ward.get("/v1/predictions")["items"] == []


def test_errors_that_come_before_the_operation_are_operation_outcomes_too(api, name):
    nobody = Api(api.url).send("POST", OPERATION)
    trainer = api.with_new_key(name, "train").send("POST", OPERATION)

    assert issue_of(nobody, 401)["code"] == "login"
    assert nobody.headers["WWW-Authenticate"] == "Bearer"
    assert issue_of(trainer, 403)["code"] == "forbidden"
    assert issue_of(api.send("GET", OPERATION), 405)["code"] == "not-supported"
    assert issue_of(api.send("GET", "/fhir/Patient"), 404)["code"] == "not-found"


def test_a_model_without_a_mapping_is_refused_and_offers_no_service(api, name):
    api.import_network(name, screening_bif(), "disease")

    reply = api.send("POST", f"{OPERATION}?model={name}", bundle(patient()))

    assert "no FHIR mapping" in issue_of(reply, 422)["diagnostics"]
    assert name not in [service["id"] for service in api.get("/cds-services")["services"]]
    api.post(f"/cds-services/{name}", {}, expect=404)


def test_a_study_with_a_bad_mapping_is_refused_when_it_is_submitted(api):
    variables = {"pressure": {"unit": "mmHg", "fhir": {"observation": ["urn:x|1"]}}}
    study = {"model": "never", "target": "y", "variables": variables}

    problem = api.post("/v1/jobs", {"study": study}, expect=422)

    assert problem["fields"] == ["variables.pressure.unit"]

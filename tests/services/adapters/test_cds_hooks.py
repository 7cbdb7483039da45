import html
import json
import socket
import uuid
from datetime import date

import pytest
from fhir.resources.R4B.servicerequest import ServiceRequest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from priora_api.adapters.markdown import escape
from tests.services.adapters.charts import (
    GLUCOSE,
    condition,
    has_no_empty_part,
    hook_call,
    observation,
    observed,
    patient,
    publish,
)
from tests.services.api import Api

TODAY = date.today().isoformat()
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def card_for(api, model, call):
    (card,) = api.post(f"/cds-services/{model}", call)["cards"]
    assert has_no_empty_part(card)
    assert len(card["summary"]) < 140
    return card


def stored(api, card):
    return api.get(f"/v1/predictions/{card['uuid'].replace('-', '')}")


def test_discovery_lists_promoted_models_with_templates_made_from_their_mapping(api, model, name):
    publish(api, name, promote=False)

    services = {service["id"]: service for service in api.get("/cds-services")["services"]}

    assert name not in services
    assert has_no_empty_part(services[model])
    assert services[model]["hook"] == "patient-view"
    assert services[model]["prefetch"] == {
        "Patient": "Patient/{{context.patientId}}",
        "Observation": "Observation?patient={{context.patientId}}&combo-code="
        "http://loinc.org|2339-0,http://loinc.org|8480-6,http://loinc.org|72166-2&_sort=-date",
        "Condition": "Condition?patient={{context.patientId}}&code=http://snomed.info/sct|38341003",
    }
    api.post(f"/cds-services/{name}", hook_call(), expect=404)
    api.post(f"/cds-services/{name}@1", hook_call(), expect=404)


def test_a_card_gives_the_diagnosis_its_reasons_and_the_next_test(api, model):
    card = card_for(api, model, hook_call(patient(), observation(130, TODAY)))

    # Odds of 1 to 9, times a likelihood ratio of 12, are 4 to 3.
    assert card["summary"] == (
        "Probability of diabetes: 57.1% (positive), from 1 of 6 findings; base rate 10.0%"
    )
    assert (card["indicator"], card["source"]) == ("warning", {"label": f"Priora model {model}@1"})
    assert f"glucose 130 mg/dL ({TODAY}): 47.1 points for diabetes" in card["detail"]
    assert "age would put diabetes between 34.8% and 76.9%" in card["detail"]
    (suggestion,) = card["suggestions"]
    order = ServiceRequest.model_validate(suggestion["actions"][0]["resource"])
    assert (order.status, order.code.coding[0].code) == ("draft", "8480-6")
    assert stored(api, card)["record"] == {"glucose": 130}


def test_a_null_prefetch_key_is_no_data(api, model):
    card = card_for(api, model, hook_call())

    assert card["summary"] == "Probability of diabetes: 10.0%, the base rate; no finding is known"
    assert (card["indicator"], stored(api, card)["subject"]) == ("info", "Patient/p1")


def test_an_absent_or_failed_prefetch_key_is_a_412_and_the_fhir_server_is_never_called(api, model):
    with socket.create_server(("127.0.0.1", 0)) as ehr:
        call = hook_call(patient()) | {"fhirServer": f"http://127.0.0.1:{ehr.getsockname()[1]}"}
        del call["prefetch"]["Observation"]
        call["prefetch"]["Condition"] = {"resourceType": "OperationOutcome"}

        problem = api.post(f"/cds-services/{model}", call, expect=412)

        assert "lacks Observation, Condition" in problem["detail"]
        api.post(f"/cds-services/{model}", call | {"prefetch": None}, expect=412)
        ehr.setblocking(False)
        with pytest.raises(BlockingIOError):
            ehr.accept()


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (hook_call(patient(), patient_id="p2"), "prefetch.Patient"),
        (hook_call(condition(), patient_id="p2"), "prefetch.Condition.entry[0].resource.subject"),
        (hook_call() | {"hook": "order-sign"}, "hook"),
        (hook_call() | {"context": {}}, "context.patientId"),
        (hook_call() | {"prefetch": hook_call()["prefetch"] | {"Patient": []}}, "prefetch.Patient"),
    ],
)
def test_a_call_about_another_patient_or_of_another_shape_is_refused(api, model, call, field):
    assert api.post(f"/cds-services/{model}", call, expect=422)["fields"] == [field]


def test_ahrqs_request_is_answered_as_it_stands(api, model, reference_data):
    call = json.loads((reference_data / "fhir/unhealthy_patient.json").read_text())

    prediction = stored(api, card_for(api, model, call))

    today = date.fromisoformat(prediction["source"]["as_of"][:10])
    age = today.year - 1979 - ((today.month, today.day) < (9, 30))
    assert prediction["record"] == {"age": age, "sex": "Female", "smoker": "yes"}


def test_users_text_stays_text_in_a_card_however_long_it_is(api, name):
    disease, field = "<img src=x> **ill** " + "very " * 40 + "ill", "[sugar](https://x.example)"
    study = {
        "target": "y",
        "positive": disease,
        "variables": {
            "y": {"states": [disease, "# well"]},
            field: {"cuts": [100], "unit": "mg/dL", "fhir": observed(GLUCOSE)},
        },
        "network": {"probabilities": {"y": {disease: 0.5}, field: {"<100": 0.5}}},
    }

    card = card_for(api, publish(api, name, study), hook_call(observation(90)))

    page = MARKDOWN.render(card["detail"])
    assert html.escape(disease) in page
    assert field in page
    assert not any(tag in page for tag in ("<img", "<a ", "<h1"))


@given(st.text("ab1 \n\\`*_{}[]()<>#+-=.!|~&;:/@", min_size=1).filter(str.strip))
@example("1. first")
@example("1.")
@example("&amp; _a_ a_b __c__")
def test_escaped_text_renders_as_itself(text):
    shown = html.escape(" ".join(text.split()), quote=False)

    assert MARKDOWN.render(f"- {escape(text)}") == f"<ul>\n<li>{shown}</li>\n</ul>\n"


def reaction(card, outcome="overridden", **more):
    return {"card": card, "outcome": outcome, "outcomeTimestamp": "2024-06-01T10:00:00Z", **more}


def test_feedback_is_kept_with_the_prediction_once_and_in_order(api, model):
    card, stray = card_for(api, model, hook_call()), str(uuid.uuid4())
    refusal = reaction(card["uuid"], overrideReason={"userComment": "Known diabetic"})
    chosen = [{"id": card["suggestions"][0]["uuid"]}]
    acceptance = reaction(card["uuid"], "accepted", acceptedSuggestions=chosen)

    api.post(f"/cds-services/{model}/feedback", {"feedback": [refusal]})
    reply = api.post(
        f"/cds-services/{model}/feedback", {"feedback": [refusal, acceptance, reaction(stray)]}
    )

    assert reply == {"stored": 1, "unknown": [stray]}
    assert stored(api, card)["feedback"]["reactions"] == [refusal, acceptance]


def test_feedback_on_anothers_card_or_of_no_known_kind_is_refused(api, model, name):
    card, path = card_for(api, model, hook_call()), f"/cds-services/{model}/feedback"

    api.with_new_key(name, "predict").post(path, {"feedback": [reaction(card["uuid"])]}, expect=404)
    api.post(path, {"feedback": [reaction(card["uuid"], "ignored")]}, expect=422)

    assert stored(api, card)["feedback"] is None


def test_discovery_needs_a_caller_who_may_predict(api, name):
    Api(api.url).get("/cds-services", expect=401)
    api.with_new_key(name, "monitor").get("/cds-services", expect=403)

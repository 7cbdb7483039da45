import re
import stat

import pytest

from tests.services.api import Api, eventually
from tests.services.samples import screening_bif

ANY = "monitor predict train"
QUESTIONS = """query joint most-probable probability conflict value-of-information sensitivity
risk-curve sample markov-blanket d-separated adjustment-set"""
ROLES = {
    # What each route allows besides admin, written out by hand so that a change has to be meant.
    "GET /metrics": "monitor",
    "GET /openapi.json": ANY,
    "GET /docs": ANY,
    "GET /v1/me": ANY,
    "POST /v1/me/sign-in-link": ANY,
    "GET /v1/keys": "",
    "POST /v1/keys": "",
    "DELETE /v1/keys/{name}": "",
    "GET /v1/events": "monitor train",
    "GET /v1/datasets": "train",
    "POST /v1/datasets": "train",
    "GET /v1/datasets/{id}": "train",
    "DELETE /v1/datasets/{id}": "",
    "POST /v1/datasets/{id}/profile": "train",
    "GET /v1/jobs": "monitor train",
    "POST /v1/jobs": "train",
    "GET /v1/jobs/{id}": "monitor train",
    "GET /v1/jobs/{id}/report": "monitor train",
    "POST /v1/jobs/{id}/cancel": "train",
    "GET /v1/models": ANY,
    "GET /v1/models/{ref}": ANY,
    "GET /v1/models/{ref}/schema": ANY,
    "GET /v1/models/{ref}/report": "monitor train",
    "GET /v1/models/{ref}/monitor": "monitor train",
    "GET /v1/models/{ref}/network": "predict train",
    "GET /v1/models/{ref}/network/table": "predict train",
    "GET /v1/models/{ref}/export": "train",
    "GET /v1/models/{name}/versions": ANY,
    "POST /v1/models/{name}/versions": "train",
    "PUT /v1/models/{name}/aliases/{alias}": "train",
    "DELETE /v1/models/{name}/aliases/{alias}": "train",
    "POST /v1/models/{name}/rollback": "train",
    "GET /v1/models/{name}/schedule": "monitor train",
    "PUT /v1/models/{name}/schedule": "train",
    "DELETE /v1/models/{name}/schedule": "train",
    "GET /v1/models/{name}/sites": ANY,
    "PUT /v1/models/{ref}/sites/{site}": "train",
    "DELETE /v1/models/{ref}/sites/{site}": "train",
    "POST /v1/models/{ref}/cases": "train",
    "POST /v1/models/{ref}/retrain": "train",
    "POST /v1/models/{ref}/update": "train",
    "POST /v1/models/{ref}/evaluate": "train",
    "POST /v1/models/{ref}/promote": "train",
    "POST /v1/models/{ref}/predict": "predict",
    "POST /v1/models/{ref}/explore": "predict train",
    **{f"POST /v1/models/{{ref}}/{question}": "predict train" for question in QUESTIONS.split()},
    "POST /v1/models/{name}/outcomes": "predict",
    "GET /v1/predictions": "monitor predict",
    "GET /v1/predictions/{id}": "monitor predict",
    "POST /v1/predictions/search": "predict",
    "POST /v1/predictions/{id}/outcome": "predict",
    "POST /v1/subjects/erase": "predict",
    "POST /fhir/RiskAssessment/$predict": "predict",
    "GET /cds-services": "predict",
    "POST /cds-services/{name}": "predict",
    "POST /cds-services/{name}/feedback": "predict",
}


@pytest.fixture(scope="module")
def callers(api):
    keys = {role: api.with_new_key(f"only-{role}", role) for role in ANY.split()}
    return keys | {"admin": api, "nobody": Api(api.url), "stranger": Api(api.url, "priora_guess")}


def test_every_documented_route_is_in_the_table(api):
    paths = api.get("/openapi.json")["paths"]
    routes = {f"{m.upper()} {path}" for path in paths for m in paths[path] if m != "parameters"}

    assert routes - set(ROLES) == set()


@pytest.mark.parametrize("route", ROLES)
def test_a_route_admits_its_roles_and_no_others(callers, route):
    method, path = re.sub(r"\{\w+\}", "none", route).split()

    statuses = {who: caller.send(method, path).status for who, caller in callers.items()}

    assert (statuses.pop("nobody"), statuses.pop("stranger")) == (401, 401)
    admitted = {who for who, status in statuses.items() if status != 403}
    assert admitted == {"admin", *ROLES[route].split()}
    assert not {401, 500} & set(statuses.values())


def test_a_revoked_key_stops_at_once_and_no_secret_is_stored(platform, api, name):
    ward = api.with_new_key(name, "predict")
    assert ward.get("/v1/me")["roles"] == ["predict"]
    api.post("/v1/keys", {"name": name, "roles": ["admin"]}, expect=409)

    assert api.call("DELETE", f"/v1/keys/{name}")["revoked_at"]

    assert ward.send("GET", "/v1/me").headers["WWW-Authenticate"] == "Bearer"
    stored = b"".join(file.read_bytes() for file in platform.home.glob("priora.db*"))
    assert name.encode() in stored
    assert ward.key.encode() not in stored
    assert api.key.encode() not in stored


def test_only_the_owner_can_read_the_home(platform):
    for path in (platform.home, platform.home / "admin.key", platform.home / "priora.db"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


def test_the_inference_service_answers_the_gateway_alone(platform, api):
    port = platform.service("priora_inference").environ()["PRIORA_PORT"]

    for key in (None, api.key):
        inference = Api(f"http://127.0.0.1:{port}", key)
        inference.post("/v1/models/any/versions/1/predict", {"records": [{}]}, expect=401)
    assert inference.is_ready()


def test_an_erased_subject_is_gone_from_the_databases_files(platform, api, name):
    api.import_network(name, screening_bif(), "disease")
    api.predict(name, {}, subject="Erasmus of Rotterdam")

    def stored():
        return b"Erasmus" in b"".join(f.read_bytes() for f in platform.home.glob("priora.db*"))

    assert stored()
    api.post("/v1/subjects/erase", {"subject": "Erasmus of Rotterdam"})
    eventually(lambda: not stored())  # at once, unless a checkpoint was in the way

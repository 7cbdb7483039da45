"""The application factory, and the prediction service on its own."""

import subprocess
import sys

import pytest

from priora import diagnosis
from priora.errors import InvalidInput, Unavailable
from priora.registry import Registry
from priora.registry.migrations import migrate
from priora.registry.versions import Version
from priora.runtime.home import new_secret
from priora.runtime.settings import Settings
from priora_api.app import create_app
from priora_api.auth.principal import Principal
from priora_api.inference import InferenceClient
from priora_api.predictions.service import EXTRAS, PredictionRequest, PredictionService


def imported_by(module):
    program = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_gateway_starts_without_the_scientific_libraries():
    assert imported_by("priora_api.__main__").isdisjoint({"numba", "pandas", "pgmpy", "sklearn"})


def test_the_prediction_service_answers_and_stores_without_flask(platform, api, screening):
    environment = platform.service("priora_api").environ()
    settings = Settings(
        home=platform.home,
        inference_url=environment["PRIORA_INFERENCE_URL"],
        inference_token=environment["PRIORA_INFERENCE_TOKEN"],
    )
    registry = Registry(settings)
    service = PredictionService(
        registry, InferenceClient(settings), registry.versions.codebook, max_batch=10
    )
    laboratory = Principal("laboratory", frozenset({"predict"}), site="north")
    version = registry.aliases.resolve(screening)

    reply = service.predict(
        laboratory, PredictionRequest(version=version, record={"first": "positive"})
    )

    # Prior odds of 1/9, times a likelihood ratio of 4.5.
    assert reply["probabilities"]["yes"] == pytest.approx(1 / 3)
    assert api.get(f"/v1/predictions/{reply['id']}")["caller"] == "laboratory"
    with pytest.raises(InvalidInput, match="no field 'firts'"):
        service.predict(laboratory, PredictionRequest(version=version, record={"firts": "yes"}))
    unknown = Version(model=screening, number=2, origin="none", format=1, files=version.files)
    with pytest.raises(Unavailable, match="differ in release or stores"):
        service.predict(laboratory, PredictionRequest(version=unknown, record={}))
    assert "flask" not in imported_by(PredictionService.__module__)


def test_the_gateway_offers_every_extra_that_the_library_has():
    assert list(EXTRAS) == list(diagnosis.EXTRAS)


def test_two_applications_in_one_process_keep_to_their_own_stores(tmp_path):
    def application_with_key(name):
        settings = Settings(
            home=tmp_path / name, inference_url="http://127.0.0.1:1", inference_token=new_secret()
        )
        registry = Registry(settings)
        migrate(registry.database)
        _, secret = registry.keys.create(name, ["predict"], None, "test")
        return create_app(settings).test_client(), {"Authorization": f"Bearer {secret}"}

    (north, north_key), (south, south_key) = map(application_with_key, ["north", "south"])

    assert north.get("/v1/me", headers=north_key).json["name"] == "north"
    assert south.get("/v1/me", headers=south_key).json["name"] == "south"
    assert south.get("/v1/me", headers=north_key).status_code == 401

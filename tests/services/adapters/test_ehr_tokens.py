"""An EHR's JWT, at two more gateways that share the platform's stores."""

import json
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from priora.errors import Damaged
from priora_api.auth.ehr_tokens import trusted_issuers
from tests.services.adapters.charts import hook_call
from tests.services.api import Api
from tests.services.processes import Process, clean_environment, free_port

PUBLIC, EHR, CLOUD = "https://cds.example/priora", "https://ehr.example", "https://cloud.example"
CURVE, STRANGERS = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
PRIMES = rsa.generate_private_key(65537, 2048)


def public_half(key, kid):
    kind = RSAAlgorithm if key is PRIMES else ECAlgorithm
    return kind.to_jwk(key.public_key(), as_dict=True) | {"kid": kid}


KEYS = {"keys": [public_half(CURVE, "ec"), public_half(PRIMES, "rsa")]}
ISSUERS = [
    {"iss": EHR, "site": "jwt-clinic", "jwks": KEYS},
    {"iss": CLOUD, "tenant": "north", "jwks": KEYS},
]


@pytest.fixture(scope="module")
def issuers(tmp_path_factory):
    path = tmp_path_factory.mktemp("trust") / "issuers.json"
    path.write_text(json.dumps(ISSUERS))
    return path


@pytest.fixture(scope="module")
def gateways(platform, issuers):
    known = platform.service("priora_api").environ()
    shared = {
        name: known[f"PRIORA_{name.upper()}"] for name in ("inference_url", "inference_token")
    }
    shared |= {"home": platform.home, "cds_issuers": issuers, "public_url": f"{PUBLIC}/"}
    running = {}
    try:
        for port in (free_port(), free_port()):
            running[f"http://127.0.0.1:{port}"] = Process(
                [sys.executable, "-m", "priora_api"],
                issuers.with_name(f"{port}.log"),
                clean_environment(port=port, **shared),
            ).start()
        for url, process in running.items():
            process.wait_until(Api(url).is_ready)
        yield list(running)
    finally:
        for process in running.values():
            process.stop()


def token(path="/cds-services", key=CURVE, alg="ES384", kid="ec", header=(), life=300, **claims):
    now = int(time.time())
    usual = {
        "iss": EHR,
        "aud": PUBLIC + path,
        "exp": now + life,
        "iat": now,
        "jti": uuid.uuid4().hex,
    }
    payload = {name: value for name, value in (usual | claims).items() if value is not None}
    return jwt.PyJWS().encode(
        json.dumps(payload).encode(),
        key and jwt.Key.load(key, alg),
        alg,
        {"kid": kid, **dict(header)},
    )


def status(url, bearer, **headers):
    return Api(url, bearer).send("GET", "/cds-services", headers=headers).status


@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"key": PRIMES, "alg": "RS384", "kid": "rsa"},
        {"aud": [f"{PUBLIC}/cds-services"]},
        {"iss": CLOUD, "tenant": "north"},
    ],
)
def test_a_token_of_a_trusted_issuer_is_accepted(gateways, terms):
    assert status(gateways[0], token(**terms)) == 200


@pytest.mark.parametrize(
    "terms",
    [
        {"iss": "https://other.example"},
        {"iss": CLOUD, "tenant": "south"},
        {"path": "/cds-services/another"},
        {"life": -5},
        {"life": 8 * 86_400},
        *({claim: None} for claim in ("iss", "aud", "exp", "iat", "jti")),
        *({claim: [1]} for claim in ("iss", "aud", "exp", "jti", "nbf")),
        {"exp": float("inf")},
        {"exp": 10**400},
        {"key": STRANGERS},
        {"kid": "rsa"},
        {"kid": "unheard-of"},
        {"key": None, "alg": "none"},
        {"key": KEYS["keys"][0]["x"], "alg": "HS256"},
        {"key": STRANGERS, "header": {"jwk": public_half(STRANGERS, "ec")}},
    ],
)
def test_any_other_token_is_refused(gateways, terms):
    assert status(gateways[0], token(**terms)) == 401


def test_the_host_header_does_not_choose_the_audience(gateways):
    bearer = token(aud="http://other.example/cds-services")

    assert status(gateways[0], bearer, Host="other.example") == 401


def test_a_token_works_once_among_all_gateways_even_in_a_race(gateways):
    bearer = token()

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda url: status(url, bearer), gateways * 4))

    assert sorted(statuses) == [200] + [401] * 7


def test_a_token_opens_nothing_but_the_cds_services(gateways, api):
    Api(gateways[0], token("/v1/predictions")).get("/v1/predictions", expect=401)
    assert status(api.url, token(aud=f"{api.url}/cds-services")) == 401  # it trusts no issuer


def test_an_ehr_is_answered_as_its_site(gateways, api, model, name):
    api.put(f"/v1/models/{model}/sites/jwt-clinic", {"prevalence": 0.02})
    path, colleague = f"/cds-services/{model}", api.with_new_key(name, "predict", site="jwt-clinic")

    (card,) = Api(gateways[0], token(path)).post(path, hook_call())["cards"]
    told = {"card": card["uuid"], "outcome": "overridden", "outcomeTimestamp": "2024-06-01T10:00Z"}
    Api(gateways[1], token(f"{path}/feedback")).post(f"{path}/feedback", {"feedback": [told]})

    assert "diabetes: 2.0%" in card["summary"]
    (prediction,) = colleague.get("/v1/predictions")["items"]
    assert prediction["caller"] == f"ehr:{EHR}"
    assert prediction["feedback"]["reactions"][0]["outcome"] == "overridden"


def test_keys_rotate_without_a_restart(gateways, issuers):
    issuers.write_text(json.dumps([{"iss": EHR, "jwks": {"keys": [public_half(STRANGERS, "ec")]}}]))
    try:
        assert [status(gateways[0], token(key=key)) for key in (CURVE, STRANGERS)] == [401, 200]
    finally:
        issuers.write_text(json.dumps(ISSUERS))


@pytest.mark.parametrize(
    "jwks",
    [
        {"keys": [{"kty": "oct", "k": "c2VjcmV0", "kid": "shared"}]},
        {"keys": [ECAlgorithm.to_jwk(CURVE, as_dict=True) | {"kid": "private"}]},
        {"keys": [ECAlgorithm.to_jwk(CURVE.public_key(), as_dict=True)]},
        "https://ehr.example/jwks",
    ],
)
def test_a_file_of_issuers_must_hold_named_public_keys(tmp_path, jwks):
    (path := tmp_path / "issuers.json").write_text(json.dumps([{"iss": EHR, "jwks": jwks}]))

    with pytest.raises(Damaged, match=r"0\.jwks"):
        trusted_issuers(path)

"""Authenticates the caller of a CDS service: an EHR with a signed JWT, or an API key."""

import hashlib
import time
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import jwt
from flask import request
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, TypeAdapter, ValidationError

from priora.errors import Damaged, Unauthenticated
from priora.registry.database import new_id
from priora.registry.idempotency import IdempotencyKey
from priora.study import valid_name
from priora_api.auth.access import principal_of_key
from priora_api.auth.principal import Principal
from priora_api.web.context import gateway

_ALGORITHMS = {
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    "EC": ("ES256", "ES384", "ES512"),
    "OKP": ("EdDSA",),
}
_LONGEST_LIFE_SECONDS = 24 * 3600
"""Replay protection: a token must expire before the idempotency record of its `jti`."""


def _public_keys(key_set: Any) -> dict[str, tuple[Any, tuple[str, ...]]]:
    """Each key of a JWK Set by its `kid`, with the algorithms that it may verify."""
    try:
        keys = {}
        for key in key_set["keys"]:
            if "d" in key or key["kty"] not in _ALGORITHMS:
                raise ValueError("Give only the public halves of RSA, EC or OKP keys")
            allowed = tuple(a for a in _ALGORITHMS[key["kty"]] if key.get("alg", a) == a)
            if allowed and key.get("use", "sig") == "sig":
                keys[key["kid"]] = jwt.PyJWK(key).key, allowed
    except (KeyError, TypeError, jwt.PyJWTError) as error:
        raise ValueError("Give a JWK Set in which each key has a `kid`") from error
    return keys


class Issuer(BaseModel):
    """A trusted EHR. With a `tenant`, the entry applies only to tokens that name that tenant."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    iss: str
    tenant: str | None = None
    site: Annotated[str, Field(pattern=valid_name.regex)] | None = None
    jwks: Annotated[dict[str, tuple[Any, tuple[str, ...]]], PlainValidator(_public_keys)]


def trusted_issuers(path: Path | None) -> list[Issuer]:
    """Read again whenever the file changes, so that keys rotate without a restart."""
    try:
        return _read_issuers(path.read_bytes()) if path else []
    except OSError as error:
        raise Damaged(f"PRIORA_CDS_ISSUERS cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
        raise Damaged(f"PRIORA_CDS_ISSUERS is not valid. {' '.join(faults)}") from None


@lru_cache(maxsize=1)
def _read_issuers(data: bytes) -> list[Issuer]:
    return TypeAdapter(list[Issuer]).validate_json(data)


def authenticate_ehr() -> Principal:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send the EHR's JWT, or a key, as `Authorization: Bearer TOKEN`.")
    secret = secret.strip()
    if secret.startswith("ey") and secret.count(".") == 2:  # a JSON object, in base 64
        return _principal_of_token(secret)
    principal = principal_of_key(secret)
    principal.require_role("predict")
    return principal


def _principal_of_token(token: str) -> Principal:
    try:
        issuer, claims = _verify(token)
    except jwt.InvalidAudienceError as error:
        raise Unauthenticated(f"The token's `aud` must be {_endpoint()}.") from error
    except (jwt.PyJWTError, TypeError, ValueError, OverflowError) as error:
        raise Unauthenticated(f"The token is not valid: {str(error).rstrip('.')}.") from error
    if int(claims["exp"]) > time.time() + _LONGEST_LIFE_SECONDS:
        raise Unauthenticated("The token's `exp` must be within a day from now.")
    nonce = new_id()
    digest = hashlib.sha256(ascii(("jti", issuer.iss, claims["jti"])).encode()).hexdigest()
    first = gateway().registry.idempotency.first_attempt(
        IdempotencyKey(digest, digest), nonce=nonce
    )
    if first["nonce"] != nonce:
        raise Unauthenticated("The token has been used before. Sign a new one for each request.")
    # Key names cannot contain a colon, so this name cannot collide with one.
    name = ":".join(filter(None, ("ehr", issuer.iss, issuer.tenant)))
    return Principal(name, frozenset({"predict"}), issuer.site)


def _verify(token: str) -> tuple[Issuer, dict[str, Any]]:
    """The token only chooses among the configured keys. Its `jku`, `jwk` and `x5u` are ignored."""
    unverified = jwt.decode_complete(token, options={"verify_signature": False})
    said, kid = unverified["payload"], unverified["header"].get("kid")
    fitting = [
        issuer
        for issuer in trusted_issuers(gateway().settings.cds_issuers)
        if issuer.iss == said.get("iss") and issuer.tenant in (None, said.get("tenant"))
    ]
    issuer = max(fitting, key=lambda issuer: issuer.tenant is not None, default=None)
    if issuer is None or kid not in issuer.jwks:
        raise Unauthenticated("The token's `iss` and `kid` name no trusted key.")
    key, algorithms = issuer.jwks[kid]
    if (algorithm := unverified["header"].get("alg")) not in algorithms:
        raise jwt.InvalidAlgorithmError("The specified alg value is not allowed")
    return issuer, jwt.decode(
        token,
        jwt.Key.load(key, algorithm),
        [algorithm],
        audience=_endpoint(),
        options={
            "require": ["aud", "exp", "iat", "jti"],
            "verify_iat": False,  # an EHR's clock may run a little ahead
            "enforce_minimum_key_length": True,
        },
    )


def _endpoint() -> str:
    """The expected audience. It comes from the settings, as Host can be forged."""
    settings = gateway().settings
    base = settings.public_url or f"http://{settings.host}:{settings.port}"
    return base.rstrip("/") + request.path

"""Every setting, read from environment variables named `PRIORA_<SETTING>`."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from priora.errors import InvalidInput
from priora.runtime.home import find_home
from priora.tables.options import TableLimits

Secret = Annotated[SecretStr, Field(min_length=24)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PRIORA_", env_ignore_empty=True, use_attribute_docstrings=True
    )

    home: Path = Field(default_factory=find_home)
    """The folder of the embedded stores and the admin key."""
    database_url: str = Field(default="", repr=False)
    """SQLAlchemy URL of the registry's database. SQLite in the home if unset."""
    blob_url: str = ""
    """A folder or `s3://bucket/prefix` for datasets and versions. In the home if unset."""
    broker_url: str = Field(default="", repr=False)
    """Celery's broker, such as `redis://host/0`. SQLite in the home if unset."""

    host: str = "127.0.0.1"
    """The address that a service listens on."""
    port: int = Field(default=8000, ge=1, le=65535)
    """The port that a service listens on."""
    inference_url: str | None = None
    """Where the gateway finds the inference service."""
    inference_token: Secret | None = None
    """The gateway's bearer token for the inference service."""
    admin_key: Secret | None = None
    """An admin key for the gateway to register when it starts."""
    monitor_key: Secret | None = None
    """A key for Prometheus, registered in the same way."""
    public_url: str | None = None
    """The gateway's address as its callers see it, behind a proxy."""
    cds_issuers: Path | None = None
    """A JSON file of the EHRs that may call the CDS Hooks services, with their public keys."""

    web_workers: PositiveInt = 1
    """Processes of the gateway, or of the inference service."""
    trainer_workers: PositiveInt = min(os.cpu_count() or 1, 4)
    """Processes of one trainer. By default one for each CPU, up to four."""
    lease_seconds: PositiveFloat = 20
    """How long a worker's lease on a step lasts unless it is renewed."""
    cache_bytes: PositiveInt = 2**29
    """The size of one inference process's cache of loaded versions."""
    retention_days: PositiveFloat | None = None
    """Predictions older than this are deleted. If unset, none ever is."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`info` logs every request; `warning` only problems."""

    max_upload_bytes: PositiveInt = 2**30
    """The size of a dataset's file."""
    max_rows: PositiveInt = 5_000_000
    """Rows in a dataset."""
    max_columns: PositiveInt = 5_000
    """Columns in a dataset."""
    max_unpacked_bytes: PositiveInt = 2**30
    """The size of a workbook or a Parquet file once unpacked."""
    max_depth: PositiveInt = 16
    """Nesting in a line of a JSON Lines file."""
    max_body_bytes: PositiveInt = 2**26
    """The size of a JSON body or a network file."""
    max_batch: PositiveInt = 10_000
    """Records in one request."""
    max_question_bytes: int = Field(default=2**28, gt=0, le=2**35)
    """The memory budget of one question, in the inference service."""
    max_study_size: PositiveInt = 20_000
    """Fits in a study: trials times folds times repeats times candidates."""
    max_requests: PositiveInt = 256
    """Requests in flight in one gateway process. More get a 503."""
    max_requests_per_key: PositiveInt = 192
    """The same for one key. More get a 429."""

    @model_validator(mode="after")
    def default_to_the_embedded_stores(self) -> Self:
        self.home = self.home.expanduser().absolute()
        self.database_url = self.database_url or f"sqlite:///{self.home / 'priora.db'}"
        self.broker_url = self.broker_url or f"sqla+sqlite:///{self.home / 'broker.db'}"
        self.blob_url = self.blob_url or str(self.home / "blobs")
        return self

    @property
    def table_limits(self) -> TableLimits:
        return TableLimits(self.max_rows, self.max_columns, self.max_unpacked_bytes, self.max_depth)


def read_settings(*required: str) -> Settings:
    """The environment's settings, in which those that are `required` must be set."""
    try:
        settings = Settings()
    except ValidationError as error:
        faults = (f"PRIORA_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise InvalidInput(" ".join(faults)) from None
    for name in required:
        if getattr(settings, name) is None:
            raise InvalidInput(f"PRIORA_{name.upper()} must be set. `priora up` sets it for you.")
    return settings

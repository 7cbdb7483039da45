"""What the views work with, made once for each process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from flask import current_app

from priora.model import Model, load_model
from priora.registry import Registry
from priora.registry.versions import Version
from priora.runtime.broker import Broker
from priora.runtime.settings import Settings
from priora.runtime.web import concerns
from priora_api.inference import Inference
from priora_api.predictions.desk import Desk
from priora_api.predictions.records import RecordSchema, record_schemas


@dataclass(frozen=True)
class Gateway:
    settings: Settings
    registry: Registry
    broker: Broker
    inference: Inference
    desk: Desk
    record_schema: Callable[[Version], RecordSchema]

    def check_ready(self) -> None:
        self.registry.check()
        self.inference.check()

    def model(self, version: Version) -> Model:
        """For its graph and tables. Its probabilities are the inference service's to work out."""
        return load_model(partial(self.registry.versions.read, version))

    def resolve(self, reference: str) -> Version:
        """The version that a request is about."""
        version = self.registry.aliases.resolve(reference)
        concerns(version.model)
        return version


def wire(settings: Settings) -> Gateway:
    registry, inference = Registry(settings), Inference(settings)
    desk, schemas = Desk(registry, inference), record_schemas(registry.versions)
    return Gateway(settings, registry, Broker(settings), inference, desk, schemas)


@cache
def gateway() -> Gateway:
    """A process has one."""
    found: Gateway = current_app.extensions["gateway"]
    return found

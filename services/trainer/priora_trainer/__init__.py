"""Learning and validation. Names load on first use, so that importing the package is cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from priora_trainer.learning import learn_structure
    from priora_trainer.learning.classifier import NetworkClassifier

__all__ = ["NetworkClassifier", "learn_structure"]

_MODULES = {"NetworkClassifier": "learning.classifier", "learn_structure": "learning"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'priora_trainer' has no attribute {name!r}")
    return getattr(import_module(f"priora_trainer.{_MODULES[name]}"), name)

"""Read and write a `Network` as BIF, XMLBIF, Hugin NET or GeNIe XDSL, or as a pgmpy model."""

from os import PathLike
from typing import Any

from priora import serialization
from priora.network import Network
from priora.serialization import FORMATS, format_of

__all__ = ["FORMATS", "dumps", "format_of", "from_pgmpy", "load", "loads", "save", "to_pgmpy"]

load = Network.load
from_pgmpy = Network.from_pgmpy


def loads(data: bytes, format: str) -> Network:
    """Parse a file's bytes. `format` is a key of `FORMATS`."""
    return Network(*serialization.loads(data, format))


def dumps(network: Network, format: str) -> bytes:
    """A file's bytes, from which `loads` gives back the same names, order and probabilities."""
    return serialization.dumps(network.definition, format)


def save(network: Network, path: str | PathLike[str]) -> None:
    network.save(path)


def to_pgmpy(network: Network) -> Any:
    return network.to_pgmpy()

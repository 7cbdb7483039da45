"""Read and write a `Network` as BIF, XMLBIF, Hugin NET or GeNIe XDSL, or as a pgmpy model."""

from priora import serialization
from priora.network import Network
from priora.serialization import FORMATS, format_of

__all__ = ["FORMATS", "dumps", "format_of", "from_pgmpy", "load", "loads", "save", "to_pgmpy"]

load, save = Network.load, Network.save
from_pgmpy, to_pgmpy = Network.from_pgmpy, Network.to_pgmpy


def loads(data: bytes, format: str) -> Network:
    """Parse a file's bytes. `format` is a key of `FORMATS`."""
    return Network(*serialization.loads(data, format))


def dumps(network: Network, format: str) -> bytes:
    """A file's bytes, from which `loads` gives back the same names, order and probabilities."""
    return serialization.dumps(network.definition, format)

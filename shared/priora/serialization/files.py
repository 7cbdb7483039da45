"""The supported formats, and dispatch by name or file suffix."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from priora.errors import InvalidInput, TooLarge, suggestion
from priora.network_definition import NetworkDefinition
from priora.serialization import bif, net, xdsl, xmlbif

MAX_FILE_BYTES = 128 * 2**20  # a file is parsed whole, in memory


@dataclass(frozen=True)
class Format:
    """A network file format. The first of its `suffixes` is the default."""

    suffixes: tuple[str, ...]
    media_type: str
    read: Callable[[bytes], NetworkDefinition]
    write: Callable[[NetworkDefinition], str]


FORMATS = {
    "bif": Format((".bif",), "text/plain", bif.read, bif.write),
    "xmlbif": Format((".bifxml", ".xmlbif", ".xml"), "application/xml", xmlbif.read, xmlbif.write),
    "net": Format((".net",), "text/plain", net.read, net.write),
    "xdsl": Format((".xdsl",), "application/xml", xdsl.read, xdsl.write),
}


def format_of(filename: str | PathLike[str]) -> str:
    """The key in `FORMATS` for a file's suffix."""
    known = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
    path = Path(filename)
    if path.suffix.lower() not in known:
        raise InvalidInput(
            f"{path.name!r} is not named like a network file. Use one of {', '.join(known)}.",
            fields=["filename"],
        )
    return known[path.suffix.lower()]


def loads(data: bytes, format: str) -> NetworkDefinition:
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(
            f"A network file may hold at most {MAX_FILE_BYTES >> 20} MB. "
            "Give its largest tables fewer parents or states."
        )
    return _lookup(format).read(data)


def dumps(network: NetworkDefinition, format: str) -> bytes:
    return _lookup(format).write(network).encode()


def load(path: str | PathLike[str]) -> NetworkDefinition:
    format = format_of(path)
    with Path(path).open("rb") as file:
        return loads(file.read(MAX_FILE_BYTES + 1), format)


def save(network: NetworkDefinition, path: str | PathLike[str]) -> None:
    Path(path).write_bytes(dumps(network, format_of(path)))


def _lookup(format: str) -> Format:
    if format not in FORMATS:
        raise InvalidInput(
            f"There is no network format {format!r}. Use one of {', '.join(FORMATS)}."
            + suggestion(format, FORMATS),
            fields=["format"],
        )
    return FORMATS[format]

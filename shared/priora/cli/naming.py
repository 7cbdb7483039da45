"""A model's name, where the user leaves it to the file's."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from priora.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from priora.client import Client


def name_after(file: Path) -> str:
    """It is empty if the file's name has no letter or digit that a model's may have."""
    plain = unicodedata.normalize("NFKD", file.stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", plain).strip("-_.")[:63]


def unambiguous_name(client: Client, file: Path, target: str) -> str:
    """Two files can share a name, and have nothing to do with each other."""
    if not (name := name_after(file)):
        raise InvalidInput("The file's name will not do for a model. Give one with --model.")
    with suppress(NotFound):
        if (taken := client.version(f"{name}@candidate")["target"]) != target:
            raise InvalidInput(
                f"The model {name!r} exists, and diagnoses {taken!r}. Name yours with --model."
            )
    return name

"""Derives a model's default name from a file name."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from priora.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from priora.client import Client


def name_from_file(file: Path) -> str:
    """An ASCII slug of at most the 63 characters that a study allows. It may be empty."""
    plain = unicodedata.normalize("NFKD", file.stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", plain).strip("-_.")[:63]


def default_model_name(client: Client, file: Path, target: str) -> str:
    """Refuses the name of a model with another target, since unrelated files can share a name."""
    if not (name := name_from_file(file)):
        raise InvalidInput("The file's name will not do for a model. Give one with --model.")
    with suppress(NotFound):
        if (taken := client.version(f"{name}@candidate")["target"]) != target:
            raise InvalidInput(
                f"The model {name!r} exists, and diagnoses {taken!r}. Name yours with --model."
            )
    return name

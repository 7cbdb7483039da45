"""The folder in which `priora up` keeps its state, and in which the client finds its way in."""

import os
import secrets
from pathlib import Path


def find_home() -> Path:
    return Path(os.environ.get("PRIORA_HOME") or "~/.priora").expanduser()


def key_file(home: Path) -> Path:
    return home / "admin.key"


def url_file(home: Path) -> Path:
    """Holds the gateway's address while `priora up` runs."""
    return home / "url"


def new_secret() -> str:
    return f"priora_{secrets.token_urlsafe(32)}"


def admin_key(home: Path) -> str:
    """The home's admin key, which is made if there is none."""
    file = key_file(home)
    file.touch(mode=0o600)
    if not file.stat().st_size:
        file.write_text(new_secret())
    return file.read_text().strip()

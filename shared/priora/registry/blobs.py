"""Checksummed files in a folder or an object store.

A file is written once, under a unique name, before the row that refers to it. So a crash can
leave an orphaned file, but never a dangling reference.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TypedDict

from fsspec import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from priora.errors import Damaged, Unavailable


class Blob(TypedDict):
    path: str
    sha256: str
    size: int


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, 2**20), b"")


class Blobs:
    def __init__(self, url: str) -> None:
        options = {"config_kwargs": _S3_TIMEOUTS} if url.startswith("s3:") else {}
        self._files, self._root = url_to_fs(url, skip_instance_cache=True, **options)
        self._local = isinstance(self._files, LocalFileSystem)

    def write(self, path: str, chunks: Iterable[bytes]) -> Blob:
        digest, size, location = hashlib.sha256(), 0, f"{self._root}/{path}"
        try:
            with self._translate_errors(path):
                if self._local:
                    Path(location).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._files.open(location, "wb") as file:
                    for chunk in chunks:
                        digest.update(chunk)
                        size += file.write(chunk)
                if self._local:
                    self._sync(path)
        except BaseException:
            self.discard(path)
            raise
        return Blob(path=path, sha256=digest.hexdigest(), size=size)

    def read(self, blob: Blob) -> bytes:
        with self._translate_errors(blob["path"]):
            data: bytes = self._files.cat_file(f"{self._root}/{blob['path']}")
        _check(blob, hashlib.sha256(data).hexdigest())
        return data

    @contextmanager
    def open(self, blob: Blob) -> Iterator[IO[bytes]]:
        """Streams a file that may not fit in memory, after verifying its checksum."""
        with (
            self._translate_errors(blob["path"]),
            self._files.open(f"{self._root}/{blob['path']}") as file,
        ):
            digest = hashlib.sha256()
            for chunk in chunks_of(file):
                digest.update(chunk)
            _check(blob, digest.hexdigest())
            file.seek(0)
            yield file

    def delete(self, path: str) -> None:
        """Deletes a file or a folder, if it is there."""
        with self._translate_errors(path), suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{path}", recursive=True)

    def names_in(self, folder: str) -> list[str]:
        with self._translate_errors(folder), suppress(FileNotFoundError):
            paths = self._files.ls(f"{self._root}/{folder}", detail=False, refresh=True)
            return [Path(path).name for path in paths]
        return []

    def discard(self, path: str) -> None:
        """Deletes an unreferenced file. It is best effort, since an orphan does no harm."""
        with suppress(Unavailable):
            self.delete(path)

    def _sync(self, path: str) -> None:
        """A new file is durable only after an fsync of it and its folders."""
        for part in (Path(path), *Path(path).parents):
            descriptor = os.open(Path(self._root, part), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def _translate_errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise Damaged(f"The stored file {path} is missing. {_RESTORE}") from error
        except Exception as error:
            if isinstance(error, OSError) or type(error).__module__.startswith(_S3_CLIENT):
                raise Unavailable("The blob store cannot be reached, or has no room.") from error
            raise


# Fail with a 503 before the caller's 60-second timeout.
_S3_TIMEOUTS = {"connect_timeout": 3, "read_timeout": 20, "retries": {"max_attempts": 1}}
_S3_CLIENT = ("botocore", "aiobotocore", "aiohttp")
_RESTORE = "Restore it from a backup."


def _check(blob: Blob, sha256: str) -> None:
    if sha256 != blob["sha256"]:
        raise Damaged(f"The stored file {blob['path']} does not match its checksum. {_RESTORE}")

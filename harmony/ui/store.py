"""What the server keeps of visitors' pictures: bounded in bytes and in age, and reached only by unguessable ids."""

import hashlib
import secrets
import threading
import time
import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cachetools import TTLCache

from .cache import Cache

MAX_UPLOAD = 256 * 2**20
MAX_AGE = 3600  # seconds since the last use
_UPLOAD_BYTES = 800 * 2**20
_LEAST = 2**16  # bytes that a file counts for, which bounds their number too


class Expired(Exception):
    """Some files are no longer here. The browser has them, and sends them again."""

    def __init__(self, keys: list[str]) -> None:
        self.keys = keys


@dataclass(frozen=True, eq=False)
class Upload:
    """A file just as it came, which is deleted when nothing refers to this any more."""

    path: Path
    size: tuple[int, int]


class Store:
    def __init__(self, folder: Path, limit: int = _UPLOAD_BYTES, age: float = MAX_AGE) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._uploads: TTLCache[str, Upload] = TTLCache(
            limit, age, getsizeof=lambda upload: max(upload.path.stat().st_size, _LEAST)
        )
        # Apart, so that neither sliders nor large pictures push out what took a network seconds to find.
        self.small, self.large, self.costly = (Cache(megabytes, age / 6) for megabytes in (300, 600, 300))

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{secrets.token_hex(16)}{suffix}"

    def add(self, path: Path, size: tuple[int, int], secret: str) -> str:
        """Take over a file from `new_path`. Its id, made of it and a browser's secret, outlives a restart."""
        salt = hashlib.sha256((secret or secrets.token_hex(16)).encode()).digest()
        with path.open("rb") as file:
            key = hashlib.file_digest(file, lambda: hashlib.sha256(salt)).hexdigest()[:40]
        weakref.finalize(upload := Upload(path, size), path.unlink, missing_ok=True)
        with self._lock:
            self._uploads[key] = upload
        return key

    def hold(self, keys: Iterable[str]) -> dict[str, Upload]:
        """Some files, which stay while the caller has them. That counts as a use."""
        with self._lock:
            found = {key: self._uploads.get(key) for key in keys}
            held = {key: upload for key, upload in found.items() if upload}
            self._uploads.update(held)
        if missing := sorted(found.keys() - held.keys()):
            raise Expired(missing)
        return held

    def expire(self) -> None:
        with self._lock:
            self._uploads.expire()
        for cache in (self.small, self.large, self.costly):
            cache.expire()


def sweep(folder: Path, limit: int = _UPLOAD_BYTES, age: float = 600) -> None:
    """Delete a cache folder's old files, and then the oldest of the rest until they fit."""
    with suppress(OSError):  # a file may go while we look; the next sweep goes on
        entries = sorted(((path.stat(), path) for path in folder.rglob("*")), key=lambda entry: -entry[0].st_mtime)
        for status, path in entries:
            old = time.time() - status.st_mtime > age
            if path.is_dir():
                if old and not any(path.iterdir()):
                    path.rmdir()
            elif (limit := limit - status.st_size) < 0 or old:
                path.unlink()

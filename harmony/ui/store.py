"""What the server keeps of visitors' pictures: bounded in bytes and in age, and reached only by unguessable ids."""

import secrets
import threading
import time
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from cachetools import TTLCache

from ..errors import HarmonyError
from ..imaging import files, masks
from ..imaging.arrays import resize, within
from ..imaging.picture import Picture

PROXY = 1280  # the longer side of what the browser works on
MAX_UPLOAD = 256 * 2**20
MAX_AGE = 3600  # seconds since the last use
_UPLOAD_BYTES = 800 * 2**20
_DERIVED_BYTES = 600 * 2**20

T = TypeVar("T")


class Expired(HarmonyError):
    pass


@dataclass(frozen=True, eq=False)
class Upload:
    """A file just as it came, and its small copy. The file is deleted when nothing refers to this any more."""

    path: Path
    size: tuple[int, int]
    proxy: Picture


class Store:
    def __init__(self, folder: Path, limit: int = _UPLOAD_BYTES, age: float = MAX_AGE) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._uploads: TTLCache[str, tuple[Upload, int]] = TTLCache(limit, age, getsizeof=lambda entry: entry[1])
        self._derived: TTLCache[Hashable, tuple[Any, int]] = TTLCache(
            _DERIVED_BYTES, age / 6, getsizeof=lambda entry: entry[1]
        )

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{secrets.token_hex(16)}{suffix}"

    def add(self, path: Path, *, is_mask: bool) -> tuple[str, Upload]:
        """Take over a file from `new_path`, and return its id."""
        if is_mask:
            values = masks.interpret(path)
            size = values.shape[1], values.shape[0]
            proxy = files.read(resize(values, within(size, PROXY)))
        else:
            picture = files.read(path)
            size, proxy = picture.size, picture.preview(PROXY)
        upload, key = Upload(path, size, proxy), secrets.token_urlsafe(24)
        weakref.finalize(upload, path.unlink, missing_ok=True)
        with self._lock:
            self._uploads[key] = upload, path.stat().st_size + 4 * proxy.size[0] * proxy.size[1]
        return key, upload

    def get(self, key: str) -> Upload:
        with self._lock:
            if (entry := self._uploads.get(key)) is None:
                raise Expired("Your picture has expired on the server: open it again.")
            self._uploads[key] = entry  # renews its age
        return entry[0]

    def derived(self, key: Hashable, megabytes: int, make: Callable[[], T]) -> T:
        """Something costly that follows from uploads, kept for a while. `megabytes` is a bound on its size."""
        with self._lock:
            entry = self._derived.get(key)
        if entry is None:
            entry = make(), megabytes * 2**20
            with self._lock:
                self._derived[key] = entry
        return entry[0]

    def expire(self) -> None:
        with self._lock:
            self._uploads.expire()
            self._derived.expire()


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

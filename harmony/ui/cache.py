"""Keeping what is costly to make, within a bound on bytes and age."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import is_dataclass
from operator import itemgetter
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from cachetools import TTLCache

_OVERHEAD = 20_000  # bytes, for an entry's key and small parts


class Cache:
    """The least recently used goes first. What several threads want at once is made only once."""

    def __init__(self, megabytes: int, age: float) -> None:
        self._entries: TTLCache[Hashable, tuple[Any, int]] = TTLCache(megabytes * 2**20, age, getsizeof=itemgetter(1))
        self._making: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = threading.Lock()

    def kept[T](self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            making = self._making.setdefault(key, threading.RLock())
        with making:
            with self._lock:
                if entry := self._entries.get(key):
                    self._entries[key] = entry  # renews its age
            return entry[0] if entry else self.put(key, make())

    def put[T](self, key: Hashable, value: T) -> T:
        with self._lock, suppress(ValueError):  # it is larger than the whole cache
            self._entries[key] = value, _weight(value) + _OVERHEAD
        return value

    def pop(self, key: Hashable) -> Any:
        with self._lock:
            return self._entries.pop(key, (None,))[0]

    def expire(self) -> None:
        with self._lock:
            self._entries.expire()


def _weight(value: Any) -> int:
    """The bytes of the arrays that a value keeps alive."""
    if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        return value.base.nbytes
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        return sum(map(_weight, value.values() if isinstance(value, dict) else value))
    return getattr(value, "nbytes", 16)

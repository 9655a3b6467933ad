"""The models that the app offers. The browser can name these and no others."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import harmony

from ..errors import HarmonyError
from ..settings import Job
from ..weights import checkpoints


class Catalogue:
    def __init__(self, extra: Sequence[str] = ()) -> None:
        self._sources = {job: {name: name for name in names} for job, names in checkpoints.NAMES.items()}
        for source in extra:
            sources = self._sources[checkpoints.load(source).config.job]
            label = Path(source).name  # visitors need not see the server's folders
            while label in sources:
                label += "'"
            sources[label] = source
        self._load, self._lock = cache(harmony.load), threading.Lock()

    def names(self, job: Job) -> list[str]:
        return list(self._sources[job])

    def source(self, job: Job, name: str | None) -> str:
        """What to load for a name that came from the browser. None is the first model."""
        if name is not None and name not in self._sources[job]:
            raise HarmonyError(f"This app has no such model: choose one of {', '.join(self.names(job))}.")
        return self._sources[job][name or self.names(job)[0]]

    def model(self, name: str | None) -> harmony.Model:
        with self._lock:
            return self._load(self.source("harmonize", name))

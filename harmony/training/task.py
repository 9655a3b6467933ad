"""What the training loop needs to know about a job."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from ..data.datasets import Case
from ..data.photos import Photos, held_out_names
from ..errors import HarmonyError
from .config import Run

Batch = dict[str, Tensor]


class Outcome(NamedTuple):
    """(B, 3, H, W) pictures in [0, 1], and the (B, 1, H, W) weights of the pixels that are scored."""

    before: Tensor
    result: Tensor
    truth: Tensor
    scored: Tensor


class Task(ABC, Dataset[Batch]):
    """A stream of samples, and how a network is scored on them.

    A sample depends on its index and the seed alone, so a run is the same after a resume and on any number of devices.
    """

    sources = "data.photos"  # the keys of the data that it learns from
    longest = 384  # the most pixels a side that it needs of a photograph

    def __init__(self, run: Run, *, held_out: bool) -> None:
        self.run, self.held_out, self.size = run, held_out, run.model.size
        root, share = run.data.photos, run.data.held_out
        self.photos = Photos(root, held_out=held_out, share=share, longest=self.longest) if root else None
        self.paired: list[Case] = []  # real examples, in tasks that take them
        self.timelapses: list[list[Path]] = []  # and the frames of fixed cameras

    def split(self, cases: list[Case]) -> list[Case]:
        """This side's share of real examples. Those with one ground truth stay together."""
        names = [(case.truth or case.image).stem for case in cases]
        kept = held_out_names(names, self.run.data.held_out) if cases else set()
        return [case for case, name in zip(cases, names, strict=True) if (name in kept) == self.held_out]

    def check(self, losses: Collection[str], sources: str = "data.photos") -> None:
        self.sources = sources
        if unknown := sorted(set(self.run.loss) - set(losses)):
            raise HarmonyError(f"loss.{unknown[0]} is not a known key for this model: use {', '.join(losses)}.")
        if not any(self.run.loss.values()):
            raise HarmonyError(f"The config gives no loss any weight: use {', '.join(losses)}.")
        if self.photos is None and not self.paired:
            raise HarmonyError(f"There is nothing to train on: set {sources}.")

    @property
    def epoch(self) -> int:
        """The number of samples in one pass over the data."""
        return len(self.paired) or len(self.photos or ())

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([0 if self.held_out else self.run.seed, self.held_out, index])
        if self.paired and (self.photos is None or rng.random() < self.run.data.paired_share):
            epoch, place = divmod(index, len(self.paired))
            order = np.random.default_rng([self.run.seed, epoch]).permutation(len(self.paired))
            case = self.paired[order[place]]
            try:
                return self.from_pair(rng, case)
            except HarmonyError as error:
                raise HarmonyError(f"Cannot learn from {case.image}. {error}") from error
        assert self.photos is not None
        return self.from_photos(rng, self.photos)

    @abstractmethod
    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        """A sample made from photographs."""

    def from_pair(self, rng: Generator, case: Case) -> Batch:
        """A sample made from one of `paired`."""
        raise NotImplementedError

    def prepare(self, network: Any) -> None:
        """Freeze what this task does not train, and compute what never changes."""

    @abstractmethod
    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        """At least the terms to which the run gives weight."""

    @abstractmethod
    def outcome(self, network: Any, batch: Batch) -> Outcome:
        """What the network makes of a batch, for validation."""

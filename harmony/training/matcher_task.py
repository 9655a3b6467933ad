"""Teaching the default network's matcher, on objects, scenes and skies that are read apart."""

from functools import cached_property

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..data import datasets
from ..data.photos import Photos, held_out_names
from ..data.relighting import Example, Relighting
from ..data.view_bank import ViewBank
from ..errors import HarmonyError
from ..imaging import files
from ..inference.regions import DETAIL, PATCHES, colours_of
from ..networks.default.matcher import Correction, Region
from ..networks.default.mobilenet import WIDTHS
from ..networks.default.network import DefaultNetwork
from .config import Run
from .harmonize_task import read_triplet, triplet_cases
from .losses import clip_softly, root_error
from .task import Batch, Outcome, Task

_FINE = PATCHES**2 * WIDTHS[0]
_SQUARED = 60  # levels: smaller errors count as squares, so that a doubtful scene gets a part of the change
# Grain, and broad stains of colour, as JPEG leaves in the dark.
_GRAIN, _STAINS = np.random.default_rng(0).normal(0, 1, (2, 64 * DETAIL, DETAIL, 3)).astype(np.float32)
_NOISE = _GRAIN + 0.5 * cv2.resize(_STAINS[:128, :2], _GRAIN.shape[1::-1])


class MatcherTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.paired = self.split(triplet_cases(run))
        self.check(("foreground",), "data.photos, with data.timelapses, or data.triplets")
        if root := run.data.timelapses:
            cameras = {path.name: files.pictures_in(path) for path in sorted(root.glob("[!.]*")) if path.is_dir()}
            if self.photos is None or len(cameras) < 2 or min(map(len, cameras.values())) < 2:
                raise HarmonyError(f"data.timelapses needs data.photos, and in {root} two or more folders of frames.")
            kept = held_out_names(cameras, run.data.held_out)
            self.timelapses = [frames for name, frames in cameras.items() if (name in kept) == held_out]

    def prepare(self, network: DefaultNetwork) -> None:
        network.requires_grad_(False).matcher.requires_grad_(True)
        backbone = network.backbone.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.bank = ViewBank(backbone, bfloat16=self.run.bfloat16, labelled=self.run.data.label_scenes)
        rng = np.random.default_rng(self._seed)
        if self.photos:
            self.bank.add_photos(rng, self.photos)
        for frames in self.timelapses:
            self.bank.add_timelapse(rng, frames)

    @cached_property
    def _relighting(self) -> Relighting:
        return Relighting(self.bank, self.run.data.examples, self._seed)

    @property
    def _seed(self) -> int:
        return 0 if self.held_out else self.run.seed + 1

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        return self.encode(rng, self._relighting.example(rng))

    def from_pair(self, rng: Generator, case: datasets.Case) -> Batch:
        image, mask, real = read_triplet(rng, case)[:3]
        own, other, truth = (self.bank.view(rng, *part) for part in ((image, mask), (image, ~mask), (real, mask)))
        self.bank.flush()
        return self.encode(rng, Example(own, other, own.pixels, other.pixels, truth.pixels))

    def encode(self, rng: Generator, example: Example) -> Batch:
        views, seen = (example.own, example.other), (example.before, example.scene)
        if not self.held_out and rng.random() < 0.5:  # so that grain and JPEG do not sway it
            tops, amount = rng.integers(len(_NOISE) - DETAIL, size=2), 1.5 * rng.random()
            noisy = (
                cv2.addWeighted(x, 1, _NOISE[n : n + DETAIL], amount, 0, dtype=cv2.CV_8U)
                for x, n in zip(seen, tops, strict=True)
            )
            seen = next(noisy), next(noisy)
        summaries = [
            colours_of(x, view.weights * np.float32(1 / 255) + np.float32(1e-7))
            for x, view in zip(seen, views, strict=True)
        ]
        picks = slice(None) if self.held_out else example.own.picks
        sample = {
            "features": np.array([view.features for view in views]),
            "colours": np.array([colours for colours, _ in summaries]),
            "weights": np.array([weights for _, weights in summaries]),
            "place": np.array([view.place for view in views]),
            "transfer": np.array(example.transfer, np.float32),
            "points": np.array([x.reshape(-1, 3)[picks] for x in (example.before, example.truth)]),
        }
        if self.held_out:
            sample["scored"] = example.own.weights[None].copy()
        return {name: torch.from_numpy(array) for name, array in sample.items()}

    @staticmethod
    def correction(network: DefaultNetwork, batch: Batch) -> Correction:
        features, *rest = (
            batch[name].transpose(0, 1).flatten(0, 1) for name in ("features", "colours", "weights", "place")
        )
        features = features.to(torch.bfloat16 if torch.is_autocast_enabled(features.device.type) else torch.float32)
        fine, coarse = (
            features[:, :_FINE].unflatten(1, (-1, WIDTHS[0])),
            features[:, _FINE:].unflatten(1, (-1, WIDTHS[1])),
        )
        return network.matcher(Region(fine, coarse, *rest), batch["transfer"])

    def losses(self, network: DefaultNetwork, batch: Batch) -> dict[str, Tensor]:
        correction, (before, truth) = self.correction(network, batch), (batch["points"] / 255).unbind(1)
        with torch.autocast(before.device.type, enabled=False):
            errors = (clip_softly(correction(before)) - truth).square().mean((1, 2))
        return {"foreground": root_error(errors, _SQUARED) - _SQUARED / 255}

    def outcome(self, network: DefaultNetwork, batch: Batch) -> Outcome:
        before, truth = (batch["points"] / 255).unbind(1)
        pictures = (
            x.mT.unflatten(2, (DETAIL, DETAIL)) for x in (before, self.correction(network, batch)(before), truth)
        )
        return Outcome(next(pictures), next(pictures), next(pictures), batch["scored"] / 255)

"""Harmonization, on composites made on the fly or on real triplets."""

import math
from abc import abstractmethod

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..data import datasets
from ..data.photos import Photos, flipped
from ..data.synthesis import Triplet, sample_positions, synthesize, synthesize_unseen
from ..imaging import files, masks
from ..imaging.arrays import decimate, resize, within
from ..imaging.picture import Picture
from ..inference import seam
from ..inference.views import closer, to_tensor, view
from ..networks.default.network import MATCHING_PARTS, DefaultConfig, DefaultNetwork
from .config import Run
from .losses import clip_softly, root_error
from .task import Batch, Outcome, Task

_POINTS = 384
_INPUTS = ("image", "foreground", "background", "strips")
_NOISE = 0.006  # no guess is asked to be finer


def triplet_cases(run: Run) -> list[datasets.Case]:
    cases = [case for root in run.data.triplets for case in datasets.composites(root, "train")]
    datasets.refuse(datasets.missing(cases) + [f"{case.image} has no real image" for case in cases if not case.truth])
    return cases


def read_triplet(rng: Generator, case: datasets.Case) -> Triplet:
    assert case.mask is not None
    assert case.truth is not None
    composite = files.read(case.image)
    arrays = [
        composite.srgb8(),
        masks.read(case.mask, composite),
        resize(files.read(case.truth).srgb8(), composite.size),
    ]
    image, mask, real = flipped(rng, arrays)
    return Triplet(image, mask, real, mask)


class HarmonizeTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.paired = self.split(triplet_cases(run))

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        made = synthesize_unseen(rng, photos) if self.held_out else synthesize(rng, photos, self.run.data.mix)
        return self.encode(rng, made)

    def from_pair(self, rng: Generator, case: datasets.Case) -> Batch:
        return self.encode(rng, read_triplet(rng, case))

    @abstractmethod
    def encode(self, rng: Generator, triplet: Triplet) -> Batch:
        """A triplet as the network and its losses take it."""


class DefaultTask(HarmonizeTask):
    """The change is scored as it is used: on pixels of the original, not of the small copy."""

    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        assert isinstance(run.model, DefaultConfig)
        self.strips = run.model.strips
        self.check(("foreground", "seam", "verdict"), "data.photos or data.triplets")

    def prepare(self, network: DefaultNetwork) -> None:
        for name, part in network.named_children():
            part.requires_grad_(name not in ("reader", *MATCHING_PARTS))
        network.trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(self, rng: Generator, triplet: Triplet) -> Batch:
        size = within(Picture(triplet.composite).size, seam.SIZE)
        triplet = triplet.each(lambda array: decimate(array, size))
        if not self.held_out and rng.random() < 0.25:  # a picture that was shrunk after pasting has a softer seam
            size = within(size, round(max(size) * rng.uniform(0.5, 0.9)))
            triplet = triplet.each(lambda array: resize(array, size))
        _, mask, crossings = seam.locate(Picture(triplet.composite), triplet.mask, self.strips, triplet.zoom)
        triplet = triplet._replace(mask=mask)
        shown = self.held_out or rng.random() > 0.02  # transparency blanks them
        strips = {
            name: torch.from_numpy(seam.strips(Picture(pixels), crossings) * np.float32(shown / 255))
            for name, pixels in (("strips", triplet.composite), ("real_strips", triplet.real))
        }
        if not self.held_out and rng.random() < 0.5:  # inference looks closer too, which magnifies a mask's errors
            window = closer(triplet.mask, rng.uniform(0.1, 0.6))
            triplet = triplet.each(lambda array: array[window])
        small = view(Picture(triplet.composite), triplet.mask, self.size)
        sample = {name: to_tensor(array) for name, array in small._asdict().items()} | strips
        if self.held_out:
            answer = view(Picture(triplet.real), triplet.scored, self.size)
            return sample | {"real": to_tensor(answer.image), "scored": to_tensor(answer.foreground)}
        height, width = triplet.mask.shape
        rows, columns = np.divmod(sample_positions(rng, triplet.scored, _POINTS), width)
        points = {
            "xy": np.stack([(columns + 0.5) / width, (rows + 0.5) / height], 1) * 2 - 1,
            "colours": triplet.composite[rows, columns] / 255,
            "wanted": triplet.real[rows, columns] / 255,
        }
        sample["moved"] = torch.tensor(triplet.moved)
        return sample | {name: torch.from_numpy(array).float() for name, array in points.items()}

    def losses(self, network: DefaultNetwork, batch: Batch) -> dict[str, Tensor]:
        change, auxiliary = network(*(batch[name] for name in _INPUTS))
        with torch.autocast(batch["image"].device.type, enabled=False):
            result = clip_softly(change(batch["colours"], batch["xy"]))
            foreground = root_error((result - batch["wanted"]).square().mean((1, 2)), floor=25)
        error = (auxiliary.change - (batch["real_strips"] - batch["strips"]).mean(3)).abs().mean((2, 3)) + _NOISE
        right = (batch["colours"] - batch["wanted"]).square().mean((1, 2)) < 60 / 255**2
        odds, facts = torch.stack([auxiliary.moved, auxiliary.right]), torch.stack([batch["moved"], right])
        return {
            "foreground": foreground,
            "seam": (error / auxiliary.doubt.exp() + auxiliary.doubt - math.log(_NOISE)).mean(),
            "verdict": F.binary_cross_entropy_with_logits(odds, facts.float()),
        }

    def outcome(self, network: DefaultNetwork, batch: Batch) -> Outcome:
        image = batch["image"]
        result = network(*(batch[name] for name in _INPUTS))[0].picture(image).clamp(0, 1)
        return Outcome(image, torch.lerp(image, result, batch["foreground"]), batch["real"], batch["scored"])

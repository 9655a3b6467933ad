"""Matting, on patches of real and of composed edges."""

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from ..data.photos import Photos
from ..inference.views import to_tensor
from ..networks.cutout.matte import MatteNetwork
from . import edges
from .config import Run
from .labelling import require_masks
from .task import Batch, Outcome, Task

_ROUGH = 0.65  # the share of the guesses that are selections
_PHOTOGRAPHED = 0.35  # the share of those on real edges, whose masks are too coarse to teach the finer passes


class MatteTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("absolute", "squared", "detail"))
        require_masks(self.photos)

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        rough = rng.random() < _ROUGH
        real = rough and rng.random() < _PHOTOGRAPHED
        image, alpha = (edges.photographed if real else edges.composed)(rng, photos, self.size)
        guess = (edges.selected if rough else edges.enlarged)(rng, alpha)
        sample = {"image": to_tensor(image), "guess": to_tensor(guess), "alpha": to_tensor(alpha)}
        return sample | {"rough": torch.tensor(float(rough))}

    def losses(self, network: MatteNetwork, batch: Batch) -> dict[str, Tensor]:
        found, truth = network(batch["image"], batch["guess"], batch["rough"]), batch["alpha"]
        clipped = ((found > 1) & (truth > 0.998)) | ((found < 0) & (truth < 0.002))  # and so right
        error = (found - truth).masked_fill(clipped, 0)
        with torch.autocast(error.device.type, enabled=False):
            detail = error - F.interpolate(F.avg_pool2d(error, 2), scale_factor=2)
        return {"absolute": error.abs().mean(), "squared": error.square().mean(), "detail": detail.abs().mean()}

    def outcome(self, network: MatteNetwork, batch: Batch) -> Outcome:
        found = network(batch["image"], batch["guess"], batch["rough"])
        before, result, truth = (x.expand_as(batch["image"]) for x in (batch["guess"], found, batch["alpha"]))
        return Outcome(before, result, truth, torch.ones_like(found))
